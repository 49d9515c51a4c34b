"""A public slice of a competition's dataset, cut from the rows that ``fit`` gets anyway."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from driftcup_ingestion.data.dataset import Dataset
from driftcup_ingestion.data.header import TEXT_KINDS
from driftcup_ingestion.data.writer import Description, write_dataset
from driftcup_ingestion.errors import UsageError

from ..console import Echo
from ..datasets.folders import scorer_of
from ..datasets.loading import read_frames
from ..datasets.metric_choice import as_lists

BATCHES, LONGEST_DELAY, LEAST_ROWS = 5, 3, 5


def write_practice(dataset: Dataset, rows: int, folder: Path, echo: Echo) -> None:
    """Write the first `rows` labelled training rows as a dataset on the same terms."""
    table, y = _training_rows(dataset, rows)
    delay = 1 if dataset.label_delay is None else min(dataset.label_delay, LONGEST_DELAY)
    cuts = np.array_split(np.arange(len(y)), BATCHES + delay)
    if len(cuts[-1]) < LEAST_ROWS:
        raise UsageError(
            f"practice_rows: {dataset.name} gives {len(y)} rows, and {len(cuts) * LEAST_ROWS} are "
            "needed; raise it, prepare the data with more --train-batches, or leave it empty"
        )
    metric, own, scored = dataset.metric, dataset.metric_files()[:1], [*scorer_of(dataset).rows(1)]
    if hidden := [name for name in scored if name not in table.column_names]:
        metric, own, scored = "auc_metric" if dataset.n_classes else "r2_metric", [], []
        echo(f"Note: the practice slice is scored by {metric}, since {hidden[0]!r} is no feature")
    columns = {name: table[name].combine_chunks() for name in scored}
    description = Description(
        name=dataset.name,
        columns=dataset.feature_names or [],
        kinds=dataset.feature_types,
        classes=dataset.class_names() or [*map(str, range(dataset.n_classes or 0))],
        metric=metric,
        time_budget=dataset.time_budget or 0,
        label_delay=delay,
        metric_code=b"".join(path.read_bytes() for path in own),
        score_columns=[as_lists(columns, cut) for cut in cuts[1:] if columns],
    )
    write_dataset(folder, description, (([table.take(cut)], y[cut]) for cut in cuts))
    also = ", and its metric's code" if own else ""
    echo(f"The starting kit makes public {len(y):,} training rows of {dataset.name}{also}")


def _training_rows(dataset: Dataset, rows: int) -> tuple[pa.Table, np.ndarray]:
    tables, labels = [], []
    types = [pa.string() if kind in TEXT_KINDS else pa.float64() for kind in dataset.feature_types]
    for batch, (X, y) in zip(dataset.train, read_frames(dataset)):
        chosen = np.flatnonzero(np.broadcast_to(batch.arrival, len(y)) == 0)[:rows]
        columns = {
            str(name): pa.array(pd.Series(column.iloc[chosen], dtype=object), kind)
            for (name, column), kind in zip(X.items(), types)
        }
        tables.append(pa.table(columns))
        labels.append(y[chosen])
        if not (rows := rows - len(chosen)):
            break
    return pa.concat_tables(tables), np.concatenate(labels)
