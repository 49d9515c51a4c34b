"""The Fast Hoeffding Drift Detection Method."""

from __future__ import annotations

import math

import numpy as np


class FHDDM:
    """The Fast Hoeffding Drift Detection Method (Pesaranghader and Viktor, 2016).

    It raises an alarm when the share of correct predictions in a sliding window falls more than
    ``sqrt(ln(1 / delta) / (2 * window))`` below its highest value since the last reset.

    Parameters
    ----------
    window : int, default=100
        The number of predictions in the window.
    delta : float, default=1e-6
        Hoeffding's bound on the chance that one window's mean strays that far by luck.

    Examples
    --------
    Each input says whether one prediction was correct. Here the first 500 are.

    >>> import numpy as np
    >>> FHDDM().first_alarm(np.arange(1000) < 500)
    526
    """

    def __init__(self, window: int = 100, delta: float = 1e-6) -> None:
        self.window = window
        self.epsilon = math.sqrt(math.log(1 / delta) / (2 * window))
        self.reset()

    def reset(self) -> None:
        """Forget every bit read so far."""
        self._recent = np.empty(0, dtype=bool)
        self._best = 0.0

    def trace(self, correct: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Read the next bits. Return, for each, the window's mean and its maximum so far.

        The mean is NaN until the window is full.
        """
        bits = np.concatenate([self._recent, np.asarray(correct, dtype=bool)])
        sums = np.concatenate([[0], np.cumsum(bits)])
        means = np.full(len(bits), np.nan)
        means[self.window - 1 :] = (sums[self.window :] - sums[: -self.window]) / self.window
        means = means[len(self._recent) :]
        best = np.fmax.accumulate(np.concatenate([[self._best], means]))
        self._recent = bits[-self.window :]
        self._best = best[-1]
        return means, best[1:]

    def first_alarm(self, correct: np.ndarray) -> int | None:
        """Read the next bits and return the index of the first alarm among them, if any."""
        means, best = self.trace(correct)
        alarms = np.flatnonzero(best - means > self.epsilon)
        return int(alarms[0]) if len(alarms) else None
