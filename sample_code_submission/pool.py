"""Fitting the adaptive strategy's members afresh, in the time at hand."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from ensemble import Member
from features import Constructed, Features, steadiness
from history import Layout, Rows
from learners import Task, learn
from recipes import RECIPES
from search import Search
from weights import Predictions, Weights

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
    """

    def __init__(self, info: Any, layout: Layout, search: Search) -> None:
        self._info, self._layout, self._search = info, layout, search
        self.pipelines: dict[str, Member] = {}
        self.constructed = Constructed()
        self.weights = Weights()
        self._costs: dict[str, tuple[int, float]] = {}  # the rows and seconds of each last fit

    def predict(self, rows: Rows, X: np.ndarray, batch_size: int, seconds: float) -> Predictions:
        """Fit members on `rows` while time lasts, weightiest first, and let each predict `X`."""
        started = time.monotonic()
        deadline = started + seconds
        rows = rows[-self._affordable("features", 0.2 * seconds, 2_000_000) :]
        features = Features(self._layout, rows, X, self.constructed)
        encoded = features.transform(X)
        steady = steadiness(features.train, encoded)
        self._costs["features"] = len(rows), time.monotonic() - started
        claims = self._claims(seconds)
        predictions: Predictions = {}
        for name in list(claims):
            started = time.monotonic()
            left = deadline - started
            share = max(LEAST_SECONDS, left * max(0.15, claims[name] / sum(claims.values())))
            del claims[name]
            if predictions and left < LEAST_SECONDS + (name in self.pipelines):
                continue
            if name in self.pipelines:
                own = rows[-self._affordable(name, share / 2, 40_000) :]
                count, values = len(own), self._refit(name, own, started + share / 2).predict(X)
            else:
                recipe, info = RECIPES[name], self._info
                room = self._affordable(name, 0.8 * share, 500_000)
                drawn, weights = recipe.draw(len(rows), batch_size, room)
                train, y, due = features.train[drawn], rows.y[drawn], started + share
                task = Task(train, y, weights, due, info.seed, info.cores, steady)
                count, values = len(y), learn(recipe.learner, task, info.n_classes)(encoded)
            self._costs[name] = count, time.monotonic() - started
            if values.any():  # a pipeline may abstain
                predictions[name] = values
        return predictions

    def _claims(self, seconds: float) -> dict[str, float]:
        """Return each member's claim on the time, which grows with its weight and as it waits."""
        claims = {}
        for name in [*RECIPES, *self.pipelines]:
            weight, evidence = self.weights[name], self.weights.evidence(name)
            if weight > IDLE_WEIGHT or evidence <= 1 or self._costs[name][1] < IDLE_SHARE * seconds:
                claims[name] = weight + 0.2 / (1 + evidence)
        return dict(sorted(claims.items(), key=lambda claim: -claim[1]))

    def _refit(self, name: str, rows: Rows, deadline: float) -> Member:
        member = self.pipelines[name]
        try:
            return self._search.refit(member, rows, deadline) if np.ptp(rows.y) else member
        except ValueError as error:  # its hyperparameters may not suit so few rows, say
            print(f"{name} stays as it was: {error}")
            return member

    def _affordable(self, name: str, seconds: float, cells_per_second: float) -> int:
        """Return how many rows fit in `seconds`, at the speed last measured or else at a guess."""
        speed = cells_per_second / self._layout.width / max(1, self._info.n_classes / 2)
        if name in self._costs:
            rows, taken = self._costs[name]
            speed = max(rows, 1000) / (taken + 1e-3)
        return max(500, int(seconds * speed))
