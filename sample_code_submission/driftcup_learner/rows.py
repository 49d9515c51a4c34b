"""Labelled rows as a matrix, and ways to work on many of them in little time and memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

CELLS_AT_ONCE = 12_000_000


@dataclass(frozen=True)
class Rows:
    """Labelled rows in time order, with each one's batch number. Slicing gives `Rows` again.

    `weights` is None if all count the same.
    """

    X: np.ndarray
    y: np.ndarray
    batch: np.ndarray
    weights: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, which: slice | np.ndarray) -> Rows:
        weights = None if self.weights is None else self.weights[which]
        return Rows(self.X[which], self.y[which], self.batch[which], weights)

    def __add__(self, later: Rows) -> Rows:
        return Rows.concatenate([self, later])

    @staticmethod
    def concatenate(parts: Sequence[Rows]) -> Rows:
        """Return the rows of all the parts, in their order."""
        weights = [np.ones(len(part)) if part.weights is None else part.weights for part in parts]
        return Rows(
            np.concatenate([part.X for part in parts]),
            np.concatenate([part.y for part in parts]),
            np.concatenate([part.batch for part in parts]),
            None if all(part.weights is None for part in parts) else np.concatenate(weights),
        )

    def relative_weights(self) -> np.ndarray:
        """Return each row's weight, on a scale where their mean is 1."""
        return np.ones(len(self)) if self.weights is None else self.weights / self.weights.mean()

    def tempered(self, values: np.ndarray) -> np.ndarray:
        """Pull the light rows' `values` to the weighted mean, for sums that take no weights."""
        if self.weights is None:
            return values
        mean = np.average(values, axis=0, weights=self.weights)
        return mean + ((values - mean).T * self.relative_weights().clip(max=1)).T

    def heeded(self) -> np.ndarray:
        """Return the positions of the rows that count where none can count in part.

        A row that is lighter than the mean is drawn in proportion to its weight.
        """
        chances = np.random.default_rng(0).random(len(self))
        return np.flatnonzero(chances < self.relative_weights())

    def thinned(self, at_most: float) -> Rows:
        """Return all rows, or a sample in time order if there are more than `at_most`."""
        return self[sample_of(len(self), at_most)]


def sample_of(count: int, at_most: float) -> slice | np.ndarray:
    """Return an index that picks `at_most` of `count` rows, in order; all, if there are fewer."""
    if count <= at_most:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(count, int(at_most), replace=False))


def in_pieces(function: Callable[[np.ndarray], np.ndarray], X: np.ndarray) -> np.ndarray:
    """Apply a function of rows a piece at a time, since it may make several copies of them."""
    step = 1 + CELLS_AT_ONCE // X.shape[1]
    if len(X) <= step:
        return function(X)
    first = function(X[:step])
    whole = np.empty((len(X), *first.shape[1:]), first.dtype)
    whole[:step] = first
    for start in range(step, len(X), step):
        whole[start : start + step] = function(X[start : start + step])
    return whole
