"""A dataset to practise on, with a competition's own columns, metric, steps and label timing.

Its rows are made up, unless the organiser asks for some of those that ``fit`` gets anyway.
"""

from __future__ import annotations

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from driftcup.data.label_times import by_time
from driftcup.data.writer import Description, write_dataset
from driftcup_ingestion import TEXT_KINDS, DataError, Dataset, Echo, UsageError

from ..data.load import read_frames
from ..data.metric_choice import as_lists, check_own_metric
from ..data.opening import open_one
from ..data.scorers import scorer_of
from .made_up import drifting_signal, made_up_classes, made_up_column, made_up_numbers

BATCHES = 5
LEAST_ROWS = 5
MADE_UP_ROWS = 400  # in a batch
MOST_CELLS = 2_000_000  # in all


def write_practice(dataset: Dataset, real_rows: int | None, folder: Path, echo: Echo) -> None:
    """Write it, from so many of the first labelled training rows if `real_rows` is given."""
    rng = np.random.default_rng(0)
    delay = dataset.label_delay
    count = BATCHES + (1 if delay is None else min(delay, len(dataset.test)))
    table, y = _training_rows(dataset, real_rows) if real_rows else _made_up(dataset, count, rng)
    cuts = np.array_split(np.arange(len(y)), count)
    if len(cuts[-1]) < LEAST_ROWS:
        raise UsageError(
            f"practice_rows: {dataset.name} gives {len(y)} rows, and {count * LEAST_ROWS} are "
            "needed; raise it, prepare the data with more --train-batches, or leave it empty"
        )
    steps = [_steps(dataset, len(cut)) for cut in cuts if dataset.step]
    if dataset.step == "time" and not real_rows:
        table = _one_time_to_a_step(table, dataset.feature_types, np.concatenate(steps))
    scored = _score_columns(dataset, table, rng)
    description = Description(
        name=dataset.name,
        columns=dataset.feature_names or [],
        kinds=dataset.feature_types,
        classes=dataset.class_names() or [*map(str, range(dataset.n_classes or 0))],
        metric=dataset.metric,
        time_budget=dataset.time_budget or 0,
        label_delay=delay or 0,
        arrivals=_row_by_row(cuts, rng) if delay is None else (),
        metric_code=b"".join(path.read_bytes() for path in dataset.metric_files()[:1]),
        score_columns=[as_lists(scored, cut) for cut in cuts[1:] if scored],
        target=dataset.target_name(),
        category_order=dataset.category_order if real_rows else _made_up_order(dataset, table),
        step=dataset.step,
        steps=steps[1:],
    )
    batches = [([table.take(cut)], y[cut]) for cut in cuts]
    write_dataset(folder, description, batches)
    if description.metric_code and (fault := _metric_fault(folder, dataset.trusted)):
        metric = "auc_metric" if dataset.n_classes else "r2_metric"
        echo(f"Note: the practice data is scored by {metric}, since on its rows {fault}")
        description = replace(description, metric=metric, metric_code=b"", score_columns=())
        shutil.rmtree(folder)
        write_dataset(folder, description, batches)
    public = [f"{len(y):,} training rows"] if real_rows else []
    public += ["the code of the metric"] if description.metric_code else []
    if public:
        echo(f"The starting kit makes public {' and '.join(public)} of {dataset.name}")


def _made_up(dataset: Dataset, count: int, rng: np.random.Generator) -> tuple[pa.Table, np.ndarray]:
    X, real_labels = next(iter(read_frames(dataset)))
    kinds = dataset.feature_types
    size = min(MADE_UP_ROWS, MOST_CELLS // (count * len(kinds)))
    rows = count * max(size, 4 * LEAST_ROWS, 3 * (dataset.n_classes or 0))
    causes = rng.normal(size=(rows, len(kinds)))
    columns = {
        str(name): made_up_column(column, kind, cause)
        for (name, column), kind, cause in zip(X.items(), kinds, causes.T)
    }
    telling = [kind != "Time" for kind in kinds]
    signal = drifting_signal(causes[:, telling] if any(telling) else causes, rng)
    if dataset.n_classes:
        return pa.table(columns), made_up_classes(dataset.n_classes, signal)
    return pa.table(columns), made_up_numbers(real_labels, signal)


def _made_up_order(dataset: Dataset, table: pa.Table) -> dict[str, list[str]]:
    """Order the made-up values of the columns that have ordered categories, by their numbers."""
    found = {name: table[name].unique().drop_null() for name in dataset.category_order}
    return {name: sorted(sorted(values.to_pylist()), key=len) for name, values in found.items()}


def _training_rows(dataset: Dataset, rows: int) -> tuple[pa.Table, np.ndarray]:
    tables = []
    labels = []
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


def _score_columns(
    dataset: Dataset, table: pa.Table, rng: np.random.Generator
) -> dict[str, pa.Array]:
    """Take an own metric's columns from the features. Make up those that are no feature."""
    columns = {}
    for name, real in scorer_of(dataset).rows(1).items():
        if name in table.column_names:
            columns[name] = table[name].combine_chunks()
        else:
            kind = "Numerical" if real.dtype.kind == "f" else "Categorical"
            columns[name] = made_up_column(pd.Series(real), kind, rng.normal(size=len(table)))
    return columns


def _row_by_row(cuts: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """Let each label come at once, or one or two batches late."""
    starts = np.arange(1, len(cuts))
    lags = (rng.permutation(np.resize([0, 0, 1, 2], len(cut))) for cut in cuts)
    return [by_time(number, number + 1.0 + lag, starts) for number, lag in enumerate(lags)]


def _steps(dataset: Dataset, rows: int) -> np.ndarray:
    """Split a batch into steps of about the dataset's usual size, with a last one of one row."""
    usual = np.median(np.concatenate([b.steps for b in dataset.test if b.steps is not None]))
    parts = np.array_split(np.arange(rows - 1), max(2, int((rows - 1) / usual)))
    return np.array([*map(len, parts), 1])


def _one_time_to_a_step(table: pa.Table, kinds: list[str], sizes: np.ndarray) -> pa.Table:
    firsts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    columns = [c.take(firsts) if kind == "Time" else c for c, kind in zip(table.columns, kinds)]
    return pa.table(columns, table.column_names)


def _metric_fault(folder: Path, trusted: bool) -> str:
    try:
        check_own_metric(open_one(folder, trusted))
    except DataError as error:
        return str(error).partition(";")[0]
    return ""
