"""Fitted models, and weighted ensembles of them."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..losses import Loss
from ..objectives import objective_for
from ..rows import in_pieces
from .preprocessing import Encoder, LastEncoding

SELECTION_ROUNDS = 25


@dataclass(eq=False)
class Member:
    """An ensemble member: a fitted model, with the encoder that makes its features.

    `classes` are the class indexes of the classifier's columns; it may not have seen them all.
    In regression `classifier` is a regressor, `n_classes` is None, and the one column is 0. Its
    output is measured from `level`.
    """

    name: str
    encoder: Encoder
    classifier: Any
    classes: np.ndarray
    n_classes: int | None
    size: int = 0
    seconds_per_row: float = 0.0
    level: float = 0

    def predict(self, X: np.ndarray, shared: LastEncoding | None = None) -> np.ndarray:
        """Return a probability for every class, or the numeric target, and note the time taken.

        Members that predict the same rows in turn save time if they get the same `shared`.
        """
        return in_pieces(partial(self._predict, shared), X)

    def _predict(self, shared: LastEncoding | None, X: np.ndarray) -> np.ndarray:
        features = shared.transform(self.encoder, X) if shared else self.encoder.transform(X)
        started = time.monotonic()
        objective = objective_for(self.n_classes)
        probabilities = np.zeros((len(X), objective.width), dtype=np.float32)
        try:
            predicted = objective.predict(self.classifier, features)
            probabilities[:, self.classes] = np.nan_to_num(predicted) + self.level
        except ValueError as error:  # a pipeline can overflow on values far outside its training
            print(f"{self.name} cannot predict these rows: {error}")
        # Padding the count keeps a small call's fixed cost from passing for a cost per row.
        self.seconds_per_row = (time.monotonic() - started) / max(len(X), 1000)
        return probabilities


class Ensemble:
    """The members that have weight, heaviest first."""

    def __init__(self, members: Sequence[Member] = (), weights: Iterable[float] = ()) -> None:
        pairs = [(member, float(weight)) for member, weight in zip(members, weights) if weight > 0]
        self.weights = dict(sorted(pairs, key=lambda pair: -pair[1]))

    def predict(self, X: np.ndarray, seconds: float) -> np.ndarray | None:
        """Average the members that fit in `seconds`. Return None if none does."""
        deadline = time.monotonic() + seconds
        shared = LastEncoding()
        parts = []
        weights = []
        for member, weight in self.weights.items():
            if time.monotonic() + member.seconds_per_row * len(X) < deadline:
                parts.append(member.predict(X, shared))
                weights.append(weight)
        return np.average(parts, axis=0, weights=weights) if parts else None

    def __str__(self) -> str:
        return ", ".join(f"{member.name} {weight:.2f}" for member, weight in self.weights.items())


def select_greedily(predictions: Sequence[np.ndarray], y: np.ndarray, loss: Loss) -> np.ndarray:
    """Return weights by Caruana's method: again and again, add the member that helps most."""
    counts = np.zeros(len(predictions))
    total = np.zeros_like(predictions[0])
    for size in range(1, SELECTION_ROUNDS + 1):
        best = int(np.argmin([loss(y, (total + candidate) / size) for candidate in predictions]))
        counts[best] += 1
        total += predictions[best]
    return counts / counts.sum()
