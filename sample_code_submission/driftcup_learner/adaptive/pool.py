"""Fitting the adaptive strategy's members afresh, in the time at hand."""

from __future__ import annotations

import gc
import time
from typing import Any

import numpy as np

from ..history import CELLS_AT_ONCE, Layout, Rows
from ..objectives import task_for
from ..search import Search
from ..search.ensemble import Member
from .features import Constructed, Features, steadiness
from .fitting import Chain, Fitting, Predictor
from .forgetting import RECIPES
from .learners import learn
from .weights import Predictions, Weights

BYTES_PER_VALUE = 40  # at a learner's peak, with its copies
LEAST_SECONDS = 0.2
IDLE_WEIGHT = 0.03  # a member below this sits out until the votes against it have faded...
IDLE_SHARE = 0.03  # ...unless it takes less than this share of the time anyway


class Pool:
    """The recipes' learners and the search's pipelines.

    Attributes
    ----------
    pipelines
        What the search found, by name.
    constructed
        The constructed features that the recipes get.
    weights
        How much each member counts, which also decides how much time it gets.
    keeps, fitted
        Whether the members are kept once they have predicted, which takes memory; and those.
    """

    def __init__(self, info: Any, layout: Layout, search: Search) -> None:
        self._info, self._layout, self._search = info, layout, search
        self._task = task_for(info.n_classes, info.metric)
        self.pipelines: dict[str, Member] = {}
        self.constructed = Constructed()
        self.weights = Weights()
        self.keeps = False
        self.fitted: dict[str, Predictor] = {}
        self._costs: dict[str, tuple[int, float]] = {}  # the rows and seconds of each last fit

    def predict(self, rows: Rows, X: np.ndarray, batch_size: int, seconds: float) -> Predictions:
        """Fit members on `rows` while time lasts, weightiest first, and let each predict `X`."""
        started = time.monotonic()
        deadline, least = started + seconds, min(LEAST_SECONDS, seconds / 4)
        held = self._rows_in_memory(rows, batch_size)
        rows = rows[-min(2 * held, self._affordable("features", 0.2 * seconds, 2_000_000)) :]
        features = Features(self._layout, rows, X, self.constructed, self._task)
        encoded = features.transform(X)
        steady = steadiness(features.train, encoded)
        self._costs["features"] = len(rows), time.monotonic() - started
        claims = self._claims(seconds)
        predictions: Predictions = {}
        self.fitted = {}
        for name in list(claims):
            started = time.monotonic()
            left = deadline - started
            share = max(least, left * max(0.15, claims[name] / sum(claims.values())))
            del claims[name]
            if predictions and left < least:
                break
            if name in RECIPES:
                recipe, info = RECIPES[name], self._info
                room = min(held, self._affordable(name, 0.8 * share, 500_000))
                drawn, weights = recipe.draw(len(rows), batch_size, room)
                train, y, due = features.train[drawn], rows.y[drawn], started + share
                fitting = Fitting(
                    train, y, weights, due, info.seed, info.cores, steady, len(X), self._task
                )
                member = learn(recipe.learner, fitting)
                predictions[name], member = member(encoded), Chain(features.transform, member)
                del train, fitting
            elif left > 1 + 2 * self.pipelines[name].seconds_per_row * len(X):
                own = rows[-min(held, self._affordable(name, share / 2, 40_000)) :]
                y, member = own.y, self._refit(name, own, started + share / 2).predict
                predictions[name] = member(X)
            else:
                continue
            if np.ptp(y):  # a single class takes no time, and says nothing about speed
                self._costs[name] = len(y), time.monotonic() - started
            if name in self.pipelines and not predictions[name].any():  # a pipeline may abstain
                del predictions[name]
            elif self.keeps:
                self.fitted[name] = member
            del member
            if features.train.size > CELLS_AT_ONCE:
                gc.collect()  # scipy's optimiser leaves its copy of the rows in a cycle
        del features.train
        return predictions

    def dismiss_idle_pipelines(self) -> None:
        """Drop the pipelines that have had their chance and earned next to no weight."""
        for name in list(self.pipelines):
            if self.weights.evidence(name) > 1.5 and self.weights[name] < 2 * IDLE_WEIGHT:
                print(f"{name} has earned no weight, and is dropped")
                del self.pipelines[name]

    def _claims(self, seconds: float) -> dict[str, float]:
        """Return each member's claim on the time, which grows with its weight and as it waits."""
        claims = {}
        recipes = [name for name, recipe in RECIPES.items() if self._task.width <= recipe.widest]
        for name in [*recipes, *self.pipelines]:
            weight, evidence = self.weights[name], self.weights.evidence(name)
            _, taken = self._costs.get(name, (0, 0))
            if weight > IDLE_WEIGHT or evidence <= 1 or taken < IDLE_SHARE * seconds:
                claims[name] = weight + 0.2 / (1 + evidence)
        return dict(sorted(claims.items(), key=lambda claim: -claim[1]))

    def _refit(self, name: str, rows: Rows, deadline: float) -> Member:
        member = self.pipelines[name]
        try:
            return self._search.refit(member, rows, deadline) if np.ptp(rows.y) else member
        except ValueError as error:  # its hyperparameters may not suit so few rows, say
            print(f"{name} stays as it was: {error}")
            return member

    def _rows_in_memory(self, rows: Rows, batch_size: int) -> int:
        """Return how many encoded rows a member can work on.

        It gets half of the memory limit, or less beside a large batch, which is held as a frame,
        as a matrix and encoded.
        """
        few, limit = rows.thinned(500), self._info.memory_limit * 2**20
        width = Features(self._layout, few, few.X[:0], self.constructed, self._task).train.shape[1]
        beside = rows.X.nbytes + batch_size * (20 * self._layout.width + 4 * width)
        room = np.clip(0.8 * limit - beside, limit / 20, limit / 2)
        return max(500, int(room / (BYTES_PER_VALUE * width)))

    def _affordable(self, name: str, seconds: float, cells_per_second: float) -> int:
        """Return how many rows fit in `seconds`, at the speed last measured or else at a guess."""
        speed = cells_per_second / self._layout.width / max(1, self._task.width / 2)
        if name in self._costs:
            rows, taken = self._costs[name]
            speed = max(rows, 1000) / (taken + 1e-3)
        return max(500, int(seconds * speed))
