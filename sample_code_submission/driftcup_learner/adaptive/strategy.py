"""The default strategy: learn from every batch, and on an alarm decide what to forget."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from ..history import History
from ..info import Info
from ..losses import misranked, rarer_class
from ..pending import Predictions
from ..plan import Plan
from ..roster import Roster, balanced
from ..rows import Rows
from ..search import Search
from ..strategy import Strategy
from .concepts import Concepts, locate_change
from .entities import Horizon
from .experiments import Experiments
from .features import ConstructedFeatures
from .fitting import threads_for
from .learners import WITHOUT_LIGHTGBM
from .pool import Pool
from .tuning import Tuning


class Adaptive(Strategy):
    """Before each batch, fits an ensemble on the current concept's rows.

    Its members are the search's best pipelines, and fast learners that forget at different rates.
    Their weights follow how well they predicted the newest batches.

    Parameters
    ----------
    tuning
        The tuned numbers, if they are not to be the default ones.

    Attributes
    ----------
    predictions
        Each member's predictions, for the batch just predicted or the rows just labelled.
    trial
        The blend's predictions for rows that the last fit held out, and their labels; or None.
    """

    stacks_windows = True
    reads_words = True
    least_budget_to_search = 60.0

    def __init__(
        self,
        info: Info,
        history: History,
        plan: Plan,
        search: Search,
        tuning: Tuning | None = None,
    ) -> None:
        super().__init__(info, history, plan, search)
        self.tuning = tuning or Tuning()
        self.delta = self.tuning.fhddm_delta
        self.objective = history.objective
        self.predictions: Predictions = {}
        self.trial: tuple[np.ndarray, np.ndarray] | None = None
        self.pool = Pool(info, history.layout, search, self.tuning)
        self.concepts = Concepts(history, self.tuning)
        self._losses = np.empty(0)  # of the rows predicted in the last two batches
        self._expected = super().take_expected()
        self._credit: dict[str, float] = {}  # what each family of constructed features has gained
        self._n_untried = 0  # the rows of a new concept, until the members have been tried on it
        self._searched_at = 0  # the batch
        self._is_test_owed = False  # whether to test for a new concept even without an alarm
        if WITHOUT_LIGHTGBM:
            info.report("no-lightgbm", WITHOUT_LIGHTGBM)

    def start(self) -> None:
        """Search for pipelines on the training data."""
        rows = self.concepts.rows()
        self._n_untried = len(rows)
        is_planned = self.info.time_budget >= self.least_budget_to_search
        most = self.tuning.max_first_search_share if is_planned else self.tuning.max_search_share
        spare = self.plan.for_all()
        seconds = self._search_seconds()
        if seconds > most * spare:
            reason = f"a search takes {seconds:.1f} s, and only {spare:.1f} s are to spare"
            self.info.report("no-search", reason)
        else:
            self._search_on(rows)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Fit the members, now that the batch's categories can be counted too, and blend them."""
        self.predictions = {}
        if self.plan.is_exhausted():
            return self.fall_back(X, "no time left for any model")
        with self._fitting(len(X)) as seconds:
            rows = self.concepts.rows()
            self.predictions = self.pool.predict(rows, X, Horizon(len(X), self._lag()), seconds)
        return self.blend(self.predictions)

    def prepare(self, typical: np.ndarray, batch_size: int) -> Roster:
        """Fit the members as if the `typical` rows were the batch, and keep them for its steps."""
        self.predictions = {}
        if self.plan.is_exhausted():
            self.warn_of_prior("no time left for any model")
            return Roster()
        with self._fitting(batch_size) as seconds:
            rows = self.concepts.rows()
            horizon = Horizon(batch_size, self._lag())
            voters, predictions = self.pool.prepare(rows, typical, horizon, seconds)
        class_shares = self._class_shares(self.pool.weights.blend(predictions))
        return Roster(voters, class_shares, self._shortfall(), is_judged=True)

    @contextmanager
    def _fitting(self, batch_size: int) -> Iterator[float]:
        """Surround a batch's fit: choose pipelines and features, and give its time."""
        rows = self.concepts.rows()
        self.trial = None
        self.pool.drop_weightless_pipelines()
        self._search_again_if_it_pays(rows)
        with self._threads():
            if self.plan.for_batch() > self.tuning.seconds_to_construct:
                self.pool.constructed = self.construct(rows)
            if self._n_untried >= self.tuning.min_concept_rows:
                self._find_first_weights(rows, batch_size)
            yield self.tuning.ensemble_share * self.plan.for_batch()
        self._n_untried = 0
        self.info.report("ensemble", str(self.pool.weights))

    def _lag(self) -> int:
        """Return how many batches have been predicted since the newest that has labels."""
        return max(0, self.plan.batch - int(self.history.rows.batch[-1]))

    def _shortfall(self) -> float:
        return self.pool.weights.shortfall(self._lag())

    def blend(self, predictions: Predictions) -> np.ndarray:
        """Return the weighted mean of the members' predictions."""
        blended = self.pool.weights.blend(predictions) + self._shortfall()
        class_shares = self._class_shares(blended)
        return blended if class_shares is None else balanced(blended, class_shares)

    def _class_shares(self, blended: np.ndarray) -> np.ndarray | None:
        """Return how common each class is, if every class counts the same, however rare."""
        if self.info.metric != "bac_metric":
            return None
        rows = self.concepts.rows()
        so_far = (np.bincount(rows.y, minlength=self.objective.width) + 1) / len(rows)
        if len(blended) < self.tuning.min_batch_rows:  # too few to show their own shares
            return so_far
        return np.maximum(so_far, blended.mean(axis=0))

    def member_predictions(self) -> Predictions:
        """Return each member's predictions, from which the labels will decide the weights."""
        return self.predictions

    def recall(self, predictions: Predictions) -> None:
        """Take back the members' predictions for the rows whose labels have just come."""
        self.predictions = predictions

    def construct(self, rows: Rows) -> ConstructedFeatures:
        """Return the constructed features that would have helped on the newest batch."""
        most = len(rows) // self.tuning.max_validation_one_in
        held_out = max(1, min(len(self.history.latest), most))
        return self._experiments().choose_constructed(
            rows[:-held_out], rows[-held_out:], self._credit
        )

    def correct(self, probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Under AUC, a row is correct if it is ranked rightly against one of the other class.

        With rare positives, accuracy stays near 1 even when the ranking is lost.
        """
        if self.objective.is_ranking(y):
            # Each row takes the loss of the last row of the rarer class.
            last_rare = np.maximum(np.cumsum(y == rarer_class(y)) - 1, 0)
            losses = misranked(y, probabilities)[last_rare]
            correct = np.random.default_rng(self.plan.batch).random(len(y)) >= losses
        else:
            losses = self.objective.squared_losses(y, probabilities)
            correct = super().correct(probabilities, y)
        earlier = self._losses[-max(len(y), self.tuning.min_kept_losses) :]
        self._losses = np.concatenate([earlier, losses])
        return correct

    def take_expected(self) -> np.ndarray:
        """Hand over the bits of the rows on which the first weights were found."""
        expected = self._expected
        self._expected = expected[:0]
        return expected

    def watched(self, y: np.ndarray) -> np.ndarray:
        """Under AUC, only the rarer class's rows: the others repeat their losses."""
        if self.objective.is_ranking(y):
            return np.flatnonzero(y == rarer_class(y))
        is_unranked = self.objective.ranks and self.objective.width == 2  # they have one class
        return super().watched(y[:0] if is_unranked else y)

    def carry_on(self) -> None:
        """No alarm: weigh the members on the new labels, unless a test for a change is owed."""
        if self._is_test_owed:
            self.adapt()
        elif self.predictions:
            self._vote(self.predictions, self.history.latest)

    def adapt(self) -> None:
        """An alarm: find where the loss rose, and test whether to drop the rows before."""
        self._is_test_owed = False
        has_changed = False
        n_new = 0
        if len(self._losses) > 1 and self.plan.for_batch() > self.tuning.seconds_to_test_concept:
            n_new = len(self._losses) - locate_change(self._losses)
            with self._threads():
                has_changed = self.concepts.has_changed(n_new, self._experiments())
        if has_changed:
            self._forget_all_but(n_new)
        else:
            self.carry_on()
            self._is_test_owed = 0 < n_new < self.tuning.conclusive_rows

    def _forget_all_but(self, n_new: int) -> None:
        number = self.concepts.current + 1
        self.concepts.begin(number, n_new)
        self.info.report(
            "adapted",
            f"concept {number} is new: learning from the last {n_new} rows, without those before",
            row=max(0, len(self.history.latest) - n_new),
        )
        self.pool.weights.begin_concept()
        self._n_untried = n_new
        self._losses = np.empty(0)

    def _search_seconds(self) -> float:
        least = self.tuning.search_margin * self.search.least_seconds
        return max(self.tuning.search_share * self.plan.for_all(), least)

    def _search_again_if_it_pays(self, rows: Rows) -> None:
        tuning = self.tuning
        weight = sum(self.pool.weights[name] for name in self.pool.pipelines)
        is_due = self.plan.batch > self._searched_at + tuning.batches_between_searches
        if weight > tuning.weight_to_search_again and is_due:
            self._searched_at = self.plan.batch
            if self._search_seconds() <= tuning.max_search_share * self.plan.for_all():
                self._search_on(rows)

    def _search_on(self, rows: Rows) -> None:
        """Let a short search add its best pipelines."""
        tuning = self.tuning
        pool = self.pool
        seconds = self._search_seconds()
        held_out = min(self.history.rows_to_hold_out(), len(rows) // tuning.max_validation_one_in)
        if not held_out:
            self.info.report("warning", "there are too few rows to judge a search on")
            return
        found = self.search.find(rows[:-held_out], rows[-held_out:], seconds, warm=True)
        earlier = sorted(pool.pipelines.values(), key=lambda member: -pool.weights[member.name])
        chosen = earlier[: tuning.pipelines_kept] + found[: tuning.pipelines_added]
        pool.pipelines = {member.name: member for member in chosen}
        if not chosen:
            message = "the search found no model; the ensemble has only its built-in members"
            self.info.report("warning", message)

    def _find_first_weights(self, rows: Rows, batch_size: int) -> None:
        """Try the members on a new concept's newest rows, since no batch has voted on them yet.

        If labels come late, these weights must serve at a distance, so rows are left out between.
        """
        tuning = self.tuning
        count = min(self._n_untried // tuning.first_vote_one_in, batch_size)
        lag = getattr(self.info, "label_delay", 0) or 0
        gap = min(lag * batch_size, self._n_untried // tuning.first_vote_gap_one_in)
        test = rows[-count:]
        seconds = tuning.first_vote_share * self.plan.for_batch()
        predictions = self.pool.predict(rows[: -count - gap], test.X, Horizon(count), seconds)
        self._vote(predictions, test, is_trial=True)
        heeded = test.heeded()
        self.trial = self.pool.weights.blend(predictions)[heeded], test.y[heeded]
        self._expected = self.correct(*self.trial)[self.watched(test.y[heeded])]
        self._is_test_owed = True

    def _vote(self, predictions: Predictions, rows: Rows, is_trial: bool = False) -> None:
        newest = {name: values[-len(rows) :] for name, values in predictions.items()}
        self.pool.weights.vote(newest, rows.y, self.objective, rows.weights, is_trial)

    def _threads(self) -> AbstractContextManager[object]:
        return threadpool_limits(threads_for(self.history.rows.X, self.info.cores, self.tuning))

    def _experiments(self) -> Experiments:
        seconds = self.tuning.experiment_share * self.plan.for_batch()
        return Experiments(self.info, self.history.layout, seconds, self.tuning)
