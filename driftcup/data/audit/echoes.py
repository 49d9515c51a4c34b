"""Finding columns that are computed from earlier labels, such as a rolling or an expanding mean.

Such a column may say little about a label by itself. But together with the labels before it, which
a model can work out one after another, it gives the label exactly.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .correlations import at_each_lag, surprises, unit
from .own_row import OwnRow, folds, ridge, standardised
from .series import NO_ROW, Series
from .suspects import LATER_ROW, LEAST_ERRORS, LEAST_SHOWN, Suspect

LEAST_CORRELATION = 0.1
EXACT = 0.7  # the share of the error that an echo removes, where the labels before are known
LEAST_ROWS = 100
MOST_COLUMNS = 3
MOST_LAGS = 3


def echoes(series: Series, own: OwnRow) -> Iterator[Suspect]:
    """Look for columns in which each surprise in the label comes back later."""
    if not series.after.any():
        return
    series = series.unshuffled(own.signals)
    count = len(series.rows)
    follows = series.rows_on(-1) != NO_ROW
    signals = own.signals[:, series.rows]
    (surprise,) = surprises(own.targets[:1, series.rows], follows)
    # Whether a column rises or falls shows an echo even where its steps differ widely in size.
    directions = np.sign(np.diff(signals, axis=1, prepend=signals[:, :1])) * follows
    forms = (surprises(signals, follows), unit(directions))
    found = np.max([np.abs(at_each_lag(surprise, form, count // 2)) for form in forms], axis=0)
    visible = found[:, : series.after.max()] * ~own.is_clock[:, None]
    least = max(LEAST_CORRELATION, LEAST_ERRORS / np.sqrt(count))
    for line in np.argsort(-visible.max(axis=1), kind="stable")[:MOST_COLUMNS]:
        peaks = np.argsort(-found[line], kind="stable")[:MOST_LAGS] + 1
        lags = np.flatnonzero(visible[line] > max(least, visible[line].max() / 2))[:MOST_LAGS] + 1
        tried = [_echo(series, own, int(line), int(lag), peaks) for lag in lags]
        if suspects := [suspect for suspect in tried if suspect]:
            yield max(suspects, key=lambda suspect: suspect.share)


def _echo(series: Series, own: OwnRow, line: int, lag: int, peaks: np.ndarray) -> Suspect | None:
    """Try one lag. A later peak is where a label leaves a rolling window again."""
    partners = series.shown(series.rows_on(lag))
    kept = np.flatnonzero(partners != NO_ROW)
    if len(kept) < max(LEAST_ROWS, LEAST_SHOWN * len(partners)):
        return None
    rows = series.rows[kept]
    target = own.targets[0, series.rows]
    values = own.signals[line, series.rows]
    earlier = [series.rows_on(back) for back in sorted({-1, -2, -3, *(lag - peaks[peaks > lag])})]
    labels = [np.where(before == NO_ROW, 0, target[before]) for before in earlier]
    expected = target - own.residuals[0, series.rows]
    neutral = np.array([values, expected, *labels])[:, kept]
    step = (values[partners] - values[partners - 1])[kept]
    seen, unseen = (counts[kept] for counts in series.places_in_entity())
    # The step of an expanding mean shrinks with the number of rows so far.
    unfair = np.array(
        [values[partners][kept], step, np.sign(step), step * seen, step * (seen + unseen)]
    )
    without, within = (
        _errors(lines, target[kept]) for lines in (neutral, np.vstack([neutral, unfair]))
    )
    halves = folds(len(kept))
    if any(within[half].sum() >= (1 - EXACT) * without[half].sum() for half in (halves, ~halves)):
        return None
    reach = len(kept) / len(partners)
    return Suspect(
        LATER_ROW,
        float(1 - within.sum() / without.sum()) * reach,
        rows,
        neutral,
        neutral[:0],
        unfair,
        series.pairs(partners),
        series.entities.columns,
        int(own.sources[line]),
        lag,
        reach=reach,
    )


def _errors(lines: np.ndarray, target: np.ndarray) -> np.ndarray:
    linear = np.vstack([standardised(lines), np.ones(len(target))])
    return (target - ridge(linear, target[None])[0] @ linear) ** 2
