"""The rows that the audit looks at: some whole test batches, spread over the stream."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from driftcup_ingestion import TEXT_KINDS, Coded, Dataset

from ..arrays import BatchArrays, hashes
from ..roles import ReadTable
from ..tables.column import Column

MOST_ROWS = 200_000
MOST_CELLS = 4_000_000


@dataclass(frozen=True)
class AuditSample:
    """Rows in time order. Each array has a value per row.

    Attributes
    ----------
    columns
        Numbers, with NaN for a missing one; or for text, codes from 0 up.
    time, has_dates
        When each row is from, if that is known, and whether that is in seconds.
    batch, call
        Numbers that the rows of one batch share, and those of one call of ``predict``.
    table_order
        Grows with the table's own order, as far as that is known.
    """

    names: list[str]
    kinds: list[str]
    columns: list[np.ndarray]
    y: np.ndarray
    is_regression: bool
    time: np.ndarray | None
    has_dates: bool
    batch: np.ndarray
    call: np.ndarray
    table_order: np.ndarray

    def in_steps(self, starts: np.ndarray) -> AuditSample:
        """Return the sample as it would be shown in steps that begin at these rows."""
        return replace(self, call=np.cumsum(starts))


def rows_to_take(sizes: Sequence[int], width: int) -> np.ndarray:
    """Return how many of each test batch's first rows go into the sample."""
    room = min(MOST_ROWS, MOST_CELLS // width)
    count = int(np.clip(room * len(sizes) // sum(sizes), 1, len(sizes)))
    chosen = (2 * np.arange(count) + 1) * len(sizes) // (2 * count)
    taken = np.zeros(len(sizes), int)
    taken[chosen] = np.minimum(np.take(sizes, chosen), room)
    return taken


def table_sample(table: ReadTable, batches: list[np.ndarray]) -> AuditSample:
    """Return the sample that has these rows of a table, batch by batch."""
    rows = np.concatenate(batches)
    batch = np.repeat(np.arange(len(batches)), [*map(len, batches)])
    return AuditSample(
        names=[column.name for column in table.features],
        kinds=[column.kind for column in table.features],
        columns=[_values(column, rows) for column in table.features],
        y=table.target.labels[rows],
        is_regression=not table.target.classes,
        time=table.clock.numbers(rows) if table.clock else None,
        has_dates=bool(table.clock and table.clock.is_date),
        batch=batch,
        call=batch,
        table_order=rows,
    )


def _values(column: Column, rows: np.ndarray) -> np.ndarray:
    if column.kind not in TEXT_KINDS:
        return column.numbers(rows)
    return pd.factorize(column.values.indices.take(rows).fill_null(-1).to_numpy())[0]


class DatasetSampler:
    """Keeps the sample of a stored dataset, as its batches pass by."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        sizes = [1 if batch.labels is None else len(batch.labels) for batch in dataset.test]
        self._taken = [0] * len(dataset.train) + [*rows_to_take(sizes, len(dataset.feature_types))]
        self._parts: list[list[np.ndarray]] = []

    def add(self, index: int, arrays: BatchArrays) -> None:
        """Take in the batch with this index, training first."""
        if count := self._taken[index]:
            steps = self._dataset.batches[index].steps
            starts = np.isin(np.arange(count), [0, *(() if steps is None else steps.cumsum())])
            columns = [
                hashes(arrays.take(place, slice(count), missing=""))
                if isinstance(column, Coded)
                else column[:count].copy()
                for place, column in enumerate(arrays.columns)
            ]
            self._parts.append([arrays.y[:count], np.full(count, index), starts, *columns])

    def sample(self) -> AuditSample:
        """Return the sample. Its time is the first Time column that the batches are in order of."""
        kinds = self._dataset.feature_types
        y, batch, starts, *columns = map(np.concatenate, zip(*self._parts))
        call = np.cumsum(starts)
        times = (values for values, kind in zip(columns, kinds) if kind == "Time")
        time = next((values for values in times if _orders(values, batch)), None)
        order = np.arange(len(y)) if time is None else np.lexsort((time, call))
        return AuditSample(
            names=self._dataset.feature_names or [*map(str, range(len(kinds)))],
            kinds=kinds,
            columns=[
                pd.factorize(values[order])[0] if kind in TEXT_KINDS else values[order]
                for values, kind in zip(columns, kinds)
            ],
            y=y[order],
            is_regression=not self._dataset.n_classes,
            time=None if time is None else time[order],
            has_dates=bool(self._dataset.dates_files()),
            batch=batch,
            call=call,
            table_order=order,
        )


def _orders(times: np.ndarray, batch: np.ndarray) -> bool:
    if not np.isfinite(times).all() or not np.ptp(times):
        return False
    spans = pd.Series(times).groupby(batch).agg(["min", "max"]).to_numpy()
    return bool((np.diff(spans.ravel()) >= 0).all())
