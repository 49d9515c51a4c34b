"""The features that an inspection's models learn from.

They are not the sample submission's, so tuning that changes no verdict.
"""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import sparse

from driftcup_ingestion import TEXT_KINDS

from ..data.arrays import hashes
from .sampling import Sample
from .texts import is_free_text, items, words

FOLDS = 5
SMOOTHING = 20  # rows' worth of "no effect" that each category starts with
MOST_ONE_HOT = 12
MOST_ITEMS = 3  # of a list
DAY = 86_400


class SampleColumns:
    """A sample's columns as arrays. Those at the `hidden` positions count as missing.

    Attributes
    ----------
    numbers, times
        A column for each Numerical column or length of a list, and for each Time column.
    indicators
        For each text column, how often each row holds each of its values. Free text has
        another for its words.
    """

    def __init__(self, sample: Sample, hidden: Collection[int] = ()) -> None:
        found: dict[str, list[pd.Series]] = {}
        for place, kind in enumerate(sample.kinds):
            column = sample.X.iloc[:, place]
            if place in hidden:
                column = column.mask(np.ones(len(column), bool))
            found.setdefault(kind, []).append(column)
            if kind in TEXT_KINDS and is_free_text(column):
                found.setdefault("words", []).append(words(column).explode())
            if kind == "Multi-value":
                lengths = items(column).str.len().where(column.notna())
                found.setdefault("Numerical", []).append(lengths)
        self.numbers = _side_by_side(found.get("Numerical", []), len(sample.y))
        self.times = _side_by_side(found.get("Time", []), len(sample.y))
        texts = [column.astype(object) for column in found.get("Categorical", [])]
        texts += [items(c).str[:MOST_ITEMS].explode() for c in found.get("Multi-value", [])]
        texts += found.get("words", [])
        self.indicators = [_indicator(values, len(sample.y)) for values in texts]


class Encoder:
    """Learns from some rows, and their `targets`, how to turn any rows into numbers.

    A column with few categories is one-hot encoded. One with many gives each category's frequency
    and its mean target. A Unix time also gives the time of day and the weekday.
    """

    def __init__(self, columns: SampleColumns, rows: np.ndarray, targets: np.ndarray) -> None:
        self._columns = columns
        self._rows = rows
        self._origins = np.nan_to_num(np.fmin.reduce(columns.times[rows], axis=0))
        self._categories = [_Categories(one[rows], targets) for one in columns.indicators]

    def training(self) -> np.ndarray:
        """Encode the rows that it has learnt from, none of which sees its own target."""
        return self._encode(self._rows, out_of_fold=True)

    def transform(self, rows: np.ndarray) -> np.ndarray:
        """Encode other rows."""
        return self._encode(rows, out_of_fold=False)

    def _encode(self, rows: np.ndarray, out_of_fold: bool) -> np.ndarray:
        times = self._columns.times[rows]
        parts = [self._columns.numbers[rows], times - self._origins, times[:, 1:] - times[:, :1]]
        for values, origin in zip(times.T, self._origins):
            parts += calendar(values, origin)
        for categories, indicator in zip(self._categories, self._columns.indicators):
            parts.append(categories.encode(indicator[rows], out_of_fold))
        return np.column_stack(parts).astype(np.float32)


class _Categories:
    """What the training rows show of one text column."""

    def __init__(self, indicator: sparse.csr_matrix, targets: np.ndarray) -> None:
        self._seen = np.unique(indicator.indices)
        seen = indicator[:, self._seen]
        counts = []
        surpluses = []
        for fold in _folds(len(targets)):
            weights = np.asarray(seen[fold].sum(axis=1))
            # Against the fold's own mean, or a drift in the target would pass for an effect.
            mean = (weights * targets[fold]).sum(axis=0) / max(1, weights.sum())
            counts.append(np.asarray(seen[fold].sum(axis=0)).T)
            surpluses.append(seen[fold].T @ (targets[fold] - mean))
        self._counts = np.array(counts)
        self._surpluses = np.array(surpluses)

    def encode(self, indicator: sparse.csr_matrix, out_of_fold: bool) -> np.ndarray:
        seen = indicator[:, self._seen]
        if len(self._seen) <= MOST_ONE_HOT:
            return seen.toarray() > 0
        counts = self._counts.sum(axis=0)
        surpluses = self._surpluses.sum(axis=0)
        frequency = seen.sign().multiply(np.log(counts.T)).max(axis=1).toarray()
        if not out_of_fold:
            return np.hstack([frequency, seen @ (surpluses / (counts + SMOOTHING))])
        effects = [
            seen[fold] @ ((surpluses - own_surplus) / (counts - own_count + SMOOTHING))
            for fold, own_surplus, own_count in zip(
                _folds(seen.shape[0]), self._surpluses, self._counts
            )
        ]
        return np.hstack([frequency, np.vstack(effects)])


def _folds(rows: int) -> list[np.ndarray]:
    """Cut rows into runs, since neighbours can be near copies of each other."""
    number = np.arange(rows) * FOLDS // rows
    return [np.flatnonzero(number == fold) for fold in range(FOLDS)]


def calendar(times: np.ndarray, origin: float) -> list[np.ndarray]:
    """Return the time of day and the weekday, if these are Unix seconds or milliseconds."""
    seconds = times / 1000 if 1e11 < origin < 5e12 else times
    if not (1e8 < origin < 5e9 or 1e11 < origin < 5e12):
        return []
    angle = seconds % DAY * (2 * np.pi / DAY)
    return [seconds % DAY, (seconds // DAY + 3) % 7, np.sin(angle), np.cos(angle)]


def _side_by_side(columns: list[pd.Series], rows: int) -> np.ndarray:
    return np.column_stack([np.empty((rows, 0)), *(column.to_numpy(float) for column in columns)])


def _indicator(values: pd.Series, rows: int) -> sparse.csr_matrix:
    """Count the values of each row, which their index gives. Being missing is a value too."""
    codes, levels = pd.factorize(values)
    # Numbered by their hashes, so that the order of the rows does not matter.
    ranks = np.append(1 + hashes(levels).argsort().argsort(), 0)
    places = values.index.to_numpy(), ranks[codes]
    return sparse.csr_matrix((np.ones(len(codes)), places), (rows, len(levels) + 1))
