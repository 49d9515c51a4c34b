"""Any of river's drift detectors, as one of ours."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np


class Borrowed:
    """Feeds a detector that has ``update(value)`` and ``drift_detected``, a row at a time.

    Some expect 1 for an error, and some 1 for a correct row. A simulated fall in accuracy shows
    which this one does.
    """

    def __init__(self, detector: Any) -> None:
        self._fresh = detector
        self._gets_errors = True
        simulated = np.random.default_rng(0).random(3000) < np.repeat([0.9, 0.1], 1500)
        self.reset()
        self.first_alarm(simulated[:1500])
        self._gets_errors = self.first_alarm(simulated[1500:1800]) is not None
        self.reset()

    def reset(self) -> None:
        """Forget every bit read so far."""
        self._detector = copy.deepcopy(self._fresh)

    def first_alarm(self, correct: np.ndarray) -> int | None:
        """Read the next bits and return the index of the first alarm among them, if any."""
        first = None
        for index, bit in enumerate((np.asarray(correct, bool) ^ self._gets_errors).tolist()):
            self._detector.update(int(bit))
            if first is None and self._detector.drift_detected:
                first = index
        return first
