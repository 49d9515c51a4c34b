"""A new dataset's columns, labels and batches, in memory and ready to be written."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from driftcup.data.writer import Batches, Description
from driftcup_ingestion import Echo, Ticker
from driftcup_scoring import Metric, Scorer, as_arrays, form_for

from .audit.leaks import Leak
from .metric_choice import try_metric
from .recipe import Recipe
from .tables.column import Column

CELLS_PER_PIECE = 4_000_000


@dataclass(frozen=True)
class TableDataset:
    """A dataset that is ready to be written. `cuts` has each batch's row numbers.

    If it is anonymised, `key` leads from its names to the table's. `time` names the feature that
    orders the rows. `index` is the table's own, and `original_labels` is the target as a typed
    table has it. `open_leaks` has a sentence on each leak that the audit found and no step closes.
    `closed_leaks` has the others.
    """

    description: Description
    metric: Metric
    features: list[Column]
    labels: np.ndarray
    cuts: list[np.ndarray]
    notes: list[str]
    index: pd.Index
    key: dict[str, Any] | None = None
    time: str | None = None
    original_labels: pd.Series | None = None
    open_leaks: Sequence[str] = ()
    closed_leaks: Sequence[Leak] = ()
    recipe: Recipe | None = None

    def batches(self, echo: Echo) -> Batches:
        """Return its batches, for the writer."""
        return table_batches(self.features, self.labels, self.cuts, echo)

    def scorer(self) -> Scorer:
        """Return what scores the dataset as its files would."""
        tests = self.cuts[self.description.train_batches :]
        return table_scorer(self.description, self.metric, [self.labels[rows] for rows in tests])

    def own_classes(self) -> np.ndarray:
        """Return each class as the table's owner has it, by its index."""
        if self.original_labels is None:
            return as_pandas_reads(self.description.classes)
        found, rows = np.unique(self.labels, return_index=True)
        return np.asarray(pd.Series(self.original_labels.take(rows[found >= 0]).tolist()))

    def cautions(self) -> list[str]:
        """Try the metric, and return what the organiser should look at again."""
        cautions = try_metric(self.scorer(), len(self.description.classes))
        delay = self.description.label_delay
        n_test = len(self.cuts) - self.description.train_batches
        if delay and delay >= n_test - 1:
            cautions.append(
                f"with {n_test} test batches and a delay of {delay}, no test label is ever revealed"
            )
        sizes = [len(rows) for rows in self.cuts[-n_test:]]
        if min(sizes) < min(100, np.median(sizes) / 10):
            cautions.append(
                f"test batch {np.argmin(sizes) + 1} of {n_test} has only {min(sizes)} rows, but "
                "counts as much as any other; consider leaving those rows out, or --batches"
            )
        return cautions


def table_batches(
    features: Sequence[Column], labels: np.ndarray, cuts: Sequence[np.ndarray], echo: Echo
) -> Batches:
    """Yield each batch's features, in pieces, and its labels."""
    tick = Ticker(echo)
    table = pa.table({column.name: column.for_writing() for column in features})
    for number, rows in enumerate(cuts, 1):
        pieces = np.array_split(rows, 1 + len(rows) * len(features) // CELLS_PER_PIECE)
        yield map(table.take, pieces), labels[rows]
        tick(f"wrote batch {number} of {len(cuts)}")


def table_scorer(about: Description, metric: Metric, labels: Sequence[np.ndarray]) -> Scorer:
    """Return the scorer of a table's test batches, which have these `labels`."""
    return Scorer(
        name=about.name,
        metric_name=about.metric,
        metric=metric,
        task=form_for(len(about.classes)),
        labels=labels,
        rows=lambda number: as_arrays(
            about.score_columns[number - 1] if about.score_columns else {}
        ),
        dates=about.dates[about.train_batches :],
    )


def as_pandas_reads(classes: Sequence[str]) -> np.ndarray:
    """Return classes' names as the labels that pandas would make of them in a text file."""
    if {name.lower() for name in classes} == {"false", "true"}:
        return np.array([name.lower() == "true" for name in classes])
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name) for name in classes):
        return np.array([int(name) for name in classes])
    return np.array(classes, dtype=object)
