"""Algorithm 1 of the paper, on matrices: what the sample submission and the estimators share."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .history import History
from .options import assemble
from .pending import FINAL, Arrived
from .plan import Plan


class Learner:
    """A history of labelled rows, a strategy that predicts from it, and a detector on that."""

    def __init__(self, info: Any, plan: Plan | None = None) -> None:
        self.info, self.plan, self.history = info, plan or Plan(info), History(info)
        self.detector, self.strategy = assemble(info, self.history, self.plan)

    def read(self, X: pd.DataFrame) -> np.ndarray:
        """Turn a frame into numbers, and let the plan know what that costs."""
        with self.plan.reading():
            return self.history.layout.matrix(X)

    def remember(self, arrived: Arrived) -> None:
        """Add labelled rows to the history."""
        self.history.add(arrived.rows.X, arrived.rows.y, arrived.rows.batch)

    def watch(self, judged: Arrived) -> int | None:
        """Tell the detector which predictions were correct. Return the row of its alarm, if any."""
        predictions, y = dict(judged.predictions), judged.rows.y
        correct, watched = (
            self.strategy.correct(predictions.pop(FINAL), y),
            self.strategy.watched(y),
        )
        self.strategy.recall(predictions)
        index = self.detector.first_alarm(correct[watched])
        if index is None:
            return None
        self.detector.reset()
        return int(watched[index])
