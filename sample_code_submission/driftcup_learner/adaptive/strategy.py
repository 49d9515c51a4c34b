"""Our strategy: learn from every batch, and on an alarm decide what to forget."""

from __future__ import annotations

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..history import History, Rows
from ..losses import misranked, rarer_class
from ..plan import Plan
from ..search import Search
from ..strategy import Strategy
from .concepts import LEAST_ROWS, Concepts, locate_change
from .experiments import Experiments
from .features import Constructed
from .fitting import threads_for
from .learners import WITHOUT_LIGHTGBM
from .pool import Pool
from .weights import Predictions

PIPELINES = 2
SEARCH_SHARE, MOST_SEARCH_SHARE = 0.04, 0.18  # of the time left
MOST_FIRST_SHARE = 0.6  # the budget was enough for a search, so a slow start must not cancel it
EARNED = 0.3  # the pipelines' weight from which another search is worth its time


class Adaptive(Strategy):
    """Before each batch, fits a pool of members on the current concept's rows and blends them.

    The members are the search's best pipelines, and fast learners that forget at different rates.
    Their weights follow their predictions for the newest batches.
    """

    delta, stacks_windows, least_budget_to_search = 1e-3, True, 60.0

    def __init__(self, info: Any, history: History, plan: Plan, search: Search) -> None:
        super().__init__(info, history, plan, search)
        self.task = history.task
        self.predictions: Predictions = {}  # each member's, for the rows at hand
        self.members = Pool(info, history.layout, search)
        self.concepts = Concepts(history)
        self._losses = np.empty(0)  # of the rows predicted in the last two batches
        self._credit: dict[str, float] = {}  # what each family of constructed features has gained
        self._untried = 0  # the newest rows, if no member has been judged on their concept
        self._searched_at = 0
        self._postponed = False  # whether an inquiry is owed
        if WITHOUT_LIGHTGBM:
            info.report("no-lightgbm", WITHOUT_LIGHTGBM)

    def start(self) -> None:
        """Search for pipelines on the training data."""
        self._untried = len(self.history.rows)
        is_planned = self.info.time_budget >= self.least_budget_to_search
        most = MOST_FIRST_SHARE if is_planned else MOST_SEARCH_SHARE
        spare, seconds = self.plan.for_all(), self._search_seconds()
        if seconds > most * spare:
            reason = f"a search takes {seconds:.1f} s, and only {spare:.1f} s are to spare"
            self.info.report("no-search", reason)
        else:
            self._search_on(self.history.rows)

    def _search_seconds(self) -> float:
        return max(SEARCH_SHARE * self.plan.for_all(), 1.3 * self.search.least_seconds)

    def _search_on(self, rows: Rows) -> None:
        """Let a short search add its best pipelines."""
        seconds, members = self._search_seconds(), self.members
        held_out = min(self.history.rows_to_hold_out(), len(rows) // 2)
        if not held_out:
            self.info.report("warning", "there are too few rows to judge a search on")
            return
        found = self.search.find(rows[:-held_out], rows[-held_out:], seconds, warm=True)
        kept = sorted(members.pipelines.values(), key=lambda member: -members.weights[member.name])
        members.pipelines = {member.name: member for member in kept[:1] + found[:PIPELINES]}
        if not found and not kept:
            self.info.report("warning", "the search found no model; only the fast members serve")

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Fit the members, now that the batch's categories can be counted too, and blend them."""
        self.predictions = {}
        if self.plan.is_exhausted():
            return self.fall_back(X, "no time left for any model")
        rows, members = self.concepts.rows(), self.members
        members.dismiss_idle_pipelines()
        earned = sum(members.weights[name] for name in members.pipelines)
        if earned > EARNED and self.plan.batch > self._searched_at + 2:
            self._searched_at = self.plan.batch
            if self._search_seconds() <= MOST_SEARCH_SHARE * self.plan.for_all():
                self._search_on(rows)
        with self._threads():
            if self.plan.for_batch() > 1:
                members.constructed = self.construct(rows)
                if self._untried >= LEAST_ROWS:
                    self._rehearse(rows, len(X))
            self.predictions = members.predict(rows, X, len(X), 0.8 * self.plan.for_batch())
        self._untried = 0
        self.info.report("ensemble", str(self.members.weights))
        return self.blend(self.predictions)

    def blend(self, predictions: Predictions) -> np.ndarray:
        """Return the weighted mean of the members' predictions."""
        probabilities = self.members.weights.blend(predictions)
        if self.info.metric == "bac_metric":  # every class counts the same, however rare
            rows = self.concepts.rows()
            so_far = (np.bincount(rows.y, minlength=self.task.width) + 1) / len(rows)
            probabilities /= np.maximum(so_far, probabilities.mean(axis=0))
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def member_predictions(self) -> Predictions:
        """Return each member's prediction, on which the labels will vote."""
        return self.predictions

    def recall(self, predictions: Predictions) -> None:
        """Take back the members' predictions for the rows whose labels have just come."""
        self.predictions = predictions

    def construct(self, rows: Rows) -> Constructed:
        """Return the constructed features that would have helped on the newest batch."""
        held_out = max(1, min(len(self.history.latest), len(rows) // 2))
        return self._experiments().choose_constructed(
            rows[:-held_out], rows[-held_out:], self._credit
        )

    def correct(self, probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Under AUC, a row is correct if it is ranked rightly against one of the other class.

        With rare positives, right-or-wrong bits stay near 1 even when the ranking is lost.
        """
        losses, correct = (
            self.task.squared_losses(y, probabilities),
            super().correct(probabilities, y),
        )
        if self.task.is_ranking(y):
            # Each row takes the verdict on the last row of the rarer class, which has the news.
            last_rare = np.maximum(np.cumsum(y == rarer_class(y)) - 1, 0)
            losses = misranked(y, probabilities)[last_rare]
            correct = np.random.default_rng(self.plan.batch).random(len(y)) >= losses
        self._losses = np.concatenate([self._losses[-max(len(y), 200) :], losses])
        return correct

    def watched(self, y: np.ndarray) -> np.ndarray:
        """Under AUC, only the rarer class's rows: the others would repeat their verdicts."""
        return (
            np.flatnonzero(y == rarer_class(y)) if self.task.is_ranking(y) else super().watched(y)
        )

    def carry_on(self) -> None:
        """No alarm: judge the members on the new labels, unless an inquiry is still owed."""
        if self._postponed:
            self.adapt()
        elif self.predictions:
            self._vote(self.predictions, self.history.latest.y)

    def adapt(self) -> None:
        """An alarm: find where the loss rose, and test whether to drop the rows before."""
        self._postponed, verdict, n_new = False, "", 0
        if len(self._losses) > 1 and self.plan.for_batch() > 0.5:
            n_new = len(self._losses) - locate_change(self._losses)
            with self._threads():
                verdict = self.concepts.examine(n_new, self._experiments())
        if verdict:
            row = len(self.history.latest) - n_new
            message = f"{verdict}: learning from the last {n_new} rows, without those before"
            self.info.report("adapted", message, row=max(0, row))
            self.members.weights.fade(0.1)
            self._untried, self._losses = n_new, np.empty(0)
        else:
            print("the old rows still help, so they stay")
            self.carry_on()
            self._postponed = 0 < n_new < 5 * LEAST_ROWS  # too few to tell: look again next time

    def _rehearse(self, rows: Rows, batch_size: int) -> None:
        """Try the members on the newest third of a new concept's rows, for their first weights."""
        test = rows[-min(self._untried // 3, batch_size) :]
        seconds = 0.25 * self.plan.for_batch()
        trial = self.members.predict(rows[: -len(test)], test.X, batch_size, seconds)
        self._vote(trial, test.y, trust=0.5)
        # The detector has no level to fall from yet, so the next batch is held against this one.
        self.correct(self.members.weights.blend(trial), test.y)
        self._postponed = True

    def _vote(self, predictions: Predictions, y: np.ndarray, trust: float = 1) -> None:
        newest = {name: values[-len(y) :] for name, values in predictions.items()}
        self.members.weights.vote(newest, y, self.task, trust)

    def _threads(self) -> Any:
        return threadpool_limits(threads_for(self.history.rows.X, self.info.cores))

    def _experiments(self) -> Experiments:
        return Experiments(self.info, self.history.layout, 0.03 * self.plan.for_batch())
