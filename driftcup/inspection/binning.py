"""Ways to put a column's rows into bins, whose shares are then compared between the periods."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .rounding import evenly_rounded

BINS = 10
LEVELS = 30
LEAST_EXPECTED = 10  # rows of a bin in a typical period, for the test to hold


@dataclass(frozen=True)
class Binning:
    """Each row's bin. A row whose bin is negative is left out.

    Attributes
    ----------
    has_values
        Whether the bins hold the column's own values, so that even a rare one matters.
    share
        The share of all rows that it speaks for.
    least_expected
        The rows that a bin needs in a typical period. Rarer ones are joined.
    """

    bins: np.ndarray
    has_values: bool = False
    share: float = 1.0
    least_expected: int = LEAST_EXPECTED


def of_numbers(values: np.ndarray, period: np.ndarray) -> list[Binning]:
    """Bin numbers. If most rows have one value, such as 0 or none, also bin the others alone."""
    values = evenly_rounded(values, period)
    found = [Binning(quantiles(values, period), has_values=True)]
    found += [Binning(halves) for halves in _halves(values)]
    codes, _ = pd.factorize(values, use_na_sentinel=False)
    is_other = (codes != np.bincount(codes).argmax()) & ~np.isnan(values)
    if 0 < is_other.mean() < 0.5:
        bins = np.where(is_other, quantiles(np.where(is_other, values, np.nan), period), -1)
        found.append(Binning(bins, share=float(is_other.mean()), least_expected=2))
    return found


def _halves(values: np.ndarray) -> list[np.ndarray]:
    """Split numbers at the median, which shows a shift best where neighbours are alike."""
    known = ~np.isnan(values)
    return [np.where(known, values > np.median(values[known]), -1)] if known.any() else []


def quantiles(values: np.ndarray, period: np.ndarray) -> np.ndarray:
    """Bin numbers by their deciles, or more coarsely where a period has too few to fill those.

    A value that is itself an edge, and a missing one, get bins of their own.
    """
    known = ~np.isnan(values)
    typical = np.median(np.bincount(period)) * known.mean()
    bins = int(np.clip(typical / (1.2 * LEAST_EXPECTED), 2, BINS))
    edges = np.unique(np.quantile(values[known] if known.any() else 0, np.arange(1, bins) / bins))
    below, above = (np.searchsorted(edges, values, side) for side in ("left", "right"))
    return np.where(known, 1 + below + above, 0)


def common(codes: np.ndarray) -> np.ndarray:
    """Bin categories as the commonest ones, "missing" among them, and all others."""
    ranks = np.argsort(np.argsort(-np.bincount(codes.astype(int) + 1), kind="stable"))
    return np.minimum(ranks, LEVELS)[codes.astype(int) + 1]


def first_met(codes: np.ndarray, period: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Bin half of the rows by the period in which the other half first has their category.

    That shows ids that turn over, however rare each is. Steady ones fall alike in every period.
    A run of rows with one category goes to one half, or it would meet itself.
    """
    codes = codes.astype(int) + 1
    run = np.cumsum(np.diff(codes, prepend=codes[0]) != 0)
    is_guide = (rng.random(run[-1] + 1) < 0.5)[run]
    first = np.full(codes.max() + 1, period[-1] + 1)
    met, where = np.unique(codes[is_guide], return_index=True)
    first[met] = period[is_guide][where]
    return np.where(is_guide, -1, first[codes])


def one_of_each(lists: pd.Series, rng: np.random.Generator) -> pd.Series:
    """Return one item of each row's list, drawn at random."""
    places = rng.integers(lists.str.len().clip(1)).tolist()
    return pd.Series([row[i] if row else None for row, i in zip(lists, places)], dtype="category")
