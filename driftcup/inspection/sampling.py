"""A dataset cut down to a sample of rows, in a few periods of time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftcup_ingestion import TEXT_KINDS, Coded, Dataset, Echo

from ..data.arrays import BatchArrays, hashes, read_arrays

MOST_PERIODS = 12  # after the training period; more test batches than this share periods
CELLS_PER_PERIOD = 1_000_000
LEAST_ROWS = 400
MOST_ROWS = 15_000
BLOCKS = 10  # runs of rows, by which the noise inside a period is gauged


@dataclass(frozen=True)
class Sample:
    """Rows in time order. Each array has a value per row.

    Attributes
    ----------
    batch, position
        The test batch that a row is from, or 0 for training, and its place there.
    arrival
        The test batch after which its label is revealed; negative if it never is.
    period
        0 for training, then 1 for the first of the runs of test batches in `spans`.
    trained_on
        For each text column, by position, the hashes of all its values in the training rows.
    """

    X: pd.DataFrame
    kinds: list[str]
    y: np.ndarray
    batch: np.ndarray
    position: np.ndarray
    arrival: np.ndarray
    period: np.ndarray
    spans: list[np.ndarray]
    trained_on: dict[int, np.ndarray]

    def rows_of(self, period: int) -> np.ndarray:
        """Return the row numbers of a period."""
        return np.flatnonzero(self.period == period)

    def blocks(self, count: int = BLOCKS) -> np.ndarray:
        """Cut each period into so many runs of rows, and return the number of each row's run."""
        sizes = np.bincount(self.period)
        place = np.arange(len(self.y)) - np.searchsorted(self.period, self.period)
        return np.asarray(self.period * count + place * count // sizes[self.period])

    def known_before(self, batch: int) -> np.ndarray:
        """Return the rows whose labels a model has when it predicts a test batch."""
        return np.flatnonzero((self.arrival >= 0) & (self.arrival < batch))


def batch_sizes(dataset: Dataset) -> list[int]:
    """Return the rows of each batch, training first."""
    return [0 if batch.labels is None else len(batch.labels) for batch in dataset.batches]


class Sampler:
    """Draws a sample from a dataset's batches as they pass by, so that they are read only once."""

    def __init__(self, dataset: Dataset, seed: int) -> None:
        self._dataset = dataset
        self._rng = np.random.default_rng(seed)
        n_train = len(dataset.train)
        n_test = len(dataset.test)
        self._numbers = np.arange(1 - n_train, n_test + 1).clip(0)
        self._spans = np.array_split(np.arange(1, n_test + 1), min(n_test, MOST_PERIODS))
        starts = [span[0] for span in self._spans]
        self._periods = np.searchsorted(starts, self._numbers, side="right")
        self._kinds = list(dataset.feature_types)
        self._columns: list[list[np.ndarray]] = [[] for _ in self._kinds]
        self._facts: list[list[np.ndarray]] = []
        self._seen: dict[int, list[np.ndarray]] = {}

    def batches(self, echo: Echo) -> Iterator[BatchArrays]:
        """Yield each batch whole, and keep some of its rows."""
        dataset = self._dataset
        cost = len(self._kinds) * max(1, (dataset.n_classes or 0) / 2)  # a tree for each class
        room = np.clip(CELLS_PER_PERIOD / cost, LEAST_ROWS, MOST_ROWS)
        sizes = np.bincount(self._periods, batch_sizes(dataset))
        for index, arrays in enumerate(read_arrays(dataset, echo)):
            period = self._periods[index]
            y = arrays.y
            count = int(np.ceil(len(y) * room / sizes[period]))
            rows = np.sort(self._rng.permutation(len(y))[:count])
            for place, column in enumerate(arrays.columns):
                self._columns[place].append(arrays.take(place, rows))
                if not period and isinstance(column, Coded):
                    self._note_values(place, column.values)
            arrival = np.broadcast_to(dataset.batches[index].arrival, len(y))[rows]
            numbers = (np.full(len(rows), n) for n in (self._numbers[index], period))
            self._facts.append([y[rows], rows, arrival, *numbers])
            yield arrays

    def sample(self) -> Sample:
        """Return what was kept, once `batches` has run to its end."""
        columns = {}
        for place, kind in enumerate(self._kinds):
            values = np.concatenate(self._columns[place])
            self._columns[place] = []
            if kind in TEXT_KINDS:
                codes, levels = pd.factorize(values)
                columns[place] = pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object))
            else:
                columns[place] = np.where(np.isfinite(values), values, np.nan).clip(-1e30, 1e30)
        names = self._dataset.feature_names or [*map(str, columns)]
        X = pd.DataFrame(columns).set_axis(names, axis=1)
        y, position, arrival, batch, period = map(np.concatenate, zip(*self._facts))
        seen = {place: np.concatenate(parts) for place, parts in self._seen.items()}
        return Sample(X, self._kinds, y, batch, position, arrival, period, self._spans, seen)

    def _note_values(self, place: int, texts: np.ndarray) -> None:
        values = ",".join(texts).split(",") if self._kinds[place] == "Multi-value" else texts
        self._seen.setdefault(place, []).append(np.unique(hashes(np.array(values, dtype=object))))
