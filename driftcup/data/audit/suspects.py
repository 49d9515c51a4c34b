"""A quick search, by correlation, for what other rows may give away.

Later rows tell much that is fair to know: an entity's level, a trend, the true value behind a noisy
sensor. But earlier rows tell all of that as well. So a suspect is what later rows tell better.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .correlations import at_each_lag, best_lags, best_share, innovations, surprises, unit
from .entities import Entities
from .own_row import FIT_ROWS, OwnRow
from .sample import AuditSample
from .series import NO_ROW, Series, places_in_runs

LEAST_ERRORS = 5  # standard errors of a correlation; very many are looked at
LEAST_SHARE = 0.003  # of the error; a lag that holds for only some rows looks weak here
BETTER = 1.5  # how many times as much as the earlier rows
OVERWHELMING = 0.5  # a share that no averaging of earlier and later rows can give
LEAST_SHOWN = 0.02  # of the rows, whose partner at a lag comes in the same call
OFTEN = 0.1
DERIVED = 0.65  # the correlation with what was new in another column earlier
SUSPECTS_PER_KEY = 3
LATER_ROW = "later row"
APPEARS_AGAIN = "appears again"
POSITION = "position"


@dataclass(frozen=True)
class Suspect:
    """Something that may be a leak, with lines of numbers to try that on.

    Attributes
    ----------
    share
        A guess at the share of the error that it explains.
    rows
        The sample's rows that the lines are for.
    neutral, fair, unfair
        What any model has, what earlier rows add, and what reading ahead adds.
    pairs
        Two lines of the sample's rows: those that are given away, and by which.
    entity, column
        The places of the key's columns, and of the column that tells.
    lag, gap
        How much later the telling row is: in the entity's rows, or else in time.
    reach
        For an echo, the share of the rows that it holds for, which are all that `rows` has.
    """

    kind: str
    share: float
    rows: np.ndarray
    neutral: np.ndarray
    fair: np.ndarray
    unfair: np.ndarray
    pairs: np.ndarray
    entity: tuple[int, ...] = ()
    column: int | None = None
    lag: int = 0
    gap: float = 0.0
    reach: float | None = None


def later_rows(series: Series, own: OwnRow) -> Iterator[Suspect]:
    """Correlate the residuals with every column at every lag, in both directions."""
    count = len(series.rows)
    longest = min(int(series.after.max()), count // 2)
    if not longest:
        return
    signals = own.signals[:, series.rows]
    residuals = unit(own.residuals[:, series.rows])
    previous = series.rows_on(-1)
    forward, backward = innovations(signals, previous != NO_ROW)
    shown = np.cumsum(np.bincount(series.after)[::-1])[::-1][1 : longest + 1] / count
    shares, lags = best_lags(residuals, forward, shown * (shown >= LEAST_SHOWN))
    earlier, past_lags = best_lags(residuals[:, ::-1], backward[:, ::-1], np.ones(longest))
    is_suspect = _stands_out(shares, earlier, count) & ~own.is_clock
    if not is_suspect.any():
        return
    named: list[int] = []
    new = surprises(signals, previous != NO_ROW)[:, ::-1]
    for line in np.argsort(-shares, kind="stable"):
        column = int(own.sources[line])
        if is_suspect[line] and column not in named and len(named) < SUSPECTS_PER_KEY:
            named.append(column)
            with_others = at_each_lag(new[line], new[own.sources != column], longest)
            if np.abs(with_others).max(initial=0) > DERIVED:
                continue  # a lag or a rolling mean of another column, which tells the same sooner
            lag = int(lags[line])
            gap = _steady_gap(series, lag, residuals, forward[line])
            partners = series.shown(series.time_on(gap) if gap else series.rows_on(lag))
            mirrors = [series.time_on(-gap) if gap else series.rows_on(-lag)]
            mirrors += map(series.rows_on, {-int(past_lags[line])} - {-lag})
            values = signals[own.sources == column]
            yield Suspect(
                LATER_ROW,
                float(shares[line]),
                series.rows,
                neutral=np.vstack([values, partners != NO_ROW]),
                fair=np.vstack([_read(values, rows, series.rows_on(1)) for rows in mirrors]),
                unfair=_read(values, partners, previous),
                pairs=series.pairs(partners),
                entity=series.entities.columns,
                column=column,
                lag=lag,
                gap=gap,
            )


def appears_again(series: Series, own: OwnRow) -> Iterator[Suspect]:
    """Compare whether, how often and how soon an entity comes again with how it came before."""
    if not series.entities.columns:
        return
    following = series.shown(series.rows_on(1))
    unfair = _visits(series, following, series.after)
    fair = _visits(series, series.shown(series.rows_on(-1)), series.before)
    residuals = own.residuals[:, series.rows]
    share = best_share(residuals, unfair)
    if _stands_out(share, best_share(residuals, fair), len(series.rows)):
        pairs = series.pairs(following)
        entity = series.entities.columns
        yield Suspect(APPEARS_AGAIN, share, series.rows, fair[:0], fair, unfair, pairs, entity)


def position(sample: AuditSample, own: OwnRow) -> Iterator[Suspect]:
    """Look at a row's place among those of its time, or without a time among those of its batch.

    That is its place as it is shown, and by a column such as a row number if there is one.
    """
    runs = sample.batch if sample.time is None else sample.time
    starts = np.append(True, np.diff(runs) != 0)
    before, after = places_in_runs(starts)
    places = np.array([(before + 0.5) / (before + after + 1), before == 0, after == 0], np.float32)
    trend = places[:0] if sample.time is not None else _trend(own.residuals, starts)
    residuals = own.residuals - trend if len(trend) else own.residuals
    ways: dict[int | None, np.ndarray] = {None: places}
    line = Series.of(sample, Entities((), np.zeros(len(runs), int))).counter(own.signals)
    if line is not None:
        ranks = np.argsort(np.lexsort([own.signals[line], runs]))
        ways[int(own.sources[line])] = places[:, ranks]
    for column, unfair in ways.items():
        if _stands_out(share := best_share(residuals, unfair), 0, len(runs)):
            rows = np.arange(0, len(runs), 1 + len(runs) // FIT_ROWS)
            neutral = np.vstack([trend, before + after])[:, rows]
            no_pairs = np.empty((2, 0), int)
            yield Suspect(
                POSITION, share, rows, neutral, neutral[:0], unfair[:, rows], no_pairs, (), column
            )


def _stands_out(later: np.ndarray | float, earlier: np.ndarray | float, count: int) -> np.ndarray:
    is_real = np.greater(later, max(LEAST_SHARE, LEAST_ERRORS**2 / count))
    return is_real & np.greater(later, np.minimum(BETTER * earlier, OVERWHELMING / 2))


def _steady_gap(series: Series, lag: int, residuals: np.ndarray, signal: np.ndarray) -> float:
    """Return the gap in time that explains more than the lag in rows, as where rows are missing."""
    partners = series.rows_on(lag)
    rows = np.flatnonzero(partners != NO_ROW)
    products = residuals[:, rows] * signal[partners[rows]]
    products = products[np.abs(products.sum(axis=1)).argmax()]
    codes, gaps = pd.factorize(series.time[partners[rows]] - series.time[rows])
    counts = np.bincount(codes)
    strengths = np.bincount(codes, products) ** 2 / counts * (counts > 0.02 * len(rows))
    is_steadier = strengths.max() > 1.1 * products.sum() ** 2 / len(rows)
    return float(gaps[strengths.argmax()]) if is_steadier else 0.0


def _read(values: np.ndarray, partners: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Return how each partner's values differ from its neighbour's, and from the row's own.

    The values themselves follow from those, unless many rows have no partner. Giving them always
    would leave a linear model free to go wrong on the few rows that have none.
    """
    steps = np.where(neighbours == NO_ROW, np.nan, values - values[:, neighbours])
    lines = [steps[:, partners], values[:, partners] - values]
    if np.mean(partners == NO_ROW) > OFTEN:
        lines.append(values[:, partners])
    return np.where(partners == NO_ROW, np.nan, np.vstack(lines))


def _visits(series: Series, partners: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Return whether there is another visit, how many, and how near the next is, as a rank."""
    waits = np.where(partners == NO_ROW, np.inf, np.abs(series.time[partners] - series.time))
    return np.array([count > 0, np.log1p(count), pd.Series(waits).rank(pct=True)], np.float32)


def _trend(residuals: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Join the means of the runs by straight lines, and carry those on to both ends."""
    run = np.cumsum(starts) - 1
    sizes = np.bincount(run)
    centres = np.cumsum(sizes) - sizes / 2
    places = [-centres[0], *centres, len(run) + sizes[-1] / 2]
    means = (np.bincount(run, line) / sizes for line in residuals)
    padded = (np.pad(line, 1, "reflect", reflect_type="odd") for line in means)
    return np.array([np.interp(np.arange(len(run)), places, line) for line in padded], np.float32)
