"""AutoML under drift: Algorithm 1 of "Towards AutoML in the presence of Drift" (2018).

1. Search for models on the training data, and select an ensemble.
2. Predict the next batch. When its labels come, tell a drift detector which rows were correct.
3. If the detector raises an alarm, reset it and adapt the ensemble. Go back to 2.

If ``info.stepped``, a batch comes in several calls of ``predict``. The ensemble is then fitted at
the first call, and only predicts in the others. Labels still come by batch.

``--set`` chooses the search, the detector and the strategy that adapts; the keys are listed in
`driftcup_learner/options.py`. What happens once labels have come is in `Learner.learn`, which
`DriftClassifier` and `DriftRegressor` use too.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from driftcup_learner.info import CompetitionInfo, is_stepped
from driftcup_learner.learner import Learner
from driftcup_learner.pending import ANSWER, Pending
from driftcup_learner.step_plan import StepPlan
from driftcup_learner.steps import Steps


class Model(Learner):
    """The learner behind a competition's ``fit``, ``predict`` and ``update``.

    ``plan.batch`` is the newest batch that has been predicted. ``info.batch`` is the batch of the
    current call's rows, which in ``update`` is an older one if labels come late.
    """

    info: CompetitionInfo

    def __init__(self, info: CompetitionInfo) -> None:
        plan = StepPlan(info) if is_stepped(info) else None
        super().__init__(info, plan)
        self.steps = Steps(self.history, plan) if plan else None
        self.pending = Pending(info.memory_limit)
        self.newest = np.empty(0)  # the batch that was predicted last, as a matrix

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Step 1: search for models on the training data, and select an ensemble."""
        self.start(self.read_first(self.history.layout.columns(X)), y)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Step 2: predict the next batch, and keep the predictions until its labels come."""
        if self.steps:
            return self.predict_in_steps(self.steps, X)
        self.learn_from_pending()
        self.newest = np.empty(0)  # frees the last batch before the next is read
        with self.plan.predicting():
            self.newest = self.read(X)
            predictions = self.strategy.predict(self.newest)
        kept = {**self.strategy.member_predictions(), ANSWER: predictions}
        self.pending.add_predictions(self.plan.batch, kept)
        return self.history.objective.answer(predictions)

    def predict_in_steps(self, steps: Steps, X: pd.DataFrame) -> np.ndarray:
        """Step 2 for a batch that comes a few rows at a time."""
        is_new_batch = self.info.batch > self.plan.batch
        if is_new_batch:
            self.finish_steps()
            self.learn_from_pending()
            steps.begin(self.strategy)
        return steps.answer(X)

    def finish_steps(self) -> None:
        """Keep a batch's predictions once labels, or the next batch, show that it is over."""
        if self.steps and self.steps.is_open:
            self.pending.add_predictions(self.plan.batch, self.steps.finish())

    def update(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Step 2, continued: take labels, which may be those of any earlier rows."""
        self.finish_steps()
        y = self.history.objective.encode(y)
        # A delay is a number of batches. None means that each row's label has its own time.
        is_whole_batch = self.info.label_delay is not None
        if self.info.label_delay == 0 and not self.steps:  # X has just been read, in one piece
            batch = self.plan.batch
            matrix = self.newest
            positions = np.arange(len(y))
        else:
            batch = self.info.batch
            matrix = self.history.layout.matrix(X)
            positions = X.index.to_numpy()
        self.pending.add_labels(batch, positions, matrix, y, is_whole_batch)
        if is_whole_batch:  # otherwise more labels may come before the next batch
            self.learn_from_pending()

    def learn_from_pending(self) -> None:
        """Step 3: show the new labels to the detector, and adapt on an alarm."""
        for labels in self.pending.take():
            self.learn(labels)
