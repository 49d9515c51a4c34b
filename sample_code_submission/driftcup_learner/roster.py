"""The fitted members that answer a batch's steps, and what a call of each one costs."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .pending import Predictions

Transform = Callable[[np.ndarray], np.ndarray]
MIN_WEIGHT = 0.02  # of the total; a lighter member would cost a call and barely move the answer
COST_MEMORY = 0.9  # what a measured cost counts for, one call later
COST_SPIKE = 3  # a call that took more than so many times the usual was probably interrupted
COST_FADING = 0.998  # with each call that is skipped, so that one slow call bans nothing for good


class Cost:
    """The seconds that something usually takes, for a unit of work. It is 0 until measured."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def record(self, seconds: float) -> None:
        """Take in a measurement."""
        if not self.seconds:
            self.seconds = seconds
            return
        believed = min(seconds, COST_SPIKE * self.seconds)
        self.seconds = COST_MEMORY * self.seconds + (1 - COST_MEMORY) * believed

    def fade(self) -> None:
        """Note a call that was skipped."""
        self.seconds *= COST_FADING


@dataclass(frozen=True)
class Voter:
    """A fitted member with its weight. Those with the same `encode` share its result."""

    name: str
    weight: float
    predict: Transform
    encode: Transform = np.asarray
    rows: int = 0  # that it was fitted on


class Roster:
    """The members that stay fitted, with fixed weights, for all steps of one batch.

    Parameters
    ----------
    class_shares
        What the blended probabilities are divided by, if every class is to count the same.
    offset
        What is added to a blend of numbers.
    is_judged
        Whether the strategy wants each member's predictions back with the labels.

    Attributes
    ----------
    voters, answering
        All members, the heaviest first; and those that are heavy enough to be asked.
    """

    def __init__(
        self,
        voters: Sequence[Voter] = (),
        class_shares: np.ndarray | None = None,
        offset: float = 0.0,
        is_judged: bool = False,
    ) -> None:
        self.voters = sorted(voters, key=lambda voter: -voter.weight)
        self._class_shares = class_shares
        self._offset = offset
        self._is_judged = is_judged
        least = MIN_WEIGHT * sum(voter.weight for voter in voters)
        heavy = [voter for voter in self.voters if voter.weight >= least]
        self.answering = heavy or self.voters
        self._costs = {voter.name: Cost() for voter in self.answering}

    def least_cost(self) -> float:
        """Return the cheapest member's seconds for a unit of work, or 0 until all are measured."""
        return min(cost.seconds for cost in self._costs.values())

    def full_cost(self) -> float:
        """Return the seconds that the members take for a unit of work, if none is left out."""
        return sum(cost.seconds for cost in self._costs.values())

    def predict(self, X: np.ndarray, work: float, deadline: float) -> tuple[np.ndarray, float]:
        """Blend as many members as the `deadline` allows, but at least one.

        Returns
        -------
        predictions
            Their weighted mean.
        member_seconds
            The time that the members took, without the encoding.
        """
        encodings: dict[Transform, np.ndarray] = {}
        parts: list[np.ndarray] = []
        weights = []
        member_seconds = 0.0
        cheapest = min(self._costs.values(), key=lambda cost: cost.seconds)
        for voter in sorted(self.answering, key=self._price):
            cost = self._costs[voter.name]
            is_last_resort = cost is cheapest and not parts
            if not is_last_resort and time.monotonic() + cost.seconds * work > deadline:
                cost.fade()
                continue
            features = _encoded(voter, X, encodings)
            started = time.monotonic()
            parts.append(voter.predict(features))
            weights.append(voter.weight)
            taken = time.monotonic() - started
            cost.record(taken / work)
            member_seconds += taken
        return self._blend(parts, weights), member_seconds

    def answer(self, X: np.ndarray) -> np.ndarray:
        """Blend all members that count. This looks at no clock, and changes nothing."""
        encodings: dict[Transform, np.ndarray] = {}
        return self.combine({v.name: v.predict(_encoded(v, X, encodings)) for v in self.answering})

    def combine(self, predictions: Predictions) -> np.ndarray:
        """Blend the predictions of the members that count."""
        parts = [predictions[voter.name] for voter in self.answering]
        return self._blend(parts, [voter.weight for voter in self.answering])

    def _blend(self, parts: list[np.ndarray], weights: list[float]) -> np.ndarray:
        blended = np.average(parts, axis=0, weights=weights) + self._offset
        return blended if self._class_shares is None else balanced(blended, self._class_shares)

    def member_predictions(self, X: np.ndarray, seconds: float) -> Predictions:
        """Let the members predict a whole batch, even the lightest, while `seconds` last."""
        if not self._is_judged:
            return {}
        deadline = time.monotonic() + seconds
        encodings: dict[Transform, np.ndarray] = {}
        predictions = {}
        for voter in self.voters:
            if time.monotonic() >= deadline:
                break
            predictions[voter.name] = voter.predict(_encoded(voter, X, encodings))
        return predictions

    def _price(self, voter: Voter) -> float:
        """Return the seconds that a member takes for each unit of weight that it brings."""
        return self._costs[voter.name].seconds / voter.weight


def balanced(probabilities: np.ndarray, class_shares: np.ndarray) -> np.ndarray:
    """Return the probabilities as if all classes were equally common."""
    ratios = probabilities / class_shares
    return ratios / ratios.sum(axis=1, keepdims=True)


def _encoded(voter: Voter, X: np.ndarray, encodings: dict[Transform, np.ndarray]) -> np.ndarray:
    if voter.encode not in encodings:
        encodings[voter.encode] = voter.encode(X)
    return encodings[voter.encode]
