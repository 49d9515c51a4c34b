"""The loop that the sample submission and the estimators share: take labels, watch, adapt."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .history import History
from .info import Info
from .layout import Column, free_text
from .options import assemble
from .pending import ANSWER, NewLabels, Predictions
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

    def read_first(self, columns: Sequence[Column]) -> np.ndarray:
        """Turn the training data's columns into a matrix. They also show which are free text."""
        layout = self.history.layout
        if self.strategy.reads_words:
            layout.add_words(free_text(columns))
        with self.plan.reading():
            return layout.matrix(columns)

    def start(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> None:
        """Learn from the training data."""
        self.history.add(X, self.history.objective.encode(y), weights=weights)
        self.strategy.start()

    def learn(self, labels: NewLabels) -> None:
        """Take in labelled rows, and adapt if they raise an alarm."""
        rows = labels.rows
        self.history.add(rows.X, rows.y, rows.batch, rows.weights)
        if not labels.predictions:  # they were not kept, so there is nothing to watch
            return
        alarm = self.watch(labels.predictions[ANSWER], rows.y)
        if alarm is not None:
            position = int(labels.positions[alarm])
            self.info.report("alarm", f"batch {rows.batch[alarm]}, row {position}", row=position)
        self.respond(labels.predictions, alarm is not None)

    def watch(self, answer: np.ndarray, y: np.ndarray) -> int | None:
        """Tell the detector which predictions were correct. Return the row of its alarm, if any."""
        # A fall shows only from a height, so it first reads how the models did in their trial.
        expected = self.strategy.take_expected()
        if len(expected) and self.detector.first_alarm(expected) is not None:
            self.detector.reset()
        correct = self.strategy.correct(answer, y)
        watched = self.strategy.watched(y)
        alarm = self.detector.first_alarm(correct[watched]) if len(watched) else None
        if alarm is None:
            return None
        self.detector.reset()
        return int(watched[alarm])

    def respond(self, predictions: Predictions, is_alarmed: bool) -> None:
        """Let the strategy take in the history's latest rows, for which it made `predictions`."""
        self.strategy.recall({name: own for name, own in predictions.items() if name != ANSWER})
        if is_alarmed:
            self.strategy.adapt()
        else:
            self.strategy.carry_on()
