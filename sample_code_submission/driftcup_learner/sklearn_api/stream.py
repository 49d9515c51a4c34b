"""The learner on a stream with no clock and no known end, which is what the estimators need."""

from __future__ import annotations

import contextlib
import io
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..adaptive.features import FEW_ROWS
from ..adaptive.strategy import Adaptive
from ..history import Rows
from ..learner import Learner
from ..pending import FINAL, Arrived, Predictions
from ..plan import Pace

# Labels are taken in, and the members fitted again, once they are this share of the history or
# this many. So a stream that comes row by row is not refitted for each.
ROUND_SHARE, ROUND_ROWS = 0.02, 1000


@dataclass(frozen=True)
class Terms:
    """What a competition's ``info`` would say."""

    feature_types: list[str]
    n_classes: int | None
    metric: str
    time_budget: float
    memory_limit: int
    cores: int
    seed: int
    params: dict[str, Any] = field(default_factory=dict)

    def report(self, kind: str, message: str = "", row: int | None = None) -> None:
        """Drop an event."""


class Follower:
    """Fits its members when it is first asked to predict after new labels, and keeps them.

    Labelled rows are judged by those kept members, which have not seen them. So no prediction has
    to wait for its label, and labels may come in any order and any grouping.

    Attributes
    ----------
    alarms
        For each alarm, how many labelled rows had come before it.
    """

    def __init__(self, terms: Terms, seconds: float) -> None:
        self.alarms: list[int] = []
        self._seconds, self._taken, self._rounds = seconds, 0, 0
        self._waiting: list[tuple[np.ndarray, np.ndarray]] = []
        self._assemble(terms)

    def _assemble(self, terms: Terms) -> None:
        self._pace, self._is_stale = Pace(terms, self._seconds), True
        with _quiet():
            self.learner = Learner(terms, self._pace)
        assert isinstance(self.learner.strategy, Adaptive)
        self._strategy = self.learner.strategy
        self._strategy.members.keeps = True

    def start(self, X: np.ndarray, y: np.ndarray) -> None:
        """Take the first rows, and search on them."""
        history, self._taken = self.learner.history, len(y)
        history.add(X, history.task.encode(y))
        with _quiet():
            self._strategy.start()

    def widen(self, n_classes: int) -> None:
        """Make room for new classes. The rows, the weights and the detector stay."""
        old, rows, weights = (
            self.learner,
            self._strategy.concepts.rows(),
            self._strategy.members.weights,
        )
        self._assemble(replace(old.info, n_classes=n_classes))
        self.learner.history.add(rows.X, rows.y, rows.batch)
        self.learner.detector, self._strategy.members.weights = old.detector, weights

    def take(self, X: np.ndarray, y: np.ndarray) -> None:
        """Take labelled rows, and learn from all that wait once they are enough for a round."""
        history = self.learner.history
        self._waiting.append((X, history.task.encode(y)))
        if sum(len(y) for _, y in self._waiting) < min(ROUND_SHARE * len(history.rows), ROUND_ROWS):
            return
        X, y = map(np.concatenate, zip(*self._waiting))
        self._waiting, self._rounds = [], self._rounds + 1
        self._pace.begin()
        with _quiet():
            if not self._strategy.members.fitted:
                self._fit(X)
            predictions = self._members(X)
            predictions[FINAL] = self._strategy.blend(predictions)
            arrived = Arrived(
                Rows(X, y, np.full(len(y), self._rounds)), np.arange(len(y)), predictions
            )
            self.learner.remember(arrived)
            index = self.learner.watch(arrived)
            if index is None:
                self._strategy.carry_on()
            else:
                self.alarms.append(self._taken + index)
                self._strategy.adapt()
        self._taken, self._is_stale = self._taken + len(y), True

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return each class's probability, or the standardised amount."""
        with _quiet():
            if self._is_stale:
                self._pace.begin()
                return self._strategy.blend(self._fit(X))
            return self._strategy.blend(self._members(X))

    def _fit(self, X: np.ndarray) -> Predictions:
        """Fit the members for rows like `X`, or if those are few, like the newest labelled."""
        like = X if len(X) >= FEW_ROWS else self.learner.history.latest.X[-1000:]
        with self._pace.predicting():
            self._strategy.predict(like)
        self._is_stale = False
        return dict(self._strategy.predictions) if like is X else self._members(X)

    def _members(self, X: np.ndarray) -> Predictions:
        return {name: member(X) for name, member in self._strategy.members.fitted.items()}


def _quiet() -> contextlib.AbstractContextManager[Any]:
    """Keep from the user's terminal what a submission would print into its log."""
    return contextlib.redirect_stdout(io.StringIO())
