"""The learner on a stream with no time budget and no known end, as the estimators need it."""

from __future__ import annotations

import contextlib
import io
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..adaptive.strategy import Adaptive
from ..learner import Learner
from ..pending import ANSWER, NewLabels, Predictions
from ..plan import OpenEndedPlan
from ..rows import Rows

# Labels are learnt from in rounds. A round is due once they are this share of the history, or this
# many. So a stream that comes row by row does not have the ensemble fitted again for each.
ROUND_SHARE = 0.02
ROUND_ROWS = 1000
TYPICAL_ROWS = 1000  # the newest labelled rows, which take the place of a very small batch


@dataclass
class EstimatorInfo:
    """An `Info` made from an estimator's parameters."""

    feature_types: list[str]
    n_classes: int | None
    metric: str
    time_budget: float  # only decides whether, and for how long, to search
    memory_limit: int
    cores: int
    seed: int
    params: dict[str, Any]
    n_test_batches: int = 0  # not known

    def time_left(self) -> float:
        """Only each round has a limit."""
        return math.inf

    def report(self, kind: str, message: str = "", row: int | None = None) -> None:
        """Ignore an event."""


@dataclass(frozen=True)
class Essentials:
    """What a `StreamLearner` cannot work out again, as plain values. Pickles hold these fields."""

    n_classes: int | None
    seed: int
    X: np.ndarray  # the history
    y: np.ndarray
    batch: np.ndarray
    target_scale: tuple[float, float] | None  # by which a numeric `y` is standardised
    n_latest: int  # how many of those rows came in the last round
    n_in_concept: int  # and how many belong to the current concept
    concept: int
    pending: list[tuple[np.ndarray, np.ndarray]]  # labelled rows that are too few for a round
    alarms: list[int]
    n_learnt: int
    n_rounds: int


class StreamLearner:
    """Fits the ensemble when it is first asked to predict after new labels, and keeps it.

    When labelled rows come, the kept members predict them for the detector and for the weights. So
    no prediction has to be stored, and labels may come in any order and any grouping.

    Attributes
    ----------
    alarms
        For each alarm, how many labelled rows had come before it.
    """

    def __init__(self, info: EstimatorInfo, seconds: float) -> None:
        self.alarms: list[int] = []
        self._seconds = seconds
        self._n_learnt = 0
        self._n_rounds = 0
        self._pending: list[tuple[np.ndarray, np.ndarray]] = []
        self._assemble(info)

    def _assemble(self, info: EstimatorInfo) -> None:
        self._info = info
        self._plan = OpenEndedPlan(info, self._seconds)
        self._is_stale = True
        with _quiet():
            self.learner = Learner(info, self._plan)
        assert isinstance(self.learner.strategy, Adaptive)
        self._strategy = self.learner.strategy
        self._strategy.pool.keeps_fitted = True

    def start(self, X: np.ndarray, y: np.ndarray) -> None:
        """Take the first rows, and search on them."""
        self._n_learnt = len(y)
        with _quiet():
            self.learner.start(X, y)

    def add_classes(self, n_classes: int) -> None:
        """Make room for `n_classes` in all. The rows, the weights and the detector stay."""
        rows = self._strategy.concepts.rows()
        weights = self._strategy.pool.weights
        detector = self.learner.detector
        self._assemble(replace(self._info, n_classes=n_classes))
        self.learner.history.add(rows.X, rows.y, rows.batch)
        self.learner.detector = detector
        self._strategy.pool.weights = weights

    def take(self, X: np.ndarray, y: np.ndarray) -> None:
        """Take labelled rows, and learn from all pending ones once they are enough for a round."""
        history = self.learner.history
        self._pending.append((X, history.objective.encode(y)))
        n_pending = sum(len(labels) for _, labels in self._pending)
        if n_pending >= min(ROUND_SHARE * len(history.rows), ROUND_ROWS):
            with _quiet():
                self._learn_from_pending()

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return each class's probability, or the standardised numeric target."""
        with _quiet():
            if self._is_stale:
                self._plan.begin()
                return self._strategy.blend(self._fit(X))
            return self._strategy.blend(self._member_predictions(X))

    def essentials(self) -> Essentials:
        """Return what `resume` needs."""
        history = self.learner.history
        return Essentials(
            n_classes=self._info.n_classes,
            seed=self._info.seed,
            X=history.rows.X,
            y=history.rows.y,
            batch=history.rows.batch,
            target_scale=history.objective.scale,
            n_latest=len(history.latest),
            n_in_concept=len(self._strategy.concepts.rows()),
            concept=self._strategy.concepts.current,
            pending=list(self._pending),
            alarms=list(self.alarms),
            n_learnt=self._n_learnt,
            n_rounds=self._n_rounds,
        )

    def resume(self, kept: Essentials) -> None:
        """In place of `start`, go on from another learner's rows and alarms with a new ensemble."""
        history = self.learner.history
        history.objective.scale = kept.target_scale
        history.add(kept.X, kept.y, kept.batch)
        history.latest = history.rows[-kept.n_latest :]
        self._strategy.concepts.begin(kept.concept, kept.n_in_concept)
        self._pending = list(kept.pending)
        self.alarms = list(kept.alarms)
        self._n_learnt = kept.n_learnt
        self._n_rounds = kept.n_rounds
        with _quiet():
            self._strategy.start()

    def _learn_from_pending(self) -> None:
        X = np.concatenate([matrix for matrix, _ in self._pending])
        y = np.concatenate([labels for _, labels in self._pending])
        self._pending = []
        self._n_rounds += 1
        self._plan.begin()
        if not self._strategy.pool.fitted:
            self._fit(X)
        predictions = self._member_predictions(X)
        predictions[ANSWER] = self._strategy.blend(predictions)
        rows = Rows(X, y, np.full(len(y), self._n_rounds))
        alarm = self.learner.learn(NewLabels(rows, np.arange(len(y)), predictions))
        if alarm is not None:
            self.alarms.append(self._n_learnt + alarm)
        self._n_learnt += len(y)
        self._is_stale = True

    def _fit(self, X: np.ndarray) -> Predictions:
        """Fit the members for rows like `X`, and return their predictions for it."""
        is_small = len(X) < self._strategy.tuning.min_batch_rows
        typical = self.learner.history.latest.X[-TYPICAL_ROWS:] if is_small else X
        with self._plan.predicting():
            self._strategy.predict(typical)
        self._is_stale = False
        return self._member_predictions(X) if is_small else dict(self._strategy.predictions)

    def _member_predictions(self, X: np.ndarray) -> Predictions:
        return {name: member(X) for name, member in self._strategy.pool.fitted.items()}


def _quiet() -> contextlib.AbstractContextManager[object]:
    """Keep from the user's terminal what a submission would print into its log."""
    return contextlib.redirect_stdout(io.StringIO())
