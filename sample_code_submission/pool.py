"""Fitting the adaptive strategy's members afresh, in the time at hand, and blending them."""

from __future__ import annotations

import time
from collections import defaultdict
from typing import Any

import numpy as np

from ensemble import SELECTION_ROUNDS, Member, select_greedily
from features import Constructed, Features
from history import Layout, Rows, sample_of
from learners import RECIPES, Task, learn
from losses import brier, loss_for
from search import Search

Predictions = dict[str, np.ndarray]
HALF_LIVES_KEPT = 5
LEAST_ROWS = 50
LEAST_SECONDS = 0.2
IDLE_WEIGHT = 0.03  # a member below this sits out until the votes against it have faded
MEMORY = 0.8  # what a batch's verdict on the members counts for, one batch later
SELECTION_SPEED = 5_000_000


class Pool:
    """The recipes' learners and the search's pipelines, with a weight for each.

    Attributes
    ----------
    pipelines
        What the search found, by name.
    constructed
        The constructed features that the recipes get.
    """

    def __init__(self, info: Any, layout: Layout, search: Search) -> None:
        self._info, self._layout, self._search = info, layout, search
        self.pipelines: dict[str, Member] = {}
        self.constructed = Constructed()
        self._votes: dict[str, float] = defaultdict(float)
        self._ballots: dict[str, float] = defaultdict(float)
        self._speeds: dict[str, float] = {}  # training rows per second, as last measured

    def predict(self, rows: Rows, X: np.ndarray, batch_size: int, seconds: float) -> Predictions:
        """Fit members on `rows` while time lasts, weightiest first, and let each predict `X`."""
        started = time.monotonic()
        deadline = started + seconds
        rows = rows[-self._affordable("features", 0.2 * seconds, 2_000_000) :]
        features = Features(self._layout, rows, X, self.constructed)
        encoded = features.transform(X)
        self._measure("features", len(rows), started)
        # A member's claim on the time grows with its weight, and with how long it has sat out.
        claims = {
            name: self.weight(name) + 0.2 / (1 + self._ballots[name]) for name in self.names()
        }
        predictions: Predictions = {}
        for name in sorted(claims, key=lambda name: -claims[name]):
            started = time.monotonic()
            left = deadline - started
            idle = self.weight(name) < IDLE_WEIGHT and self._ballots[name] > 1
            if predictions and (idle or left < LEAST_SECONDS + (name in self.pipelines)):
                continue
            share = max(LEAST_SECONDS, left * max(0.15, claims[name] / sum(claims.values())))
            if name in self.pipelines:
                own = rows[-self._affordable(name, share / 2, 40_000) :]
                if len(np.unique(own.y)) > 1:
                    member = self._refit(self.pipelines[name], own, started + share / 2)
                    predictions[name] = member.predict(X)
                count = len(own)
            else:
                half_life = RECIPES[name].half_life * batch_size
                wanted = min(len(rows), max(LEAST_ROWS, HALF_LIVES_KEPT * half_life))
                count = min(int(wanted), self._affordable(name, 0.8 * share, 500_000))
                weights = 0.5 ** (np.arange(count)[::-1] / max(half_life, 10))
                task = Task(
                    features.train[-count:],
                    rows.y[-count:],
                    weights / np.sqrt(weights.mean()),
                    started + share,
                    self._info.seed,
                    self._info.cores,
                )
                predictions[name] = learn(RECIPES[name].learner, task, self._info.n_classes)(
                    encoded
                )
            self._measure(name, count, started)
            del claims[name]
        return {name: values for name, values in predictions.items() if values.any()}

    def names(self) -> list[str]:
        """Return every member's name."""
        return [*RECIPES, *self.pipelines]

    def weight(self, name: str) -> float:
        """Return a member's mean vote, over the batches in which it took part."""
        return self._votes[name] / self._ballots[name] if self._ballots[name] else 0.0

    def blend(self, predictions: Predictions) -> np.ndarray:
        """Return the weighted mean of the members' predictions."""
        weights = [self.weight(name) + 1e-6 for name in predictions]
        return np.average(list(predictions.values()), axis=0, weights=weights)

    def vote(
        self, predictions: Predictions, y: np.ndarray, seconds: float, trust: float = 1
    ) -> None:
        """Move the weights towards what would have been best on these out-of-sample predictions."""
        work = SELECTION_ROUNDS * len(predictions) * self._info.n_classes
        some = sample_of(len(y), np.clip(seconds * SELECTION_SPEED / work, 500, 20_000))
        candidates, y = [values[some] for values in predictions.values()], y[some]
        losses = np.array([brier(y, values).mean() for values in candidates])
        # One batch is a noisy judge, so three opinions are averaged: greedy selection by the
        # Brier score and by the metric, and equal weights for all that came close to the best.
        close = losses <= 1.1 * losses.min() + 1e-4
        opinions = [
            select_greedily(candidates, y, lambda y, values: brier(y, values).mean()),
            select_greedily(candidates, y, loss_for(self._info.metric)),
            close / close.sum(),
        ]
        self.doubt(MEMORY)
        for name, vote in zip(predictions, np.mean(opinions, axis=0)):
            self._votes[name] += trust * vote
            self._ballots[name] += trust

    def doubt(self, kept: float) -> None:
        """Let the earlier votes count for only this share."""
        for name in self.names():
            self._votes[name] *= kept
            self._ballots[name] *= kept

    def _refit(self, member: Member, rows: Rows, deadline: float) -> Member:
        try:
            return self._search.refit(member, rows, deadline)
        except ValueError as error:  # its hyperparameters may not suit so few rows, say
            print(f"{member.name} stays as it was: {error}")
            return member

    def _affordable(self, name: str, seconds: float, cells_per_second: float) -> int:
        guess = cells_per_second / self._layout.width / max(1, self._info.n_classes / 2)
        return max(500, int(seconds * self._speeds.get(name, guess)))

    def _measure(self, name: str, rows: int, started: float) -> None:
        self._speeds[name] = max(rows, 1000) / (time.monotonic() - started + 1e-3)

    def __str__(self) -> str:
        total = sum(map(self.weight, self.names())) or 1
        shares = {name: self.weight(name) / total for name in self.names()}
        ranked = sorted(shares.items(), key=lambda item: -item[1])
        return ", ".join(f"{name} {share:.2f}" for name, share in ranked if share >= 0.005)
