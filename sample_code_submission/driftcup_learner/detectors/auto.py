"""A detector that takes its window and its threshold from the stream itself."""

from __future__ import annotations

import numpy as np
from scipy.stats import norm

WINDOWS = (12, 25, 50, 100, 200, 400, 800, 1600, 3200, 6400)
KEPT_BITS = 50_000
LEAST_BLOCKS = 8
LOOKS = 20  # overlapping windows are about as many independent chances, per window's length


class Auto:
    """Compares the newest windows of every size with all that came before them.

    A fixed detector assumes that errors are independent, and real ones come in runs. This one
    measures, for each size, how much the stream's own neighbouring windows differ, and raises an
    alarm only on a fall that is far beyond that. How far depends on the batch's size.

    Parameters
    ----------
    rate
        The share of batches without drift that may get an alarm.

    Attributes
    ----------
    window
        The size that raised the last alarm.
    """

    def __init__(self, rate: float = 0.05) -> None:
        self.rate = rate
        self.window = 0
        self.reset()

    def reset(self) -> None:
        """Forget every bit read so far."""
        self._bits = np.empty(0, dtype=bool)

    def first_alarm(self, correct: np.ndarray) -> int | None:
        """Read a batch's bits and return the index of the first alarm among them, if any."""
        old = len(self._bits)
        bits = np.concatenate([self._bits, np.asarray(correct, bool)])
        self._bits = bits[-KEPT_BITS:]
        sums = np.concatenate([[0], np.cumsum(bits)])
        spread = 1.0
        sizes = [size for size in WINDOWS if 2 * size <= len(bits)]
        alarms = {}
        for size in sizes:
            if len(bits) >= LEAST_BLOCKS * size:  # otherwise the last size's measure has to do
                spread = max(spread, _spread(sums, size))
            ends = np.arange(max(old + 1, 2 * size), len(bits) + 1)
            before = ends - size
            fall = _angle(sums[before], before) - _angle(sums[ends] - sums[before], size)
            chances = len(sizes) * (1 + LOOKS * len(correct) / size)
            limit = norm.isf(self.rate / chances) * np.sqrt(spread * (1 / size + 1 / before))
            if (fall > limit).any():
                alarms[size] = int(ends[(fall > limit).argmax()]) - old - 1
        self.window = min(alarms, key=alarms.__getitem__, default=self.window)
        return min(alarms.values(), default=None)


def _angle(right: np.ndarray, count: np.ndarray | int) -> np.ndarray:
    """Put a share on the scale where its variance is 1 / count, whatever it is (Anscombe)."""
    return 2 * np.arcsin(np.sqrt((right + 0.375) / (count + 0.75)))


def _spread(sums: np.ndarray, size: int) -> float:
    """Return how many times more neighbouring windows differ than independent bits would let them.

    The two largest steps are left out, since a drift may have made them.
    """
    steps = np.sort(np.diff(_angle(np.diff(sums[::size]), size)) ** 2)
    return float(steps[:-2].mean() * size / 2 * (1 + 8 / len(steps)))
