"""Fitting the adaptive strategy's ensemble members afresh, in the time at hand."""

from __future__ import annotations

import gc
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..info import Info
from ..layout import Layout
from ..objectives import objective_for
from ..pending import Predictions
from ..roster import Voter
from ..rows import CELLS_AT_ONCE, Rows, in_pieces
from ..search import Search
from ..search.ensemble import Member
from .entities import Entities, Horizon
from .features import ConstructedFeatures, Features, steadiness
from .fitting import Chain, Fitting, Predictor
from .forgetting import draw_rows
from .learners import LEARNERS, learn
from .tuning import Tuning
from .weights import Weights


@dataclass(frozen=True)
class _Workload:
    """What all members need in order to be fitted for one batch, and to predict it."""

    rows: Rows
    max_rows: int  # for one member, within the memory limit
    batch_size: int
    X: np.ndarray
    train: np.ndarray  # the rows, through the features
    encode: Predictor
    encoded: np.ndarray  # X, likewise
    steadiness: np.ndarray
    usual: np.ndarray  # the features of most members
    with_history: np.ndarray  # those in which ids have all their history
    past_labels: np.ndarray  # where those are among the latter


@dataclass(frozen=True)
class _Outcome:
    """A fitted member, its predictions for the batch, and the labels that it was fitted on."""

    encode: Predictor
    predict: Predictor  # takes what `encode` returns
    predictions: np.ndarray
    y: np.ndarray


class Pool:
    """The ensemble's members: those made from recipes, and the search's pipelines.

    Attributes
    ----------
    pipelines
        What the search found, by name.
    constructed
        The constructed features that the recipes get.
    weights
        How much each member counts, which also decides how much time it gets.
    """

    def __init__(self, info: Info, layout: Layout, search: Search, tuning: Tuning) -> None:
        self._info = info
        self._layout = layout
        self._search = search
        self._tuning = tuning
        self._objective = objective_for(info.n_classes, info.metric)
        self._recipes = {
            name: recipe
            for name, recipe in tuning.recipes
            if self._objective.width <= recipe.max_width
        }
        self._costs: dict[str, tuple[int, float]] = {}  # the rows and seconds of each last fit
        self.pipelines: dict[str, Member] = {}
        self.constructed = ConstructedFeatures()
        self.weights = Weights(tuning)

    def predict(self, rows: Rows, X: np.ndarray, horizon: Horizon, seconds: float) -> Predictions:
        """Fit members on `rows` while time lasts, weightiest first, and let each predict `X`."""
        predictions: Predictions = {}
        for name, outcome in self._fit_members(rows, X, horizon, seconds, is_stand_in=False):
            predictions[name] = outcome.predictions
            del outcome  # before the next member needs the memory
        return predictions

    def prepare(
        self, rows: Rows, typical: np.ndarray, horizon: Horizon, seconds: float
    ) -> tuple[list[Voter], Predictions]:
        """Fit members for a batch like `typical`. Return them, and their predictions for that."""
        voters = []
        predictions = {}
        members = self._fit_members(rows, typical, horizon, seconds, is_stand_in=True)
        for name, outcome in members:
            weight = self.weights.in_blend(name)
            voters.append(Voter(name, weight, outcome.predict, outcome.encode, len(outcome.y)))
            predictions[name] = outcome.predictions
        return voters, predictions

    def _fit_members(
        self, rows: Rows, X: np.ndarray, horizon: Horizon, seconds: float, is_stand_in: bool
    ) -> Iterator[tuple[str, _Outcome]]:
        tuning = self._tuning
        started = time.monotonic()
        deadline = started + seconds
        least = min(tuning.min_member_seconds, seconds / tuning.min_member_one_in)
        work = self._encode(rows, X, horizon, tuning.feature_share * seconds, is_stand_in)
        self._costs["features"] = (len(work.rows), time.monotonic() - started)
        priorities = self._priorities(seconds, has_history=bool(len(work.past_labels)))
        has_member = False
        for name in list(priorities):
            started = time.monotonic()
            left = deadline - started
            share = max(tuning.min_member_share, priorities[name] / sum(priorities.values()))
            allowed = max(least, left * share)
            del priorities[name]
            if has_member and left < least:
                break
            if name in self._recipes:
                outcome = self._fit_recipe(name, work, started, allowed)
            elif left > self._least_seconds(self.pipelines[name], len(X)):
                outcome = self._fit_pipeline(name, work, started, allowed)
            else:
                continue
            if np.ptp(outcome.y):  # a single class takes no time, and says nothing about speed
                self._costs[name] = (len(outcome.y), time.monotonic() - started)
            has_failed = name in self.pipelines and not outcome.predictions.any()
            if not has_failed:
                has_member = True
                yield name, outcome
            del outcome  # before the next member needs the memory
            if work.train.size > CELLS_AT_ONCE:
                gc.collect()  # scipy's optimiser leaves its copy of the rows in a cycle

    def drop_weightless_pipelines(self) -> None:
        """Drop the pipelines that have been voted on, and have next to no weight."""
        for name in list(self.pipelines):
            is_judged = self.weights.evidence(name) > self._tuning.dropped_evidence
            if is_judged and self.weights.voted(name) < self._tuning.dropped_weight:
                print(f"{name} has earned no weight, and is dropped")
                del self.pipelines[name]

    def _encode(
        self, rows: Rows, X: np.ndarray, horizon: Horizon, seconds: float, is_stand_in: bool
    ) -> _Workload:
        """Encode the batch, and as many of the newest rows as `seconds` and the memory allow."""
        tuning = self._tuning
        max_rows = self._rows_in_memory(rows, horizon.batch_size)
        affordable = self._affordable("features", seconds, tuning.feature_cells_per_second)
        rows = rows[-min(tuning.encoded_rows_per_fitted * max_rows, affordable) :]
        if is_stand_in:  # its categories may be among those of `rows`, and must not count twice
            features = self._features(rows, X[:0])
            encode = features.centred_on(X)
        else:
            features = self._features(rows, X)
            encode = features.transform
        targets = rows.tempered(self._objective.targets_to_encode(rows.y))
        entities = Entities(self._layout, rows, targets, horizon, tuning)
        width = features.train.shape[1]
        train = np.hstack([features.train, entities.train]) if entities.chosen else features.train
        del features.train, entities.train
        # An id's count and its encoding rest on later rows too, which its history does not. Where
        # ids come and go that misleads every member, so there the others get the long-run mean.
        ids = [one[0] for one in entities.chosen if one[0] in features.of_category and not one[1:]]
        passing = [column for column in ids if entities.come_and_go((column,))]
        kept, usual = (
            np.setdiff1d(range(width), [k for one in columns for k in features.of_category[one]])
            for columns in (ids, passing)
        )
        long_run = [width + k for column in passing for k in entities.long_run_of((column,))]
        if entities.chosen:
            encode = partial(in_pieces, partial(_side_by_side, encode, entities.transform))
        encoded = encode(X)
        steady = steadiness(train, encoded, tuning)
        steady[width:] = 1  # histories grow longer, but keep their meaning
        return _Workload(
            rows=rows,
            max_rows=max_rows,
            batch_size=horizon.batch_size,
            X=X,
            train=train,
            encode=encode,
            encoded=encoded,
            steadiness=steady,
            usual=np.append(usual, long_run).astype(int),
            with_history=np.append(kept, np.arange(width, train.shape[1])),
            past_labels=len(kept) + entities.past_labels,
        )

    def _features(self, rows: Rows, unlabelled: np.ndarray) -> Features:
        return Features(
            self._layout, rows, unlabelled, self.constructed, self._objective, self._tuning
        )

    def _priorities(self, seconds: float, has_history: bool) -> dict[str, float]:
        """Return each member's claim on the time, highest first.

        It grows with the member's weight, and for as long as the member is skipped.
        """
        tuning = self._tuning
        priorities = {}
        recipes = [name for name, one in self._recipes.items() if has_history or not one.history]
        for name in [*recipes, *self.pipelines]:
            weight = max(self.weights[name], self.weights.voted(name))
            evidence = self.weights.evidence(name)
            _, taken = self._costs.get(name, (0, 0))
            is_cheap = taken < tuning.idle_time_share * seconds
            if weight > tuning.idle_weight or evidence <= tuning.idle_evidence or is_cheap:
                priorities[name] = weight + tuning.newcomer_priority / (1 + evidence)
        return dict(sorted(priorities.items(), key=lambda item: -item[1]))

    def _fit_recipe(self, name: str, work: _Workload, started: float, seconds: float) -> _Outcome:
        tuning = self._tuning
        recipe = self._recipes[name]
        planned = tuning.recipe_fit_share * seconds
        room = min(work.max_rows, self._affordable(name, planned, tuning.recipe_cells_per_second))
        drawn, weights = draw_rows(len(work.rows), work.batch_size, recipe.half_life, room, tuning)
        columns = work.with_history if recipe.history else work.usual
        fitting = Fitting(
            X=work.train[np.ix_(drawn, columns)],
            y=work.rows.y[drawn],
            weights=weights * work.rows.relative_weights()[drawn],
            steadiness=work.steadiness[columns],
            objective=self._objective,
            deadline=started + seconds,
            n_to_predict=len(work.X),
            seed=self._info.seed,
            cores=self._info.cores,
            tuning=tuning,
            boosting=recipe.boosting,
            past_labels=work.past_labels if recipe.history else work.past_labels[:0],
            tempered_y=work.rows.tempered(work.rows.y)[drawn],
        )
        fitted = Chain(partial(_some, columns), learn(LEARNERS[recipe.learner], fitting))
        predict = partial(in_pieces, fitted)
        return _Outcome(work.encode, predict, predict(work.encoded), fitting.y)

    def _fit_pipeline(self, name: str, work: _Workload, started: float, seconds: float) -> _Outcome:
        planned = self._tuning.pipeline_fit_share * seconds
        affordable = self._affordable(name, planned, self._tuning.pipeline_cells_per_second)
        rows = work.rows[-min(work.max_rows, affordable) :]
        member = self.pipelines[name]
        if np.ptp(rows.y):
            try:
                member = self._search.refit(member, rows, started + planned)
            except ValueError as error:  # its hyperparameters may not suit so few rows, say
                print(f"{name} stays as it was: {error}")
        return _Outcome(np.asarray, member.predict, member.predict(work.X), rows.y)

    def _least_seconds(self, pipeline: Member, n_rows: int) -> float:
        """Return the time that must be left for a pipeline to be fitted and to predict."""
        predicting = self._tuning.pipeline_predict_margin * pipeline.seconds_per_row * n_rows
        return self._tuning.min_pipeline_seconds + predicting

    def _rows_in_memory(self, rows: Rows, batch_size: int) -> int:
        """Return how many encoded rows a member can work on.

        It gets what the history and the batch leave of the memory limit. The batch is held as a
        frame, as a matrix and encoded.
        """
        tuning = self._tuning
        sample = rows.thinned(tuning.width_sample_rows)
        encoded = self._features(sample, sample.X[:0]).train
        width = encoded.shape[1] + tuning.max_entities * (len(tuning.recent_labels) + 3)
        row_bytes = tuning.batch_bytes_per_value * self._layout.width + encoded.itemsize * width
        taken = rows.X.nbytes + batch_size * row_bytes
        limit = self._info.memory_limit * 2**20
        least, most = tuning.member_memory_shares
        room = np.clip(tuning.usable_memory_share * limit - taken, least * limit, most * limit)
        return max(tuning.min_member_rows, int(room / (tuning.member_bytes_per_value * width)))

    def _affordable(self, name: str, seconds: float, cells_per_second: float) -> int:
        """Return how many rows fit in `seconds`, at the speed last measured or else at a guess."""
        tuning = self._tuning
        if name in self._costs:
            rows, taken = self._costs[name]
            speed = max(rows, tuning.min_timed_rows) / (taken + 1e-3)
        else:
            slowdown = max(1, self._objective.width / tuning.classes_per_cost)
            speed = cells_per_second / self._layout.width / slowdown
        return max(tuning.min_member_rows, int(seconds * speed))


def _side_by_side(first: Predictor, second: Predictor, X: np.ndarray) -> np.ndarray:
    return np.hstack([first(X), second(X)])


def _some(columns: np.ndarray, X: np.ndarray) -> np.ndarray:
    return X[:, columns]
