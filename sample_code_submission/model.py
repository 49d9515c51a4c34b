"""AutoML under drift: Algorithm 1 of "Towards AutoML in the presence of Drift" (2018).

A search yields a pool of models, a detector watches their ensemble, and a strategy says what to do
on an alarm. Choose each with ``--set``; `driftcup_learner/options.py` lists the keys.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from driftcup_learner.learner import Learner
from driftcup_learner.pending import FINAL, Waiting


class Model(Learner):
    """The learner of `DriftClassifier` and `DriftRegressor`, on a competition's clock."""

    def __init__(self, info: Any) -> None:
        super().__init__(info)
        self.waiting = Waiting(info.memory_limit)

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Step 1: search for models on the training data, and select an ensemble."""
        self.history.add(self.read(X), self.history.task.encode(y))
        self.strategy.start()

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Step 2: predict the next batch."""
        self.learn()
        self.batch = np.empty(0)  # which frees the last one
        with self.plan.predicting():
            self.batch = self.read(X)
            self.probabilities = self.strategy.predict(self.batch)
        self.waiting.predicted(
            self.plan.batch, {**self.strategy.member_predictions(), FINAL: self.probabilities}
        )
        return self.history.task.answer(self.probabilities)

    def update(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Step 3: take labels, which may be those of any earlier rows."""
        if self.info.label_delay == 0:  # X is the batch just predicted, and need not be read again
            batch, matrix, positions = self.plan.batch, self.batch, np.arange(len(y))
        else:
            batch, matrix, positions = (
                self.info.batch,
                self.history.layout.matrix(X),
                X.index.to_numpy(),
            )
        whole = self.info.label_delay is not None
        self.waiting.labelled(batch, positions, matrix, self.history.task.encode(y), whole)
        if whole:  # otherwise more may come before the next batch
            self.learn()

    def learn(self) -> None:
        """Step 4: tell the detector which predictions were correct, and adapt on an alarm."""
        unjudged, judged = self.waiting.take()
        for part in filter(None, [unjudged, judged]):
            self.remember(part)
        if not judged:
            return
        index = self.watch(judged)
        if index is None:
            self.strategy.carry_on()
        else:
            row = int(judged.positions[index])
            self.info.report("alarm", f"batch {judged.rows.batch[index]}, row {row}", row=row)
            self.strategy.adapt()
