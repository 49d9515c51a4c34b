"""How much each member of the adaptive strategy counts."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from scipy.optimize import nnls

from ..history import sample_of
from ..objectives import Task
from ..pending import Predictions

MEMORY = 0.7  # what a batch's vote counts for, one batch later
MAX_VALUES = 200_000  # of each member's probabilities, in one vote
# A vote is pulled towards equal weights: always a little, and much when it rests on few rows.
PULL, PULL_ROWS = 0.02, 30


class Weights:
    """Each batch's labels vote on the members' predictions for it, and older votes fade."""

    def __init__(self) -> None:
        self._votes: dict[str, float] = defaultdict(float)
        self._ballots: dict[str, float] = defaultdict(float)

    def __getitem__(self, name: str) -> float:
        """Return a member's mean vote, over the batches in which it took part."""
        return self._votes[name] / self._ballots[name] if self._ballots[name] else 0.0

    def evidence(self, name: str) -> float:
        """Return how many votes a member's weight rests on, faded ones counting in part."""
        return self._ballots[name]

    def blend(self, predictions: Predictions) -> np.ndarray:
        """Return the weighted mean of the members' predictions."""
        weights = {name: self[name] + 1e-6 for name in predictions}
        total = sum(weight * predictions[name].astype(float) for name, weight in weights.items())
        return np.asarray(total) / sum(weights.values())

    def vote(self, predictions: Predictions, y: np.ndarray, task: Task, trust: float = 1) -> None:
        """Move the weights towards what would have been best on these out-of-sample predictions."""
        if len(predictions) < 2:
            return
        self.fade(MEMORY)
        for name, vote in zip(predictions, best_weights(list(predictions.values()), y, task)):
            self._votes[name] += trust * vote
            self._ballots[name] += trust

    def fade(self, kept: float) -> None:
        """Let the earlier votes count for only this share."""
        for name in self._ballots:
            self._votes[name] *= kept
            self._ballots[name] *= kept

    def __str__(self) -> str:
        ranked = sorted(self._ballots, key=lambda name: -self[name])
        total = sum(self[name] for name in ranked) or 1
        shown = [f"{name} {self[name] / total:.2f}" for name in ranked if self[name] >= 0.005]
        return ", ".join(shown) or "equal weights"


def best_weights(predictions: list[np.ndarray], y: np.ndarray, task: Task) -> np.ndarray:
    """Return the weights, none negative and with sum 1, whose blend has the least squared error.

    Where the task `ranks`, an error that a member makes on all rows alike is not held against it.
    Nor is it with amounts: two members whose levels happened to cancel would not do so again.
    """
    n_members, some = len(predictions), sample_of(len(y), MAX_VALUES / task.width)
    errors = np.array([values[some] for values in predictions], dtype=float)
    errors -= task.targets(y[some])
    if task.ranks or task.width == 1:
        errors -= errors.mean(axis=1, keepdims=True)
    flat = errors.reshape(n_members, -1)
    products = flat @ flat.T / errors.shape[1]  # weights w have the score w @ products @ w
    pull = (products.diagonal().min() + 1e-4) * (PULL + PULL_ROWS / len(y))
    # Minimising w @ A @ w - 2 * sum(w) gives the same weights up to scale, and is least squares.
    root = np.linalg.cholesky(products + pull * np.eye(n_members))
    weights = nnls(root.T, np.linalg.solve(root, np.ones(n_members)))[0]
    return weights / weights.sum()
