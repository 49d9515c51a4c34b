"""The paper's five strategies: what to do on a drift alarm."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..history import History
from ..info import Info
from ..plan import Plan
from ..roster import Roster, Voter
from ..rows import Rows, sample_of
from ..search import Search
from ..search.ensemble import SELECTION_ROUNDS, Ensemble, Member
from ..search.preprocessing import LastEncoding
from ..strategy import Strategy

MAX_POOL = 40
# How many probabilities ensemble selection gets through in a second, with room to spare.
SELECTION_SPEED = 15_000_000
Judged = tuple[np.ndarray, np.ndarray]  # the pool's predictions on some rows, and their labels


class Base(Strategy):
    """No adaptation: the first ensemble serves throughout. The others override `respond`."""

    delta = 1e-6  # the paper's setting of FHDDM

    def __init__(self, info: Info, history: History, plan: Plan, search: Search) -> None:
        super().__init__(info, history, plan, search)
        self.pool: list[Member] = []
        self.ensemble = Ensemble()
        self._postponed = False

    def start(self) -> None:
        """Search on the training data, and select the first ensemble."""
        self.renew(self.plan.for_first_search(), warm=True)
        if self.pool:
            self.info.report("ensemble", str(self.ensemble))

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the ensemble's probabilities."""
        probabilities = self.ensemble.predict(X, 0.5 * self.plan.for_batch())
        if probabilities is None:
            return self.fall_back(X, "no time left for any model" if self.pool else "no model yet")
        return probabilities

    def prepare(self, typical: np.ndarray, batch_size: int) -> Roster:
        """Return the ensemble as it is, since only alarms change it."""
        if not self.pool:
            self.warn_of_prior("no model yet")
        shared = LastEncoding()
        voters = [
            Voter(member.name, weight, partial(member.predict, shared=shared))
            for member, weight in self.ensemble.weights.items()
        ]
        return Roster(voters)

    def carry_on(self) -> None:
        """No alarm: change nothing, unless earlier work is still owed."""
        if self._postponed or not self.pool:
            self.adapt()

    def adapt(self) -> None:
        """An alarm: respond to it, now or as soon as the budget allows."""
        seconds = self.plan.for_update(self.least_seconds())
        self._postponed = not seconds
        before = self.ensemble
        if self._postponed:
            self.info.report("postponed", "saving up time to adapt after a later batch")
        elif self.pool:
            self.respond(seconds)
        else:
            self.renew(min(seconds, self.plan.for_first_search()), warm=True)
        if self.ensemble is not before:
            self.info.report("adapted", f"{type(self).__name__}: {self.ensemble}")

    def respond(self, seconds: float) -> None:
        """Adapt the ensemble within `seconds`."""
        print("Base keeps its ensemble")

    def least_seconds(self) -> float:
        """Return the shortest time in which `respond` can do its work."""
        return 0.3 if self.pool else self.search.least_seconds

    def renew(self, seconds: float, warm: bool, keep: Sequence[Member] = ()) -> None:
        """Search on all data, add the models in `keep`, and select an ensemble from them all."""
        rows = self.history.rows
        held_out = self.history.rows_to_hold_out()
        found = self.search.find(rows[:-held_out], rows[-held_out:], 0.85 * seconds, warm)
        if not found:
            kept = "the ensemble stays as it is" if self.pool else "it will be tried again"
            self.info.report("warning", f"the search found no model; {kept}")
            return
        self.pool = [*keep, *found]
        self.select([self.judge(rows[-held_out:], 0.1 * seconds)], 0.05 * seconds)

    def judge(self, rows: Rows, seconds: float) -> Judged:
        """Let the whole pool predict as many of `rows` as `seconds` allow."""
        cost = sum(member.seconds_per_row for member in self.pool) + 1e-9
        room = 2_000_000 / self.history.objective.width
        rows = rows.thinned(max(300, min(seconds / cost, room)))
        shared = LastEncoding()
        return np.stack([member.predict(rows.X, shared) for member in self.pool]), rows.y

    def select(self, judged: Sequence[Judged], seconds: float) -> None:
        """Choose the pool's weights by greedy ensemble selection."""
        predictions = np.concatenate([part for part, _ in judged], axis=1)
        y = np.concatenate([labels for _, labels in judged])
        work = SELECTION_ROUNDS * len(self.pool) * self.history.objective.width
        some = sample_of(len(y), max(1000, seconds * SELECTION_SPEED / work))
        weights = self.search.weigh([own[some] for own in predictions], y[some])
        self.ensemble = Ensemble(self.pool, weights)


class Replacement(Base):
    """A new search on all data so far, from meta-learning's first results, gives a new ensemble."""

    def respond(self, seconds: float) -> None:
        self.renew(seconds, warm=True)

    def least_seconds(self) -> float:
        return self.search.least_seconds


class WUAll(Base):
    """The first search's models stay, and are weighed anew on all data so far."""

    _judged: tuple[Judged, ...] = ()
    _judged_rows = 0

    def respond(self, seconds: float) -> None:
        # The models never change, so each row is predicted once.
        new = self.history.rows[self._judged_rows - self.history.seen :]
        self._judged = (*self._judged, self.judge(new, 0.5 * seconds))
        self._judged_rows = self.history.seen
        while sum(len(y) for _, y in self._judged[1:]) > self.history.capacity:
            self._judged = self._judged[1:]
        self.select(self._judged, 0.4 * seconds)


class WULatest(Base):
    """The first search's models stay, and are weighed anew on the newest batch."""

    def respond(self, seconds: float) -> None:
        self.select([self.judge(self.history.latest, 0.5 * seconds)], 0.4 * seconds)


class AddNew(Replacement):
    """A new search without meta-learning adds its models to the pool, which is weighed anew."""

    def respond(self, seconds: float) -> None:
        keep = list(self.pool)
        room = self.info.memory_limit * 2**20 / 5
        for member in self.pool:  # to make room, the oldest models without weight go first
            crowded = len(keep) > MAX_POOL or sum(kept.size for kept in keep) > room
            if crowded and member not in self.ensemble.weights:
                keep.remove(member)
        self.renew(seconds, warm=False, keep=keep)
