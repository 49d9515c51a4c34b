"""What a row says about its own label, which is fair to use and so is taken out first."""

from __future__ import annotations

import numpy as np
import pandas as pd

from driftcup_ingestion import TEXT_KINDS

from ..tables.dates import DAY
from .sample import AuditSample

MOST_LEVELS = 4  # of a text column, or of the classes, that get an indicator
MOST_PREDICTORS = 100
FIT_ROWS = 20_000
BLOCKS = 40  # of time, which go to two folds in turn
SMOOTHING = 5
CLIP = 6  # standard deviations


class OwnRow:
    """A sample as numbers, and what a linear model of each row's own columns leaves of its label.

    Attributes
    ----------
    signals, sources
        A line of numbers for each thing that a column can tell, and the place of that column.
    is_clock
        Which of those lines is the time itself.
    predictors
        The lines that tell most about the label, with the time and the categories' mean labels.
    targets, residuals
        A line for the target, or for each of the commonest classes.
    """

    def __init__(self, sample: AuditSample) -> None:
        count = len(sample.y)
        self._fold = folds(count)
        self.targets = _targets(sample)
        lines = [_signals(values, kind) for values, kind in zip(sample.columns, sample.kinds)]
        self.signals = np.concatenate(lines)
        self.sources = np.repeat(np.arange(len(lines)), [*map(len, lines)])
        clocks = [
            sample.time is not None and np.array_equal(c, sample.time) for c in sample.columns
        ]
        self.is_clock = np.take(clocks, self.sources)
        texts = [c for c, kind in zip(sample.columns, sample.kinds) if kind in TEXT_KINDS]
        means = [self._mean_labels(codes) for codes in texts if codes.max() >= MOST_LEVELS]
        own = standardised(np.concatenate([self.signals, *means]))
        strongest = np.argsort(-np.abs(own @ self.targets.T).max(axis=1), kind="stable")
        self.predictors = np.concatenate([own[strongest[:MOST_PREDICTORS]], _time_lines(sample)])
        some = slice(None, None, 1 + count // FIT_ROWS)
        weights = ridge(self.predictors[:, some], self.targets[:, some])
        self.residuals = self.targets - weights @ self.predictors

    def _mean_labels(self, codes: np.ndarray) -> np.ndarray:
        """Return, for each row, the smoothed mean targets of its category in the other fold."""
        size = 2 * (codes.max() + 1)
        cells = 2 * codes + self._fold
        counts = np.bincount(cells, minlength=size) + SMOOTHING
        means = [np.bincount(cells, target, size) / counts for target in self.targets]
        return np.array([mean[cells ^ 1] for mean in means], np.float32)


def folds(count: int) -> np.ndarray:
    """Split rows in time order in two, for learning on one half and testing on the other."""
    return np.arange(count) * BLOCKS // count % 2 == 1


def standardised(lines: np.ndarray) -> np.ndarray:
    """Give each line a mean of 0 and a spread of about 1, and rein in outliers."""
    lines = lines - lines.mean(axis=1, keepdims=True)
    lines /= np.sqrt(np.einsum("ij,ij->i", lines, lines) / lines.shape[1])[:, None] + 1e-12
    return lines.clip(-CLIP, CLIP, out=lines).astype(np.float32, copy=False)


def ridge(predictors: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the weights of a linear model, a line for each target."""
    lines = predictors.astype(float)
    return np.linalg.solve(lines @ lines.T + np.eye(len(lines)), lines @ targets.T).T.astype("f4")


def _targets(sample: AuditSample) -> np.ndarray:
    if sample.is_regression:
        return standardised(sample.y.clip(*np.quantile(sample.y, [0.001, 0.999]))[None])
    indicators = _indicators(sample.y)
    return indicators - indicators.mean(axis=1, keepdims=True)


def _indicators(codes: np.ndarray) -> np.ndarray:
    counts = np.bincount(codes)
    wanted = 1 if np.count_nonzero(counts) <= 2 else min(MOST_LEVELS, np.count_nonzero(counts))
    return (np.argsort(-counts, kind="stable")[:wanted, None] == codes).astype(np.float32)


def _signals(values: np.ndarray, kind: str) -> np.ndarray:
    if kind in TEXT_KINDS:
        return _indicators(values)
    is_known = np.isfinite(values)
    if is_known.all():
        return (values.clip(-1e15, 1e15) - values[0].clip(-1e15, 1e15))[None].astype(np.float32)
    centre = pd.Series(values[is_known]).median()
    centred = np.where(is_known, values - centre, 0).clip(-1e15, 1e15)
    return np.array([centred, is_known], np.float32)


def _time_lines(sample: AuditSample) -> np.ndarray:
    """Return the time, the place in the day, week and year as points on circles, and a constant."""
    time = np.arange(len(sample.y), dtype=float) if sample.time is None else sample.time
    lines = [standardised(time[None])[0], np.ones(len(time), np.float32)]
    for days in (0.5, 1, 7, 365.25) if sample.has_dates else ():
        turns = time / (days * DAY)
        angle = (2 * np.pi * (turns - np.floor(turns))).astype(np.float32)
        lines += [np.sin(angle), np.cos(angle)]
    return np.array(lines)
