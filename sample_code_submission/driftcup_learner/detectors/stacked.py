"""FHDDM on windows of several sizes, with a δ that allows for how often it looks."""

from __future__ import annotations

import math

import numpy as np

from .fhddm import FHDDM

WINDOWS = (25, 100, 400, 1600)
LOOKS = 2  # overlapping windows count as so many chances, per window's length


class StackedFHDDM:
    """FHDDM's test on several windows, so that a steep fall shows soon and a slight one at all.

    With a fixed δ, luck lifts the best window as the stream grows, and sinks some window of every
    large batch. So each margin here is the sum of two of Hoeffding's bounds: for the best of all
    windows since the reset, and for the worst of this batch's.

    Parameters
    ----------
    rate
        The share of batches without drift that may get an alarm.

    Examples
    --------
    >>> StackedFHDDM().first_alarm(np.arange(1000) < 500)
    517
    """

    def __init__(self, rate: float = 0.05) -> None:
        self.rate = rate
        self.reset()

    def reset(self) -> None:
        """Forget every bit read so far."""
        self._windows = [FHDDM(window) for window in WINDOWS]
        self._seen = 0

    def first_alarm(self, correct: np.ndarray) -> int | None:
        """Read a batch's bits and return the index of the first alarm among them, if any."""
        self._seen += len(correct)
        alarms = []
        for detector in self._windows:
            size = detector.window
            luckiest = math.log(2 + LOOKS * self._seen / size)
            unluckiest = math.log((1 + LOOKS * len(correct) / size) * len(WINDOWS) / self.rate)
            detector.epsilon = (luckiest**0.5 + unluckiest**0.5) / math.sqrt(2 * size)
            alarms.append(detector.first_alarm(correct))
        return min((index for index in alarms if index is not None), default=None)
