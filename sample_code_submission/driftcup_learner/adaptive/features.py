"""The features of the ensemble members that are made from recipes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..layout import Layout
from ..objectives import Objective
from ..rows import Rows, in_pieces, sample_of
from .entities import positions_in
from .free_text import TextEncoder
from .tuning import Tuning

DAY = 86_400
TICKS_PER_SECOND = (1, 1000)  # a Unix time counts seconds or milliseconds
THURSDAY = 3  # the weekday of Unix time 0, counted from Monday, so that a weekend is in one piece


@dataclass(frozen=True)
class ConstructedFeatures:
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

    def medians(self, X: np.ndarray) -> np.ndarray:
        """Return the median of each centred column."""
        return np.array([pd.Series(X[:, column]).median() for column in self.centred])

    def batch_medians(self, rows: Rows) -> np.ndarray:
        """Return for each row the `medians` of its batch."""
        values = pd.DataFrame(rows.X[:, list(self.centred)])
        return values.groupby(rows.batch).transform("median").to_numpy()

    def columns(self, X: np.ndarray, medians: np.ndarray) -> np.ndarray:
        """Compute the features."""
        differences = [X[:, first] - X[:, second] for first, second in self.differences]
        equalities = [X[:, first] == X[:, second] for first, second in self.equalities]
        return np.column_stack([*differences, *equalities, X[:, list(self.centred)] - medians])


class Features:
    """Encodes rows for one round of fitting. No feature depends on the order of a test batch.

    A column with few categories is one-hot encoded. One with many gives each category's count, the
    `unlabelled` batch included, and its smoothed target encoding. A Multi-value column combines
    those of its items. A Time column gives its offset and, if it looks like a Unix time, the time
    of day and the weekday. Free text also gives what its words say. The `constructed` features
    come last.

    Attributes
    ----------
    train
        The encoded `rows`. Their target encoding is out of fold, so no row sees its own label.
    of_category
        For each Categorical column with many categories, where its count and its encoding are.
    """

    def __init__(
        self,
        layout: Layout,
        rows: Rows,
        unlabelled: np.ndarray,
        constructed: ConstructedFeatures,
        objective: Objective,
        tuning: Tuning,
    ) -> None:
        self._layout = layout
        self._constructed = constructed
        self._tuning = tuning
        some = pd.DataFrame(rows.X[sample_of(len(rows), tuning.origin_rows)])
        self._origins = some[layout.times].median().fillna(0).to_numpy()
        # Features have single precision, in which a large offset would swallow the differences.
        low, middle, high = some[layout.numbers].quantile([0.1, 0.5, 0.9]).fillna(0).to_numpy()
        self._offsets = np.where(np.abs(middle) > tuning.large_offset * (high - low), middle, 0)
        self._newest_medians = constructed.medians(rows.X[-tuning.newest_median_rows :])
        targets = rows.tempered(objective.targets_to_encode(rows.y))
        groups = [[column] for column in layout.keys] + layout.lists
        self._categories = [
            _CategoryEncoder(group, rows.X, targets, unlabelled, tuning) for group in groups
        ]
        encoded = [category.take_training() for category in self._categories]
        self._texts = [
            TextEncoder(columns, rows.X, targets, tuning)
            for columns in (layout.words.values() if len(rows) >= tuning.min_batch_rows else ())
        ]
        ends = np.cumsum([self._plain(rows.X[:0]).shape[1], *(one.shape[1] for one in encoded)])
        self.of_category = {
            column: range(start, end)
            for column, one, start, end in zip(layout.keys, self._categories, ends, ends[1:])
            if not one.is_one_hot
        }
        encoded += [text.training for text in self._texts]
        if constructed.centred and len(rows) >= tuning.min_batch_rows:
            medians = constructed.batch_medians(rows)
        else:
            medians = constructed.medians(rows.X)
        self.train = self._assemble(rows.X, medians, encoded)

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Encode a new batch. A very small one is centred on the newest labelled rows' medians."""
        encode = self.centred_on(X)
        return encode(X)

    def centred_on(self, typical: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Return a `transform` that centres all rows on the medians of the `typical` ones."""
        is_small = len(typical) < self._tuning.min_batch_rows
        medians = self._newest_medians if is_small else self._constructed.medians(typical)
        return partial(self._transform, medians)

    def _transform(self, medians: np.ndarray, X: np.ndarray) -> np.ndarray:
        def encode(rows: np.ndarray) -> np.ndarray:
            encoded = [one.transform(rows) for one in self._categories]
            encoded += [text.transform(rows) for text in self._texts]
            return self._assemble(rows, medians, encoded)

        return in_pieces(encode, X)

    def _assemble(
        self, X: np.ndarray, medians: np.ndarray, categories: list[np.ndarray]
    ) -> np.ndarray:
        blocks = [self._plain(X), *categories, self._constructed.columns(X, medians)]
        return np.column_stack([block.astype(np.float32, copy=False) for block in blocks])

    def _plain(self, X: np.ndarray) -> np.ndarray:
        times = X[:, self._layout.times]
        numbers = X[:, self._layout.numbers] - self._offsets
        blocks = [numbers, times - self._origins, times[:, 1:] - times[:, :1]]
        for column, origin in zip(times.T, self._origins):
            for ticks in TICKS_PER_SECOND:
                if self._tuning.min_unix_time < origin / ticks < self._tuning.max_unix_time:
                    blocks += _calendar(column / ticks)
        return np.column_stack([block.astype(np.float32, copy=False) for block in blocks])


def _calendar(seconds: np.ndarray) -> list[np.ndarray]:
    """Return the time of day, the weekday, and the time of day as a point on a circle."""
    time_of_day = seconds % DAY
    weekday = (seconds // DAY + THURSDAY) % 7
    angle = time_of_day * (2 * np.pi / DAY)
    return [time_of_day, weekday, np.sin(angle), np.cos(angle)]


class _CategoryEncoder:
    """Encodes one Categorical column, or the items of one Multi-value column."""

    def __init__(
        self,
        columns: list[int],
        X: np.ndarray,
        targets: np.ndarray,
        unlabelled: np.ndarray,
        tuning: Tuning,
    ) -> None:
        self._columns = columns
        keys = np.concatenate([self._keys(X), self._keys(unlabelled)])
        codes, levels = pd.factorize(keys.ravel(), sort=True)  # an absent item has code -1
        self._levels = levels
        self.is_one_hot = len(levels) <= tuning.max_one_hot_levels
        size = len(levels) + 1
        self._counts = np.bincount(codes % size, minlength=size)
        self._counts[-1] = 1
        codes = codes.reshape(keys.shape)[: len(X)] % size
        # Folds are runs of rows, since neighbours can be near copies of each other.
        n_folds = tuning.encoding_folds
        fold = np.arange(len(X))[:, None] * n_folds // len(X)
        cells = (fold * size + codes).ravel()
        totals = np.stack(
            [
                np.bincount(cells, np.repeat(weights, len(columns)), n_folds * size)
                for weights in (np.ones(len(X)), *targets.T)
            ],
            axis=-1,
        ).reshape(n_folds, size, -1)
        totals[:, -1] = 0
        # Each fold is measured against its own mean target. Otherwise a category that was common
        # in a period of many positives would pass for a sign of them.
        overall = totals.sum(axis=1, keepdims=True)
        totals[..., 1:] -= totals[..., :1] * overall[..., 1:] / np.maximum(1, overall[..., :1])
        all_folds = totals.sum(axis=0)
        self._effects = _effects(all_folds, tuning.encoding_smoothing)
        others = np.stack([_effects(all_folds - own, tuning.encoding_smoothing) for own in totals])
        self._training: np.ndarray | None = self._encode(codes, others[fold, codes])

    def take_training(self) -> np.ndarray:
        """Return the encoded training rows, once."""
        training = self._training
        assert training is not None
        self._training = None
        return training

    def transform(self, X: np.ndarray) -> np.ndarray:
        keys = self._keys(X)
        codes = positions_in(self._levels, keys)
        return self._encode(codes, self._effects[codes])

    def _keys(self, X: np.ndarray) -> np.ndarray:
        keys = X[:, self._columns]
        keys[np.isnan(keys[:, 0]), 0] = -1  # a missing value is a category of its own
        return keys

    def _encode(self, codes: np.ndarray, effects: np.ndarray) -> np.ndarray:
        if self.is_one_hot:
            return (codes[:, :, None] == np.arange(len(self._levels))).any(axis=1)
        counts = np.log(self._counts[codes]).max(axis=1)
        return np.column_stack([counts, effects.sum(axis=1)]).astype(np.float32)


def _effects(totals: np.ndarray, smoothing: float) -> np.ndarray:
    """Return how far each category's mean target is above the overall mean, smoothed.

    `totals` has a row for each category: its count, and then its sums of the centred targets.
    """
    return totals[:, 1:] / (totals[:, :1] + smoothing)


def steadiness(train: np.ndarray, batch: np.ndarray, tuning: Tuning) -> np.ndarray:
    """Return, for each feature, 1 if a batch is distributed as the training rows, down to 0."""
    train = np.nan_to_num(train[sample_of(len(train), tuning.steadiness_rows)], nan=-1e30)
    quantiles = np.quantile(train, np.linspace(0, 1, tuning.steadiness_quantiles), axis=0)
    differences = [
        np.mean(train > edges, axis=0) - np.mean(batch > edges, axis=0)
        for edges in quantiles.astype(np.float32)
    ]
    distance = np.abs(differences).max(axis=0)  # Kolmogorov-Smirnov's
    return 1 - tuning.steadiness_strength * distance
