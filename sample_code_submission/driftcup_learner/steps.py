"""Answering a batch that comes in steps: fit at the first, and only predict in the others."""

from __future__ import annotations

import time

import numpy as np
import pandas as pd

from .history import History
from .pending import ANSWER, Predictions
from .roster import Roster
from .step_plan import StepPlan, work_of
from .strategy import Strategy

TYPICAL_ONE_IN = 3  # the newest part of the training data, which stands in for the first batch
CUT_ROWS = 1000  # of those, the rows that are predicted to place F1's first cut


class Steps:
    """Answers steps with the members that there is time for, and joins them into a batch again.

    Whatever a strategy would learn from the batch to be predicted, it learns from the one before.

    Attributes
    ----------
    is_open
        Whether a batch has begun, and `finish` has not been called for it.
    """

    _strategy: Strategy  # that of the open batch

    def __init__(self, history: History, plan: StepPlan) -> None:
        self.is_open = False
        self._history = history
        self._plan = plan
        self._roster = Roster()
        self._least = plan.least_cost
        self._prior = np.empty(0)
        self._cut: float | None = None
        self._has_warned = False
        self._typical = np.empty(0)  # the last batch's rows
        self._matrices: list[np.ndarray] = []  # of the steps that members have answered
        self._answers: list[np.ndarray] = []  # of all steps
        self._is_read: list[bool] = []

    def begin(self, strategy: Strategy) -> None:
        """Fit the members for a new batch."""
        self._strategy = strategy
        history = self._history
        plan = self._plan
        plan.batch_size = plan.batch_size or history.seen
        if not len(self._typical):
            n_typical = max(1, len(history.latest) // TYPICAL_ONE_IN)
            self._typical = history.latest.X[-n_typical:]
        with plan.predicting():
            self._roster = strategy.prepare(self._typical, plan.batch_size)
        if history.objective.has_cut and self._cut is None and self._roster.voters:
            some = self._typical[-CUT_ROWS:]
            predictions, _ = self._roster.predict(some, work_of(len(some)), time.monotonic())
            self._cut = history.objective.cut(predictions)
        self._prior = history.prior(1)
        self._has_warned = not self._roster.voters  # the strategy has said why
        self.is_open = True
        plan.open_batch()

    def answer(self, X: pd.DataFrame) -> np.ndarray:
        """Return what to hand in for a step."""
        seconds = self._plan.for_step(len(X))
        is_affordable = seconds > self._least.seconds * work_of(len(X))
        is_read = bool(self._roster.voters) and (is_affordable or self._plan.is_guessing())
        predictions = self._ask_members(X, seconds) if is_read else self._fall_back(len(X))
        self._is_read.append(is_read)
        self._answers.append(predictions)
        self._plan.answered()
        return self._history.objective.answer(predictions, self._cut)

    def finish(self) -> Predictions:
        """Close the batch. Return the answers for all its rows, and each member's predictions."""
        objective = self._history.objective
        if self._matrices:
            self._plan.full_cost = self._least.seconds + self._roster.full_cost()
        self._plan.close_batch()
        answers = np.concatenate(self._answers)
        is_read = np.repeat(self._is_read, [len(step) for step in self._answers])
        self._typical = np.concatenate(self._matrices) if self._matrices else np.empty(0)
        self._matrices = []
        kept = {}
        if is_read.any():
            of_members = self._roster.member_predictions(self._typical, self._plan.for_batch())
            for name, values in of_members.items():
                kept[name] = answers.astype(values.dtype)  # an unread row favours no member
                kept[name][is_read] = values
            self._cut = objective.cut(answers[is_read]) if objective.has_cut else None
        self._roster = Roster()  # frees the members before the next are fitted
        self._answers = []
        self._is_read = []
        self.is_open = False
        return {**kept, ANSWER: answers}

    def _ask_members(self, X: pd.DataFrame, seconds: float) -> np.ndarray:
        started = time.monotonic()
        work = work_of(len(X))
        matrix = self._history.layout.matrix(X)
        self._matrices.append(matrix)
        predictions, member_seconds = self._roster.predict(matrix, work, started + seconds)
        shared_seconds = time.monotonic() - started - member_seconds
        if cheapest := self._roster.least_cost():
            self._least.record(shared_seconds / work + cheapest)
        return predictions

    def _fall_back(self, n_rows: int) -> np.ndarray:
        """Return the prior, without so much as reading the rows."""
        self._least.fade()
        if not self._has_warned:
            self._has_warned = True
            self._strategy.warn_of_prior("time is short", "some steps of this batch get")
        return self._prior.repeat(n_rows, axis=0)
