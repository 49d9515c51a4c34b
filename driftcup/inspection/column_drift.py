"""Which columns move over time, and by how much."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from driftcup_ingestion import TEXT_KINDS

from ..data.arrays import hashes
from .clocks import Clocks
from .findings import ColumnDrift
from .sampling import Sample

LEVEL = 0.01  # the chance that any steady column of a dataset tests as moved
LEAST_SIZE = 0.05
BINS = 10
LEVELS = 30
LINES = 4
LEAST_EXPECTED = 10  # rows of a bin in a typical period, for the test to hold


@dataclass(frozen=True)
class Change:
    """How one way of binning a column's rows differs between the periods."""

    size: float = 0.0
    period: int = 0
    p_value: float = 1.0
    matters: bool = False


def column_drifts(sample: Sample, seed: int) -> list[ColumnDrift]:
    """Describe each column, in the table's order."""
    rng = np.random.default_rng(seed)
    clocks = Clocks(sample)
    level = LEVEL / len(sample.kinds)
    found = []
    for place, (name, column) in enumerate(sample.X.items()):
        kind = sample.kinds[place]
        new = []
        if kind in TEXT_KINDS:
            values, lengths = _items(column, rng) if kind == "Multi-value" else (column, None)
            codes = values.cat.codes.to_numpy()
            levels = values.cat.categories
            views = [_common(codes), _first_met(codes, sample.period, rng)]
            views += [] if lengths is None else [_quantiles(lengths, sample.period)]
            unseen = ~np.isin(hashes(levels), sample.trained_on[place])
            new = _per_period(np.append(unseen, False)[codes], sample.period)
            lines = _shares(codes, levels, sample.period)
        else:
            views = [_quantiles(column.to_numpy(), sample.period)]
            lines = _percentiles(column, sample.period)
        change = _clearest(views, sample.period, level)
        # A second time, such as a date of joining, moves only if its distance from the clock does.
        ages = clocks.ages(place) if change.matters else None
        follows = (
            ages is not None
            and not _clearest([_quantiles(ages, sample.period)], sample.period, level).matters
        )
        is_clock = change.matters and (follows or clocks.counts_time(place))
        gaps = _per_period(column.isna().to_numpy(), sample.period)
        found.append(_drift(str(name), kind, change, is_clock, lines, gaps, new))
    return found


def label_drift(sample: Sample, classes: Sequence[str]) -> ColumnDrift:
    """Describe the label: the shares of its `classes`, or if there are none, its level."""
    y = sample.y
    period = sample.period
    if classes:
        kind = "Categorical"
        bins = _common(y)
        lines = _shares(y, classes, period)
    else:
        kind = "Numerical"
        bins = _quantiles(y, period)
        lines = _percentiles(pd.Series(y), period)
    return _drift("the label", kind, _clearest([bins], period, LEVEL), False, lines, [], [])


def _drift(
    name: str,
    kind: str,
    change: Change,
    is_clock: bool,
    lines: dict[str, list[float | None]],
    gaps: list[float],
    new: list[float],
) -> ColumnDrift:
    moved = change.matters and not is_clock
    facts = (change.size, change.period, change.p_value)
    return ColumnDrift(name, kind, moved, is_clock, *facts, lines, gaps, new)


def _clearest(views: list[np.ndarray], period: np.ndarray, level: float) -> Change:
    """Return the largest change among ways to bin a column. The first bins its own values."""
    changes = (_change(bins, period, level / len(views), bins is views[0]) for bins in views)
    return max(changes, key=lambda change: (change.matters, change.size))


def _change(bins: np.ndarray, period: np.ndarray, level: float, are_values: bool) -> Change:
    """Test and measure how the bins' shares differ. A row whose bin is negative is left out."""
    counts = _counts(bins, period)
    rows = counts.sum(axis=1)
    shares = counts.sum(axis=0) / max(1, counts.sum())
    is_rare = shares * np.median(rows) < LEAST_EXPECTED
    counts = np.column_stack([counts[:, ~is_rare], counts[:, is_rare].sum(axis=1)])
    counts = counts[:, counts.any(axis=0)]
    if counts.shape[1] < 2 or not rows[0] or np.count_nonzero(rows) < 2:
        return Change()
    p_value = stats.chi2_contingency(counts[rows > 0], lambda_="log-likelihood").pvalue
    shares = counts.sum(axis=0) / counts.sum()
    rows = rows.clip(1e-9)
    distances = np.abs(counts / rows[:, None] - counts[0] / rows[0]).sum(axis=1) / 2
    # The distance that two samples of one distribution have on average.
    by_chance = np.sqrt(shares * (1 - shares)).sum() * np.sqrt((1 / rows + 1 / rows[0]) / 2 / np.pi)
    sizes = np.sqrt((distances**2 - (1.5 * by_chance) ** 2).clip(0))
    # A rare value that doubles matters too.
    least = np.clip((1 - shares.max()) / 2, 0.01, LEAST_SIZE) if are_values else LEAST_SIZE
    matters = bool(p_value < level and sizes.max() >= least)
    return Change(float(sizes.max()), int(sizes.argmax()), float(p_value), matters)


def _counts(bins: np.ndarray, period: np.ndarray) -> np.ndarray:
    """Return how many rows each period has in each bin."""
    shape = period[-1] + 1, max(1, int(bins.max()) + 1)
    cells = (period * shape[1] + bins)[bins >= 0]
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def _quantiles(values: np.ndarray, period: np.ndarray) -> np.ndarray:
    """Bin numbers by their deciles, or more coarsely where a period has too few to fill those.

    A value that is itself an edge, and a missing one, get bins of their own.
    """
    known = ~np.isnan(values)
    typical = np.median(np.bincount(period)) * known.mean()
    bins = int(np.clip(typical / (1.2 * LEAST_EXPECTED), 2, BINS))
    edges = np.unique(np.quantile(values[known] if known.any() else 0, np.arange(1, bins) / bins))
    below, above = (np.searchsorted(edges, values, side) for side in ("left", "right"))
    return np.where(known, 1 + below + above, 0)


def _common(codes: np.ndarray) -> np.ndarray:
    """Bin categories as the commonest ones, "missing" among them, and all others."""
    ranks = np.argsort(np.argsort(-np.bincount(codes.astype(int) + 1), kind="stable"))
    return np.minimum(ranks, LEVELS)[codes.astype(int) + 1]


def _first_met(codes: np.ndarray, period: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Bin half of the rows by the period in which the other half first has their category.

    That shows ids that turn over, however rare each is. Steady ones fall alike in every period.
    """
    is_guide = rng.random(len(codes)) < 0.5
    codes = codes.astype(int) + 1
    first = np.full(codes.max() + 1, period[-1] + 1)
    met, where = np.unique(codes[is_guide], return_index=True)
    first[met] = period[is_guide][where]
    return np.where(is_guide, -1, first[codes])


def _items(column: pd.Series, rng: np.random.Generator) -> tuple[pd.Series, np.ndarray]:
    """Return one item of each row's list, drawn at random, and the list's length."""
    lists = [text.split(",") for text in column.cat.categories] + [[None]]
    rows = [lists[code] for code in column.cat.codes.tolist()]
    lengths = np.array([len(row) for row in rows], dtype=float)
    items = [row[index] for row, index in zip(rows, rng.integers(lengths).tolist())]
    return pd.Series(items, dtype="category"), lengths


def _per_period(values: np.ndarray, period: np.ndarray) -> list[float]:
    return list((np.bincount(period, values) / np.bincount(period)).tolist())


def _shares(
    codes: np.ndarray, names: Sequence[str], period: np.ndarray
) -> dict[str, list[float | None]]:
    shares = _counts(codes.astype(int), period) / np.bincount(period)[:, None]
    changed = np.argsort(-np.ptp(shares, axis=0), kind="stable")[: min(LINES, len(names))]
    if len(names) == 2 and codes.min() >= 0 and shares.shape[1] == 2:  # one tells the other
        changed = shares.mean(axis=0).argmin(keepdims=True)
    return {str(names[code]): shares[:, code].tolist() for code in changed}


def _percentiles(column: pd.Series, period: np.ndarray) -> dict[str, list[float | None]]:
    by_period = column.groupby(period)
    lines = {"mean": by_period.mean()}
    if column.nunique() > 2:
        lines = {f"{p}th percentile": by_period.quantile(p / 100) for p in (50, 10, 90)} | lines
    return {name: [None if v != v else v for v in line.tolist()] for name, line in lines.items()}
