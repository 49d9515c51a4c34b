"""How much each member of the adaptive strategy's ensemble counts."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from scipy.optimize import nnls

from ..objectives import Objective
from ..pending import Predictions
from ..rows import sample_of
from .tuning import Tuning


class Weights:
    """The members' weights, as a moving average of *votes* in which older ones fade.

    A batch's vote is the set of weights that would have been best on that batch.
    """

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._vote_sums: dict[str, float] = defaultdict(float)
        self._vote_counts: dict[str, float] = defaultdict(float)

    def __getitem__(self, name: str) -> float:
        """Return a member's mean vote, over the batches in which it took part."""
        count = self._vote_counts[name]
        return self._vote_sums[name] / count if count else 0.0

    def evidence(self, name: str) -> float:
        """Return how many votes a member's weight rests on, faded ones counting in part."""
        return self._vote_counts[name]

    def in_blend(self, name: str) -> float:
        """Return what a member counts for in a blend, which is never quite 0."""
        return self[name] + self._tuning.weight_floor

    def blend(self, predictions: Predictions) -> np.ndarray:
        """Return the weighted mean of the members' predictions."""
        weights = {name: self.in_blend(name) for name in predictions}
        total = sum(weight * predictions[name].astype(float) for name, weight in weights.items())
        return np.asarray(total) / sum(weights.values())

    def vote(
        self, predictions: Predictions, y: np.ndarray, objective: Objective, trust: float = 1
    ) -> None:
        """Move the weights towards what would have been best on these out-of-sample predictions."""
        if len(predictions) < 2:
            return
        self.fade(self._tuning.vote_memory)
        best = best_weights(list(predictions.values()), y, objective, self._tuning)
        for name, vote in zip(predictions, best):
            self._vote_sums[name] += trust * vote
            self._vote_counts[name] += trust

    def fade(self, kept: float) -> None:
        """Let the earlier votes count for only this share."""
        for name in self._vote_counts:
            self._vote_sums[name] *= kept
            self._vote_counts[name] *= kept

    def __str__(self) -> str:
        ranked = sorted(self._vote_counts, key=lambda name: -self[name])
        total = sum(self[name] for name in ranked) or 1
        shown = [name for name in ranked if self[name] >= self._tuning.min_reported_weight]
        return ", ".join(f"{name} {self[name] / total:.2f}" for name in shown) or "equal weights"


def best_weights(
    predictions: list[np.ndarray], y: np.ndarray, objective: Objective, tuning: Tuning
) -> np.ndarray:
    """Return the weights, none negative and with sum 1, whose blend has the least squared error.

    Under a ranking metric, a member's bias is not held against it. Nor is it in regression: two
    members whose biases happened to cancel would not do so again.
    """
    n_members = len(predictions)
    some = sample_of(len(y), tuning.max_vote_values / objective.width)
    errors = np.array([values[some] for values in predictions], dtype=float)
    errors -= objective.targets(y[some])
    if objective.ranks or objective.width == 1:
        errors -= errors.mean(axis=1, keepdims=True)
    flat = errors.reshape(n_members, -1)
    products = flat @ flat.T / errors.shape[1]  # weights w have the loss w @ products @ w
    best_loss = products.diagonal().min() + tuning.shrinkage_loss_floor
    ridge = best_loss * (tuning.shrinkage + tuning.shrinkage_rows / len(y))
    # Minimising w @ A @ w - 2 * sum(w) gives the same weights up to scale, and is least squares.
    root = np.linalg.cholesky(products + ridge * np.eye(n_members))
    weights, _ = nnls(root.T, np.linalg.solve(root, np.ones(n_members)))
    return weights / weights.sum()
