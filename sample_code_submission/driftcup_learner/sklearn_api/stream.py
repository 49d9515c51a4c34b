"""The learner on a stream with no time budget and no known end, as the estimators need it."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..adaptive.strategy import Adaptive
from ..layout import Column
from ..learner import Learner
from ..pending import ANSWER, NewLabels, joined
from ..plan import OpenEndedPlan
from ..roster import Roster
from ..rows import Rows
from . import alarm_log
from .intervals import Intervals

# Labels are learnt from in rounds. A round is due on an alarm, or once they are this share of the
# history, or this many. So a stream that comes row by row is not fitted again for each.
ROUND_SHARE = 0.02
ROUND_ROWS = 1000
WATCHED_ROWS = 20  # the detector reads labels sooner, once there are so many
ORDERED_ROWS = 80  # fewer cannot show a change, so fit ignores their order
FIRST_BATCH_ONE_IN = 3  # of the rows of fit, the newest part stands in for the rows to come
TYPICAL_ROWS = (200, 5000)  # the fewest and the most labelled rows that do so


@dataclass
class EstimatorInfo:
    """An `Info` made from an estimator's parameters."""

    feature_types: list[str]
    n_classes: int | None
    metric: str
    memory_limit: int
    cores: int
    seed: int
    params: dict[str, Any]
    n_test_batches: int = 0  # not known
    time_budget: float = 0  # which leaves no time for a search
    stepped: bool = True  # the rows to predict are not known when the members are fitted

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
    weights: np.ndarray | None = None  # of the history's rows
    pending_weights: list[np.ndarray | None] = field(default_factory=list)
    word_slots: dict[int, int] = field(default_factory=dict)
    log: dict[int, alarm_log.Entry] = field(default_factory=dict)


class StreamLearner:
    """Fits the ensemble whenever it has learnt, and keeps it. Predicting changes nothing.

    When labelled rows come, the kept members predict them for the detector and for the weights. So
    no prediction has to be stored, and labels may come in any order and any grouping.

    Attributes
    ----------
    alarms, log
        For each alarm, how many labelled rows had come before it; and by that, what was noted.
    roster
        The fitted members.
    """

    def __init__(self, info: EstimatorInfo, seconds: float) -> None:
        self.alarms: list[int] = []
        self.log: dict[int, alarm_log.Entry] = {}
        self.intervals = Intervals()
        self.roster = Roster()
        self._seconds = seconds
        self._n_learnt = 0
        self._n_rounds = 0
        self._unwatched: list[Rows] = []
        self._watched: list[NewLabels] = []
        self._errors = np.empty(0)  # of the newest watched rows
        self._info = info
        self._plan = OpenEndedPlan(info, self._seconds)
        self.learner = Learner(info, self._plan)
        assert isinstance(self.learner.strategy, Adaptive)
        self._strategy = self.learner.strategy

    def start(self, columns: Sequence[Column], y: np.ndarray, weights: np.ndarray | None) -> None:
        """Learn from the first rows."""
        self._plan.begin()
        self._n_learnt = len(y)
        X, y, weights = self._oldest_first(self.learner.read_first(columns), y, weights)
        if max(len(y), len(y) if weights is None else weights.sum()) < ORDERED_ROWS:
            X, y, weights = _as_a_set(X, y, weights)
        self.learner.start(X, y, weights)
        self._fit(len(y) // FIRST_BATCH_ONE_IN)

    def resume(self, kept: Essentials) -> None:
        """In place of `start`, go on from another learner's rows and alarms with a new ensemble."""
        history = self.learner.history
        history.objective.scale = kept.target_scale
        history.layout.add_words(kept.word_slots)
        history.add(kept.X, kept.y, kept.batch, kept.weights)
        history.latest = history.rows[-kept.n_latest :]
        self._strategy.concepts.begin(kept.concept, kept.n_in_concept)
        self.alarms = list(kept.alarms)
        self.log = dict(kept.log)
        self._n_learnt = kept.n_learnt
        self._n_rounds = kept.n_rounds
        weights = kept.pending_weights or [None] * len(kept.pending)
        self._unwatched = [self._as_rows(*rows, own) for rows, own in zip(kept.pending, weights)]
        self._plan.begin()
        self._strategy.start()
        self._fit(kept.n_latest // (1 if kept.n_rounds else FIRST_BATCH_ONE_IN))

    def essentials(self) -> Essentials:
        """Return what `resume` needs."""
        history = self.learner.history
        pending = [*(labels.rows for labels in self._watched), *self._unwatched]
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
            pending=[(rows.X, rows.y) for rows in pending],
            alarms=list(self.alarms),
            n_learnt=self._n_learnt,
            n_rounds=self._n_rounds,
            weights=history.rows.weights,
            pending_weights=[rows.weights for rows in pending],
            word_slots={place: len(slots) for place, slots in history.layout.words.items()},
            log=dict(self.log),
        )

    def changed(self, **facts: Any) -> StreamLearner:
        """Return a learner that goes on from here with more classes, or other kinds of columns."""
        other = StreamLearner(replace(self._info, **facts), self._seconds)
        other._strategy.pool.weights = copy.deepcopy(self._strategy.pool.weights)
        other.resume(self.essentials())
        return other

    def take(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> None:
        """Take labelled rows, and learn from all pending ones once a round is due."""
        history = self.learner.history
        X, y, weights = self._oldest_first(X, y, weights)
        self._unwatched.append(self._as_rows(X, history.objective.encode(y), weights))
        n_unwatched = sum(map(len, self._unwatched))
        n_watched = sum(len(labels.rows) for labels in self._watched)
        is_due = n_watched + n_unwatched >= min(ROUND_SHARE * len(history.rows), ROUND_ROWS)
        if is_due or n_unwatched >= WATCHED_ROWS:
            self._plan.begin()
            alarm = self._watch()
            if is_due or alarm is not None:
                self._learn(None if alarm is None else n_watched + alarm)

    def _oldest_first(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Turn rows round if their times show that they come newest first, as exports often do."""
        known = [times[~np.isnan(times)] for times in X[:, self.learner.history.layout.times].T]
        steps = [np.diff(times) for times in known if len(times) > len(X) / 2]
        rises = any(one.any() and one.min() >= 0 for one in steps)
        falls = any(one.any() and one.max() <= 0 for one in steps)
        if rises or not falls:
            return X, y, weights
        return X[::-1].copy(), y[::-1].copy(), None if weights is None else weights[::-1].copy()

    def _as_rows(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Rows:
        return Rows(X, y, np.full(len(y), self._n_rounds + 1), weights)

    def _watch(self) -> int | None:
        rows = Rows.concatenate(self._unwatched)
        predictions = self.roster.member_predictions(rows.X, math.inf)
        answer = self.roster.combine(predictions)
        self._unwatched = []
        self._watched.append(NewLabels(rows, np.arange(len(rows)), {**predictions, ANSWER: answer}))
        heeded = rows.heeded()
        self._note_errors(answer, rows.y, heeded)
        alarm = self.learner.watch(answer[heeded], rows.y[heeded])
        return None if alarm is None else int(heeded[alarm])

    def _learn(self, alarm: int | None) -> None:
        """Learn from the watched rows, of which the one at `alarm` raised one."""
        history = self.learner.history
        concepts = self._strategy.concepts
        labels = joined(self._watched)
        rows = labels.rows
        self._watched = []
        history.add(rows.X, rows.y, rows.batch, rows.weights)
        concept = concepts.current
        self.learner.respond(labels.predictions, alarm is not None)
        if alarm is not None:
            self.alarms.append(self._n_learnt + alarm)
            times = rows.X[alarm, history.layout.times]
            self.log[self.alarms[-1]] = {
                "time": float(times[0]) if len(times) else math.nan,
                **alarm_log.describe(history.rows, self._errors, history.layout),
                "action": alarm_log.KEPT,
            }
        self._n_learnt += len(rows)
        self._n_rounds += 1
        if concepts.current != concept:
            self._note_forgetting(self._n_learnt - len(concepts.rows()), alarm is not None)
        self._errors = self._errors[-alarm_log.COMPARED_ROWS :]
        self._fit(len(rows))

    def _note_forgetting(self, first_kept: int, is_alarmed: bool) -> None:
        """Put it down to the last alarm, since the test may have had to wait for more rows."""
        self._errors = self._errors[:0]
        last = self.alarms[-1] if self.alarms else -1
        if last in self.log and (is_alarmed or first_kept <= last):
            action = f"dropped the rows before row {first_kept}"
            self.log[last] = {**self.log[last], "action": action}

    def _fit(self, batch_size: int) -> None:
        history = self.learner.history
        typical = history.rows.X[-int(np.clip(batch_size, *TYPICAL_ROWS)) :]
        is_first = not self.roster.voters
        self._plan.batch = self._n_rounds  # so no labels count as outstanding
        self.roster = self._strategy.prepare(typical, max(1, batch_size))
        if self._strategy.trial:
            self._note_errors(*self._strategy.trial)
        elif is_first:  # the rows are too few to hold any out
            self._note_errors(history.prior(len(history.rows)), history.rows.y)

    def _note_errors(
        self, answer: np.ndarray, y: np.ndarray, heeded: np.ndarray | slice = slice(None)
    ) -> None:
        objective = self.learner.history.objective
        if self._info.n_classes:
            errors = (answer.argmax(axis=1) != y).astype(float)
        else:
            errors = np.abs(objective.answer(answer) - objective.answer(y[:, None]))
            self.intervals.record(answer[heeded, 0], y[heeded])
        self._errors = np.append(self._errors, errors)


def _as_a_set(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Put rows in an order that their values decide, and add up the weights of equal ones."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(np.column_stack([X, y])), index=False)
    _, first, places = np.unique(hashes, return_index=True, return_inverse=True)
    return X[first], y[first], np.bincount(places, weights).astype(float)
