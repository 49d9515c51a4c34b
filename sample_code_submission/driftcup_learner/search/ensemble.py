"""Fitted models, and weighted ensembles of them."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..history import in_pieces
from ..losses import Loss
from ..objectives import task_for

SELECTION_ROUNDS = 25


@dataclass(eq=False)
class Member:
    """A fitted model with the encoder that it was trained behind.

    `classes` are the class indexes of the classifier's columns; it may not have seen them all.
    In regression `n_classes` is None, and the one column is 0.
    """

    name: str
    encoder: Any
    classifier: Any
    classes: np.ndarray
    n_classes: int | None
    size: int = 0
    seconds_per_row: float = 0.0

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return a probability for every class, or the amount, and note how long that took."""
        return in_pieces(self._predict, X)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        features = self.encoder.transform(X)
        started = time.monotonic()
        task = task_for(self.n_classes)
        probabilities = np.zeros((len(X), task.width), dtype=np.float32)
        try:
            probabilities[:, self.classes] = np.nan_to_num(task.predict(self.classifier, features))
        except ValueError as error:  # a pipeline can overflow on values far outside its training
            print(f"{self.name} abstains: {error}")
        # Padding the count keeps a small call's fixed cost from passing for a cost per row.
        self.seconds_per_row = (time.monotonic() - started) / max(len(X), 1000)
        return probabilities


class Ensemble:
    """The members that have weight, heaviest first."""

    def __init__(self, members: Sequence[Member] = (), weights: Any = ()) -> None:
        pairs = [(member, float(weight)) for member, weight in zip(members, weights) if weight > 0]
        self.weights = dict(sorted(pairs, key=lambda pair: -pair[1]))

    def predict(self, X: np.ndarray, seconds: float) -> np.ndarray | None:
        """Average the members that fit in `seconds`. Return None if none does."""
        deadline = time.monotonic() + seconds
        parts, weights = [], []
        for member, weight in self.weights.items():
            if time.monotonic() + member.seconds_per_row * len(X) < deadline:
                parts.append(member.predict(X))
                weights.append(weight)
        return np.average(parts, axis=0, weights=weights) if parts else None

    def __str__(self) -> str:
        return ", ".join(f"{member.name} {weight:.2f}" for member, weight in self.weights.items())


def select_greedily(predictions: Sequence[np.ndarray], y: np.ndarray, loss: Loss) -> np.ndarray:
    """Return weights by Caruana's method: again and again, add the member that helps most."""
    counts, total = np.zeros(len(predictions)), np.zeros_like(predictions[0])
    for size in range(1, SELECTION_ROUNDS + 1):
        best = int(np.argmin([loss(y, (total + candidate) / size) for candidate in predictions]))
        counts[best] += 1
        total += predictions[best]
    return counts / counts.sum()
