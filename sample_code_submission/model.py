"""AutoML under drift: Algorithm 1 of "Towards AutoML in the presence of Drift" (2018).

A search yields a pool of models, a detector watches their ensemble, and a strategy says what to do
on an alarm. Choose each with ``--set``; `driftcup_learner/options.py` lists the keys.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from driftcup_learner.history import History
from driftcup_learner.options import assemble
from driftcup_learner.plan import Plan


class Model:
    """The drift-aware model."""

    def __init__(self, info: Any) -> None:
        self.info = info
        self.plan = Plan(info)
        self.history = History(info)
        self.detector, self.strategy = assemble(info, self.history, self.plan)

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Step 1: search for models on the training data, and select an ensemble."""
        self.history.add(self.read(X), y)
        self.strategy.start()

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Step 2: predict the next batch."""
        with self.plan.predicting():
            self.batch = self.read(X)
            self.probabilities = self.strategy.predict(self.batch)
        return self.probabilities

    def update(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Step 3: tell the detector which predictions were correct, and adapt on an alarm."""
        self.history.add(self.batch, y)
        row = self.detector.first_alarm(self.strategy.correct(self.probabilities, y))
        if row is None:
            self.strategy.carry_on()
        else:
            self.info.report("alarm", f"batch {self.plan.batch}, row {row}", row=row)
            self.strategy.adapt()
            self.detector.reset()

    def read(self, X: pd.DataFrame) -> np.ndarray:
        """Turn a frame into numbers, and let the plan know what that costs."""
        with self.plan.reading():
            return self.history.layout.matrix(X)
