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
from driftcup_learner.waiting import FINAL, Waiting


class Model:
    """The drift-aware model."""

    def __init__(self, info: Any) -> None:
        self.info = info
        self.plan = Plan(info)
        self.history = History(info)
        self.waiting = Waiting(info.memory_limit)
        self.detector, self.strategy = assemble(info, self.history, self.plan)
        self.delay = getattr(info, "label_delay", 0)  # None if each row has its own

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Step 1: search for models on the training data, and select an ensemble."""
        self.history.add(self.read(X), self.history.task.encode(y))
        self.strategy.start()

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Step 2: predict the next batch."""
        self.learn()
        with self.plan.predicting():
            self.batch = self.read(X)
            self.probabilities = self.strategy.predict(self.batch)
        self.waiting.predicted(
            self.plan.batch, {**self.strategy.member_predictions(), FINAL: self.probabilities}
        )
        return self.history.task.answer(self.probabilities)

    def update(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Step 3: take labels, which may be those of any earlier rows."""
        if self.delay == 0:  # X is the batch just predicted, and need not be read again
            batch, matrix, positions = self.plan.batch, self.batch, np.arange(len(y))
        else:
            batch, matrix, positions = (
                self.info.batch,
                self.history.layout.matrix(X),
                X.index.to_numpy(),
            )
        whole = self.delay is not None
        self.waiting.labelled(batch, positions, matrix, self.history.task.encode(y), whole)
        if whole:  # otherwise more may come before the next batch
            self.learn()

    def learn(self) -> None:
        """Step 4: tell the detector which predictions were correct, and adapt on an alarm."""
        unjudged, judged = self.waiting.take()
        for part in filter(None, [unjudged, judged]):
            self.history.add(part.rows.X, part.rows.y, part.rows.batch)
        if not judged:
            return
        handed_in = judged.predictions.pop(FINAL)
        self.strategy.recall(judged.predictions)
        index = self.detector.first_alarm(self.strategy.correct(handed_in, judged.rows.y))
        if index is None:
            self.strategy.carry_on()
        else:
            row = int(judged.positions[index])
            self.info.report("alarm", f"batch {judged.rows.batch[index]}, row {row}", row=row)
            self.strategy.adapt()
            self.detector.reset()

    def read(self, X: pd.DataFrame) -> np.ndarray:
        """Turn a frame into numbers, and let the plan know what that costs."""
        with self.plan.reading():
            return self.history.layout.matrix(X)
