"""The alarm by which a policy retrains: FHDDM, on the labels as they arrive."""

from __future__ import annotations

import numpy as np

from driftcup_learner import FHDDM

WINDOW = (100, 1000)  # rows: half a batch, within these limits
USUAL = 0.75  # the share of a new regressor's errors that count as correct


class Alarm:
    """Watches one fitted model, on batches of about so many `rows`."""

    def __init__(self, rows: int, is_regression: bool) -> None:
        self.has_rung = False
        self._detector = FHDDM(int(np.clip(rows // 2, *WINDOW)))
        self._tolerance: float | None = None if is_regression else 0.0
        self._answers: dict[int, np.ndarray] = {}

    def predicted(self, batch: int, answers: np.ndarray) -> None:
        """Note the classes or the numbers that the model gave for a batch."""
        self._answers[batch] = answers

    def revealed(self, batch: int, positions: np.ndarray, y: np.ndarray) -> None:
        """Take the labels of some of a batch's rows. Those of an earlier model's are ignored."""
        if batch not in self._answers or not len(y):
            return
        errors = np.abs(self._answers[batch][positions] - y)
        if self._tolerance is None:
            self._tolerance = float(np.quantile(errors, USUAL))
        self.has_rung |= self._detector.first_alarm(errors <= self._tolerance) is not None
