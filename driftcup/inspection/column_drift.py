"""Which columns move over time, and by how much."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from driftcup_ingestion import TEXT_KINDS

from ..data.arrays import hashes
from ..uncertainty import LEVEL, shares_differ
from .binning import Binning, common, first_met, of_numbers, one_of_each, quantiles
from .clocks import Clocks
from .findings import ColumnDrift
from .sampling import BLOCKS, Sample
from .texts import is_free_text, items, words

LEAST_SIZE = 0.05
LINES = 4


@dataclass(frozen=True)
class Change:
    """How one way of binning a column's rows differs between the periods."""

    size: float = 0.0
    period: int = 0
    p_value: float = 1.0
    is_large: bool = False

    @property
    def matters(self) -> bool:
        """Whether it is large enough, and real."""
        return self.is_large and self.p_value < LEVEL


def column_drifts(sample: Sample, seed: int) -> list[ColumnDrift]:
    """Describe each column, in the table's order."""
    rng = np.random.default_rng(seed)
    clocks = Clocks(sample)
    blocks = sample.blocks()
    changes = [_clearest(_views(sample, k, clocks, rng), blocks) for k in range(len(sample.kinds))]
    corrected = stats.false_discovery_control([change.p_value for change in changes])
    found = []
    for place, (name, column) in enumerate(sample.X.items()):
        kind = sample.kinds[place]
        change = replace(changes[place], p_value=float(corrected[place]))
        new = []
        if kind in TEXT_KINDS:
            values = one_of_each(items(column), rng) if kind == "Multi-value" else column
            codes = values.cat.codes.to_numpy()
            unseen = ~np.isin(hashes(values.cat.categories), sample.trained_on[place])
            new = _per_period(np.append(unseen, False)[codes], sample.period)
            lines = _shares(codes, values.cat.categories, sample.period)
        else:
            lines = _percentiles(column, sample.period)
        # A second time, such as a date of joining, moves only if its distance from the clock does.
        ages = clocks.ages(place) if change.is_large else None
        follows = (
            ages is not None and not _clearest(of_numbers(ages, sample.period), blocks).matters
        )
        is_clock = change.is_large and (follows or clocks.counts_time(place))
        gaps = _per_period(column.isna().to_numpy(), sample.period)
        found.append(_drift(str(name), kind, change, is_clock, lines, gaps, new))
    return found


def label_drift(sample: Sample, classes: Sequence[str]) -> ColumnDrift:
    """Describe the label: the shares of its `classes`, or if there are none, its level."""
    y = sample.y
    period = sample.period
    if classes:
        kind = "Categorical"
        views = [Binning(common(y), has_values=True)]
        lines = _shares(y, classes, period)
    else:
        kind = "Numerical"
        views = of_numbers(y, period)
        lines = _percentiles(pd.Series(y), period)
    return _drift("the label", kind, _clearest(views, sample.blocks()), False, lines, [], [])


def _views(sample: Sample, place: int, clocks: Clocks, rng: np.random.Generator) -> list[Binning]:
    """List the ways to bin a column. Lists and free text go by one of their parts."""
    column = sample.X.iloc[:, place]
    kind = sample.kinds[place]
    if kind not in TEXT_KINDS:
        return of_numbers(column.to_numpy(), sample.period)
    views = []
    if is_free_text(column):
        views.append(Binning(common(one_of_each(words(column), rng).cat.codes.to_numpy())))
    if kind == "Multi-value":
        views.append(Binning(quantiles(items(column).str.len().to_numpy(float), sample.period)))
        column = one_of_each(items(column), rng)
    codes = column.cat.codes.to_numpy()
    if not clocks.is_passing_text(place):
        views.append(Binning(first_met(codes, sample.period, rng)))
    return [Binning(common(codes), has_values=True), *views]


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


def _clearest(views: list[Binning], blocks: np.ndarray) -> Change:
    """Return the largest change among ways to bin a column, with the clearest one's p-value."""
    changes = [_change(view, blocks) for view in views]
    tried = sum(change != Change() for change in changes) or 1
    large = [change for change in changes if change.is_large] or changes
    p_value = min(1.0, tried * min(change.p_value for change in large))
    return replace(max(large, key=lambda change: change.size), p_value=p_value)


def _change(view: Binning, blocks: np.ndarray) -> Change:
    """Test and measure how the bins' shares differ between the periods."""
    periods = blocks[-1] // BLOCKS + 1
    by_block = _counts(view.bins, blocks, periods * BLOCKS).reshape(periods, BLOCKS, -1)
    rows = by_block.sum(axis=(1, 2))
    shares = by_block.sum(axis=(0, 1)) / max(1, rows.sum())
    is_rare = shares * np.median(rows) < view.least_expected
    by_block = np.dstack([by_block[:, :, ~is_rare], by_block[:, :, is_rare].sum(axis=2)])
    by_block = by_block[:, :, by_block.any(axis=(0, 1))]
    counts = by_block.sum(axis=1)
    if counts.shape[1] < 2 or not rows[0] or np.count_nonzero(rows) < 2:
        return Change()
    p_value = shares_differ(by_block[rows > 0])
    shares = counts.sum(axis=0) / counts.sum()
    rows = rows.clip(1e-9)
    distances = np.abs(counts / rows[:, None] - counts[0] / rows[0]).sum(axis=1) / 2
    # The distance that two samples of one distribution have on average.
    by_chance = np.sqrt(shares * (1 - shares)).sum() * np.sqrt((1 / rows + 1 / rows[0]) / 2 / np.pi)
    sizes = np.sqrt((distances**2 - (1.5 * by_chance) ** 2).clip(0))
    # A rare value that doubles matters too.
    least = np.clip((1 - shares.max()) / 2, 0.01, LEAST_SIZE) if view.has_values else LEAST_SIZE
    size = float(sizes.max())
    return Change(size * view.share, int(sizes.argmax()), p_value, bool(size >= least))


def _counts(bins: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Return how many rows each of `count` groups has in each bin."""
    width = max(1, int(bins.max()) + 1)
    cells = (groups * width + bins)[bins >= 0]
    return np.bincount(cells, minlength=count * width).reshape(count, width)


def _per_period(values: np.ndarray, period: np.ndarray) -> list[float]:
    return list((np.bincount(period, values) / np.bincount(period)).tolist())


def _shares(
    codes: np.ndarray, names: Sequence[str], period: np.ndarray
) -> dict[str, list[float | None]]:
    shares = _counts(codes.astype(int), period, period[-1] + 1) / np.bincount(period)[:, None]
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
