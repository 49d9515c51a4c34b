"""The features of the adaptive strategy's fast members."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..history import Layout, Rows, in_pieces, sample_of
from ..objectives import Task

FOLDS = 5
SMOOTHING = 20
ONE_HOT_LEVELS = 12
FEW_ROWS = 30
DAY = 86_400


@dataclass(frozen=True)
class Constructed:
    """Features made from numerical columns, which are given by their place in the matrix.

    Attributes
    ----------
    differences
        Pairs of columns to subtract.
    equalities
        Pairs of columns to test for equality, which a difference shows only after two splits.
    centred
        Columns to measure from their batch's median, which undoes a drift in their level.
    """

    differences: Sequence[tuple[int, int]] = ()
    equalities: Sequence[tuple[int, int]] = ()
    centred: Sequence[int] = ()

    def level(self, X: np.ndarray) -> np.ndarray:
        """Return the median of each centred column."""
        return np.array([pd.Series(X[:, column]).median() for column in self.centred])

    def levels(self, rows: Rows) -> np.ndarray:
        """Return for each row the `level` of its batch. A few rows share one."""
        if not self.centred or len(rows) < FEW_ROWS:
            return self.level(rows.X)
        values = pd.DataFrame(rows.X[:, list(self.centred)])
        return values.groupby(rows.batch).transform("median").to_numpy()

    def columns(self, X: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """Compute the features."""
        differences = [X[:, first] - X[:, second] for first, second in self.differences]
        equalities = [X[:, first] == X[:, second] for first, second in self.equalities]
        return np.column_stack([*differences, *equalities, X[:, list(self.centred)] - levels])


class Features:
    """Encodes rows for one round of fitting. No feature depends on the order of a test batch.

    A category with many levels becomes how often it occurs, the unlabelled batch included, and
    the smoothed class shares or mean amount of its labelled rows. A Multi-value column gets the
    mean of that over its items. A Time column gives its offset and, if it looks like a Unix time,
    hour and weekday.

    Parameters
    ----------
    constructed
        Features to add after those.

    Attributes
    ----------
    train
        The encoded `rows`. Their class shares come from other folds, so no row sees its own label.
    """

    def __init__(
        self,
        layout: Layout,
        rows: Rows,
        unlabelled: np.ndarray,
        constructed: Constructed,
        task: Task,
    ) -> None:
        self._layout, self._constructed = layout, constructed
        self._origins = np.nan_to_num(np.fmin.reduce(rows.X[:, layout.times], axis=0))
        self._newest_level = constructed.level(rows.X[-500:])
        targets = task.worth_encoding(rows.y)
        groups = [[column] for column in layout.keys] + layout.lists
        self._categories = [_Category(group, rows.X, targets, unlabelled) for group in groups]
        encoded = [category.take_training() for category in self._categories]
        self.train = self._assemble(rows.X, constructed.levels(rows), encoded)

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Encode a new batch. A few rows have no level to speak of, and take the newest rows'."""
        level = self._newest_level if len(X) < FEW_ROWS else self._constructed.level(X)

        def encode(rows: np.ndarray) -> np.ndarray:
            return self._assemble(rows, level, [one.transform(rows) for one in self._categories])

        return in_pieces(encode, X)

    def _assemble(
        self, X: np.ndarray, levels: np.ndarray, categories: list[np.ndarray]
    ) -> np.ndarray:
        times = X[:, self._layout.times]
        blocks = [X[:, self._layout.numbers], times - self._origins, times[:, 1:] - times[:, :1]]
        for column, origin in zip(times.T, self._origins):
            for unit in (1, 1000):
                if 1e8 < origin / unit < 5e9:
                    seconds = column / unit
                    angle = seconds % DAY * (2 * np.pi / DAY)
                    weekday = (
                        seconds // DAY + 3
                    ) % 7  # from Monday, so that a weekend is one piece
                    blocks += [seconds % DAY, weekday, np.sin(angle), np.cos(angle)]
        blocks += [*categories, self._constructed.columns(X, levels)]
        return np.column_stack([block.astype(np.float32, copy=False) for block in blocks])


class _Category:
    """The statistics of one Categorical column, or of the items of one Multi-value column."""

    def __init__(
        self, columns: list[int], X: np.ndarray, targets: np.ndarray, unlabelled: np.ndarray
    ) -> None:
        self._columns = columns
        keys = np.concatenate([self._keys(X), self._keys(unlabelled)])
        codes, levels = pd.factorize(keys.ravel(), sort=True)  # an absent item has code -1
        self._levels, size = pd.Index(levels), len(levels) + 1
        self._counts = np.bincount(codes % size, minlength=size)
        self._counts[-1] = 1
        codes = codes.reshape(keys.shape)[: len(X)] % size
        # Folds are runs of rows, since neighbours can be near copies of each other.
        fold = np.arange(len(X))[:, None] * FOLDS // len(X)
        cells = (fold * size + codes).ravel()
        totals = np.stack(
            [
                np.bincount(cells, np.repeat(weights, len(columns)), FOLDS * size)
                for weights in (np.ones(len(X)), *targets.T)
            ],
            axis=-1,
        ).reshape(FOLDS, size, -1)
        totals[:, -1] = 0
        # Each fold is measured against its own class shares, or a level that was common in a
        # period of many positives would pass for a sign of them.
        overall = totals.sum(axis=1, keepdims=True)
        totals[..., 1:] -= totals[..., :1] * overall[..., 1:] / np.maximum(1, overall[..., :1])
        self._shares = _lift(totals.sum(axis=0))
        others = np.stack([_lift(totals.sum(axis=0) - own) for own in totals])
        self._training: np.ndarray | None = self._encode(codes, others[fold, codes])

    def take_training(self) -> np.ndarray:
        """Return the encoded training rows, once."""
        training, self._training = self._training, None
        assert training is not None
        return training

    def transform(self, X: np.ndarray) -> np.ndarray:
        keys = self._keys(X)
        codes = self._levels.get_indexer(keys.ravel()).reshape(keys.shape)
        return self._encode(codes, self._shares[codes])

    def _keys(self, X: np.ndarray) -> np.ndarray:
        keys = X[:, self._columns]
        keys[:, 0] = np.nan_to_num(keys[:, 0], nan=-1)  # a missing value is a level of its own
        return keys

    def _encode(self, codes: np.ndarray, shares: np.ndarray) -> np.ndarray:
        if len(self._levels) <= ONE_HOT_LEVELS:
            return (codes[:, :, None] == np.arange(len(self._levels))).any(axis=1)
        counts = np.log(self._counts[codes]).max(axis=1)
        return np.column_stack([counts, shares.sum(axis=1)]).astype(np.float32)


def _lift(totals: np.ndarray) -> np.ndarray:
    """From each level's rows and its surplus of each class, return the smoothed surplus per row."""
    return totals[:, 1:] / (totals[:, :1] + SMOOTHING)


def steadiness(train: np.ndarray, batch: np.ndarray) -> np.ndarray:
    """Return, for each feature, 1 if a batch is distributed as the training rows, down to 0."""
    train = np.nan_to_num(train[sample_of(len(train), 5000)], nan=-1e30)
    gaps = [
        np.mean(train > edges, axis=0) - np.mean(batch > edges, axis=0)
        for edges in np.quantile(train, np.linspace(0, 1, 12), axis=0).astype(np.float32)
    ]
    return 1 - np.abs(gaps).max(axis=0)  # the Kolmogorov-Smirnov distance
