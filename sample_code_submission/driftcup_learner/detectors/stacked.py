"""FHDDM on windows of several sizes, with a δ that allows for how often it looks."""

from __future__ import annotations

import math

import numpy as np

from .fhddm import FHDDM

WINDOWS = (25, 100, 400, 1600)
LOOKS = 2  # overlapping windows count as so many chances, per window's length
KEPT_BITS = 30_000  # that show how long the stream's runs are
LEAST_BLOCKS = 8  # of one size, to measure how much they differ
FEW_RUNS = 30
DRIFTS = 2  # the largest steps between blocks, which are left out as a drift may have made them


class StackedFHDDM:
    """FHDDM's test on several windows, so that a steep fall shows soon and a slight one at all.

    With a fixed δ, luck lifts the best window as the stream grows, and sinks some window of every
    large batch. So each margin here is the sum of two of Hoeffding's bounds: for the best of all
    windows since the reset, and for the worst of this batch's.

    Those bounds hold for independent bits, and real errors come in runs. So a window counts as only
    so many bits as would make neighbouring windows differ as much as the stream's own do.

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
        self._bits = np.empty(0, dtype=bool)
        self.reset()

    def reset(self) -> None:
        """Forget how well the predictions have done. How long their runs are stays known."""
        self._windows = [FHDDM(window) for window in WINDOWS]
        self._seen = 0

    def first_alarm(self, correct: np.ndarray) -> int | None:
        """Read a batch's bits and return the index of the first alarm among them, if any."""
        self._seen += len(correct)
        self._bits = np.concatenate([self._bits, np.asarray(correct, bool)])[-KEPT_BITS:]
        alarms = []
        run = excess = 1.0
        for detector in self._windows:
            size = detector.window
            measured = _dependence(self._bits, min(size, len(self._bits) // LEAST_BLOCKS))
            run, excess = np.maximum((run, excess), measured)
            # A window of a few runs can be all wrong by luck, however rare errors are.
            independent = size / (run if size < FEW_RUNS * run else excess)
            luckiest = math.log(2 + LOOKS * self._seen / size)
            unluckiest = math.log((1 + LOOKS * len(correct) / size) * len(WINDOWS) / self.rate)
            detector.epsilon = (luckiest**0.5 + unluckiest**0.5) / math.sqrt(2 * independent)
            alarms.append(detector.first_alarm(correct))
        first = min((index for index in alarms if index is not None), default=None)
        if first is not None:  # a drift's errors are no run of the usual kind
            self._bits = self._bits[: -(len(correct) - first + WINDOWS[1])]
        return first

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"_bits": np.empty(0, dtype=bool), **state})  # earlier releases kept none


def _dependence(bits: np.ndarray, size: int) -> tuple[float, float]:
    """Tell how many times more blocks of this size vary than those of independent bits.

    The first figure is against bits with the same accuracy, and the second against the coin tosses
    that Hoeffding's bound allows for.
    """
    if size < 2:
        return 1.0, 1.0
    means = bits[len(bits) % size :].reshape(-1, size).mean(axis=1)
    steps = np.sort(np.diff(means) ** 2)[:-DRIFTS]
    variance = steps.mean() / 2 * (1 + 10 / len(steps))  # for what is left out, and for luck
    of_one_bit = np.mean(means * (1 - means)) + variance
    return size * variance / max(of_one_bit, 1e-12), 4 * size * variance
