"""How much each member of the adaptive strategy's ensemble counts."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit

from ..objectives import Objective
from ..pending import Predictions
from ..rows import sample_of
from .tuning import Tuning


class Weights:
    """The members' weights, as a moving average of *votes* in which older ones fade.

    A batch's vote is the set of weights that would have been best on that batch. Votes can favour
    members that fail badly on rows unlike any before. So a safe member, which cannot extrapolate,
    keeps a share of the blend until the voted weights have clearly beaten it.
    """

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._vote_sums: dict[str, float] = defaultdict(float)
        self._vote_counts: dict[str, float] = defaultdict(float)
        self._lead = np.zeros(2)  # over the safe member, and that lead's variance
        self._is_tried_only = True  # until a batch has voted, and not just held-out rows
        self._levels: list[tuple[float, float]] = []  # batches' mean labels, and mean errors

    def __getitem__(self, name: str) -> float:
        """Return a member's weight."""
        safe = self._safe_share()
        return (1 - safe) * self.voted(name) + safe * (name == self._tuning.safe_member)

    def voted(self, name: str) -> float:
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

    def shortfall(self, lag: int) -> float:
        """Return what to add to a numeric blend that trails a target which keeps rising or falling.

        It is the least that the last batches' errors, and the target's last step, all call for.
        """
        if len(self._levels) < self._tuning.trailing_batches:
            return 0.0
        means, errors = np.array(self._levels).T
        calls = np.append(errors, (means[-1] - means[-2]) * (1 + lag))
        return float(calls.min() if calls.min() > 0 else min(0, calls.max()))

    def vote(
        self,
        predictions: Predictions,
        y: np.ndarray,
        objective: Objective,
        weights: np.ndarray | None = None,
        is_trial: bool = False,
    ) -> None:
        """Move the weights towards what would have been best on these out-of-sample predictions."""
        tuning = self._tuning
        if objective.width == 1 and not is_trial:
            mean = np.average(y, weights=weights)
            level = (mean, mean - np.average(self.blend(predictions).ravel(), weights=weights))
            self._levels = [*self._levels, level][-tuning.trailing_batches :]
        if len(predictions) < 2:
            return
        some = sample_of(len(y), tuning.max_vote_values / objective.width)
        errors = np.array([values[some] for values in predictions.values()], dtype=float)
        errors -= objective.targets(y[some])
        if objective.ranks:  # a constant offset changes no ranking
            errors -= errors.mean(axis=1, keepdims=True)
        if weights is not None:
            errors *= np.sqrt(weights[some] / weights[some].mean())[:, None]
        best = best_weights(errors, len(y), tuning)
        before = np.array([self.voted(name) for name in predictions])
        trust = tuning.first_vote_trust if is_trial else 1
        self._fade(tuning.vote_memory)
        for name, vote in zip(predictions, best):
            self._vote_sums[name] += trust * vote
            self._vote_counts[name] += trust
        self._is_tried_only = is_trial
        if tuning.safe_member in predictions:
            voted = before / before.sum() if before.any() and not is_trial else best
            safe = errors[list(predictions).index(tuning.safe_member)]
            self._lead += _lead(np.tensordot(voted, errors, 1), safe, tuning) * [trust, trust**2]

    def begin_concept(self) -> None:
        """Let the votes so far count for little."""
        self._fade(self._tuning.vote_memory_after_drift)
        self._levels = []

    def _fade(self, kept: float) -> None:
        self._lead *= [kept, kept**2]
        for name in self._vote_counts:
            self._vote_sums[name] *= kept
            self._vote_counts[name] *= kept

    def _safe_share(self) -> float:
        tuning = self._tuning
        if not self._vote_counts.get(tuning.safe_member):
            return 0.0
        errors = self._lead[0] / np.sqrt(self._lead[1] + 1e-12)
        wanted = tuning.trial_lead if self._is_tried_only else tuning.later_lead
        share = float(expit(tuning.lead_steepness * (wanted - errors)))
        return max(share, tuning.least_safe_share) if self._is_tried_only else share

    def __str__(self) -> str:
        ranked = sorted(self._vote_counts, key=lambda name: -self[name])
        total = sum(self[name] for name in ranked) or 1
        shown = [name for name in ranked if self[name] >= self._tuning.min_reported_weight]
        return ", ".join(f"{name} {self[name] / total:.2f}" for name in shown) or "equal weights"


def best_weights(errors: np.ndarray, n_rows: int, tuning: Tuning) -> np.ndarray:
    """Return the weights, none negative and with sum 1, whose blend has the least squared error.

    `errors` is by member, row and column. In regression, two members whose biases happened to
    cancel would not do so again. So each is charged for its own bias, beyond the least of any.
    """
    n_members, n_sampled, width = errors.shape
    biases = errors.mean(axis=1, keepdims=True) * (width == 1)
    flat = (errors - biases).reshape(n_members, -1)
    sizes = np.abs(biases[:, 0, 0])
    products = flat @ flat.T / n_sampled  # weights w have the loss w @ products @ w
    products += np.diag(tuning.bias_cost * (sizes - sizes.min()) ** 2)
    best_loss = products.diagonal().min() + tuning.shrinkage_loss_floor
    ridge = best_loss * (tuning.shrinkage + tuning.shrinkage_rows / n_rows)
    # Minimising w @ A @ w - 2 * sum(w) gives the same weights up to scale, and is least squares.
    root = np.linalg.cholesky(products + ridge * np.eye(n_members))
    weights, _ = nnls(root.T, np.linalg.solve(root, np.ones(n_members)))
    return weights / weights.sum()


def _lead(errors: np.ndarray, others: np.ndarray, tuning: Tuning) -> np.ndarray:
    """Return the share by which squared `errors` are below the `others`, and that share's variance.

    It is measured over runs of rows, since neighbours are alike.
    """
    own, other = ((one**2).sum(axis=1) for one in (errors, others))
    if len(own) < tuning.lead_blocks:
        return np.zeros(2)
    gains = (other - own) / ((own.mean() + other.mean()) / 2 + tuning.gain_loss_floor)
    means = np.array([part.mean() for part in np.array_split(gains, tuning.lead_blocks)])
    return np.array([means.mean(), means.var(ddof=1) / len(means)])
