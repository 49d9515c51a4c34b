"""The loop that the sample submission and the estimators share: take labels, watch, adapt."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .history import History
from .info import Info
from .options import assemble
from .pending import ANSWER, NewLabels
from .plan import Plan


class Learner:
    """A history of labelled rows, a strategy that predicts from it, and a drift detector."""

    def __init__(self, info: Info, plan: Plan | None = None) -> None:
        self.info = info
        self.plan = plan or Plan(info)
        self.history = History(info)
        self.detector, self.strategy = assemble(info, self.history, self.plan)

    def read(self, X: pd.DataFrame) -> np.ndarray:
        """Turn a frame into a matrix, and let the plan know how long that takes."""
        with self.plan.reading():
            return self.history.layout.matrix(X)

    def start(self, X: np.ndarray, y: np.ndarray) -> None:
        """Learn from the training data."""
        self.history.add(X, self.history.objective.encode(y))
        self.strategy.start()

    def learn(self, labels: NewLabels) -> int | None:
        """Take in labelled rows, and adapt if they raise an alarm. Return the alarm's row."""
        rows = labels.rows
        self.history.add(rows.X, rows.y, rows.batch)
        if not labels.predictions:  # they were not kept, so there is nothing to watch
            return None
        alarm = self.watch(labels)
        if alarm is None:
            self.strategy.carry_on()
        else:
            position = int(labels.positions[alarm])
            self.info.report("alarm", f"batch {rows.batch[alarm]}, row {position}", row=position)
            self.strategy.adapt()
        return alarm

    def watch(self, labels: NewLabels) -> int | None:
        """Tell the detector which predictions were correct. Return the row of its alarm, if any."""
        y = labels.rows.y
        of_members = dict(labels.predictions)
        answer = of_members.pop(ANSWER)
        correct = self.strategy.correct(answer, y)
        watched = self.strategy.watched(y)
        self.strategy.recall(of_members)
        alarm = self.detector.first_alarm(correct[watched])
        if alarm is None:
            return None
        self.detector.reset()
        return int(watched[alarm])
