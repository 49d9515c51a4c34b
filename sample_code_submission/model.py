"""AutoML under drift: Algorithm 1 of "Towards AutoML in the presence of Drift" (2018).

1. Search for models on the training data, and select an ensemble.
2. Predict the next batch. When its labels come, tell a drift detector which rows were correct.
3. If the detector raises an alarm, reset it and adapt the ensemble. Go back to 2.

``--set`` chooses the search, the detector and the strategy that adapts; the keys are listed in
`driftcup_learner/options.py`. What happens once labels have come is in `Learner.learn`, which
`DriftClassifier` and `DriftRegressor` use too.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from driftcup_learner.info import CompetitionInfo
from driftcup_learner.learner import Learner
from driftcup_learner.pending import ANSWER, Pending


class Model(Learner):
    """The learner behind a competition's ``fit``, ``predict`` and ``update``."""

    info: CompetitionInfo

    def __init__(self, info: CompetitionInfo) -> None:
        super().__init__(info)
        self.pending = Pending(info.memory_limit)
        self.newest = np.empty(0)  # the batch that was predicted last, as a matrix

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Step 1: search for models on the training data, and select an ensemble."""
        self.start(self.read(X), y)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Step 2: predict the next batch, and keep the predictions until its labels come."""
        self.learn_from_pending()
        self.newest = np.empty(0)  # frees the last batch before the next is read
        with self.plan.predicting():
            self.newest = self.read(X)
            predictions = self.strategy.predict(self.newest)
        kept = {**self.strategy.member_predictions(), ANSWER: predictions}
        self.pending.add_predictions(self.plan.batch, kept)
        return self.history.objective.answer(predictions)

    def update(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Step 2, continued: take labels, which may be those of any earlier rows."""
        y = self.history.objective.encode(y)
        is_whole_batch = self.info.label_delay is not None
        if self.info.label_delay == 0:  # X has just been predicted, and need not be read again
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
