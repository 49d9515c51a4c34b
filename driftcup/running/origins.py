"""Where an evaluation's test rows came from, so that a score can be traced back to them.

A result holds no copy of the data. A column, and the metric, are fetched again when asked for.
"""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import islice
from typing import Any, Protocol

import numpy as np
import pandas as pd

from driftcup_ingestion import TEXT_KINDS, Dataset, UsageError, printable, progress_printer
from driftcup_scoring import Scorer, is_own

from ..data.dataset import TableDataset, as_pandas_reads, table_scorer
from ..data.load import read_frames
from ..data.metric_choice import ChosenMetric, choose_metric
from ..data.options import TableOptions
from ..data.overrides import with_overrides
from ..data.roles import read_table
from ..data.tables.raw_table import same_name


class Origin(Protocol):
    """The test rows, in the order in which they were predicted.

    Attributes
    ----------
    index
        What each row is called where it came from.
    classes
        Each class as its owner wrote it, by its index. Empty in regression.
    """

    index: pd.Index
    classes: np.ndarray

    def column(self, name: Hashable) -> pd.Series:
        """Return a column's values in those rows."""

    def scorer(self) -> Scorer:
        """Return what scored them."""


class TableOrigin:
    """The rows of a table. It is `given` in memory, or as a path."""

    def __init__(self, given: Any, options: TableOptions, table: TableDataset) -> None:
        self._about = table.description
        tests = table.cuts[self._about.train_batches :]
        self._rows = np.concatenate(tests)
        self._labels = [table.labels[rows] for rows in tests]
        self._all_labels = table.labels
        self._options = replace(options, metric=_from_anywhere(options.metric))
        # A shallow copy keeps its rows if the owner then rearranges the frame in place.
        is_frame = isinstance(given, pd.DataFrame)
        self._given = given.copy(deep=False) if is_frame else _from_anywhere(given)
        self.index = table.index[self._rows]
        self.classes = table.own_classes() if self._about.classes else np.empty(0)

    def column(self, name: Hashable) -> pd.Series:
        given = self._given
        if not isinstance(given, pd.DataFrame):
            return self._read_again(str(name))
        if name in given.columns:
            return given[name].iloc[self._rows]
        if name is not None and name in given.index.names:
            return pd.Series(self.index.get_level_values(name))
        raise _no_column(name, given.columns)

    def scorer(self) -> Scorer:
        return table_scorer(self._about, self._metric().metric, self._labels)

    def _metric(self) -> ChosenMetric:
        name = self._about.metric
        chosen = choose_metric(self._options.metric if is_own(name) else name)
        if chosen.code != self._about.metric_code:
            raise UsageError(f"{self._options.metric} has changed; evaluate the model again")
        return chosen

    def _read_again(self, name: str) -> pd.Series:
        dropped = [other for other in self._options.drop if not same_name(other, name)]
        options = replace(self._options, drop=dropped)
        table = read_table(self._given, options, self._metric().task, progress_printer(True))
        if not np.array_equal(table.target.labels, self._all_labels, equal_nan=True):
            raise UsageError(f"{table.label} has changed; evaluate the model again")
        columns = [*table.features, table.target_column]
        column = next((one for one in columns if same_name(one.name, name)), None)
        if column is None:
            raise _no_column(name, (one.name for one in columns))
        if column.kind in TEXT_KINDS:
            return pd.Series(column.plain(self._rows).to_pandas(), dtype=object)
        numbers = pd.Series(column.numbers(self._rows))
        return pd.to_datetime(numbers, unit="s") if column.is_date else _whole_if_can(numbers)


class DatasetOrigin:
    """The rows of a dataset, counted from 0 through all its batches, as `load` gives them."""

    def __init__(self, dataset: Dataset, options: TableOptions) -> None:
        self._dataset = dataset
        self._options = replace(options, metric=_from_anywhere(options.metric))
        sizes = [0 if batch.labels is None else len(batch.labels) for batch in dataset.batches]
        self.index = pd.RangeIndex(sum(sizes[: len(dataset.train)]), sum(sizes))
        names = dataset.class_names()
        self.classes = as_pandas_reads(names) if names else np.arange(dataset.n_classes or 0)

    def column(self, name: Hashable) -> pd.Series:
        parts = []
        for X, _ in islice(read_frames(self._dataset), len(self._dataset.train), None):
            if name not in X.columns:
                raise _no_column(name, X.columns)
            parts.append(X[name].astype(object if X[name].dtype == "category" else float))
        return _whole_if_can(pd.concat(parts))

    def scorer(self) -> Scorer:
        return with_overrides(self._dataset, self._options)[1]


def _from_anywhere(given: Any) -> Any:
    """Make a path hold after a change of directory."""
    is_path = isinstance(given, (str, os.PathLike)) and os.path.exists(given)
    return os.path.abspath(given) if is_path else given


def _whole_if_can(values: pd.Series) -> pd.Series:
    is_whole = values.dtype == float and not (values % 1).any()
    return values.astype("Int64") if is_whole and values.abs().max() < 2**53 else values


def _no_column(name: Hashable, names: Iterable[Hashable]) -> UsageError:
    listed = printable(", ".join(map(str, names)), 1500)
    return UsageError(f"there is no column {name!r}; use one of {listed}")
