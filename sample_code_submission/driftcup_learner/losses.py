"""How wrong probabilities are, row by row and as a whole."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

Loss = Callable[[np.ndarray, np.ndarray], float]
RANKING_METRICS = ("auc_metric", "ap_metric")


def brier(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return each row's squared distance between the probabilities and the truth."""
    squares = np.einsum("ij,ij->i", probabilities, probabilities)
    return squares - 2 * probabilities[np.arange(len(y)), y] + 1


def misranked(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return, for each row of the rarer of two classes, the share of the other that outranks it.

    The mean is 1 - AUC. A tie counts half.
    """
    rare = rarer_class(y)
    own = probabilities[y == rare, rare]
    others = np.sort(probabilities[y != rare, rare])
    ranks = np.searchsorted(others, own) + np.searchsorted(others, own, "right")
    return 1 - ranks / (2 * len(others))


def rarer_class(y: np.ndarray) -> int:
    """Return which of the classes 0 and 1 has fewer rows."""
    return int(y.mean() <= 0.5)


def is_ranking(metric: str, y: np.ndarray, probabilities: np.ndarray) -> bool:
    """Tell whether these rows are judged by the order of two classes."""
    return metric in RANKING_METRICS and probabilities.shape[1] == 2 and bool(np.ptp(y))


def loss_for(metric: str) -> Loss:
    """Return the loss that goes with a dataset's metric. The Brier score breaks ties."""

    def loss(y: np.ndarray, probabilities: np.ndarray) -> float:
        if is_ranking(metric, y, probabilities):
            wrong = misranked(y, probabilities).mean()
        elif metric == "bac_metric":
            counts = np.bincount(y)
            misses = np.bincount(y, probabilities.argmax(axis=1) != y)
            wrong = float(np.mean(misses[counts > 0] / counts[counts > 0]))
        elif metric == "acc_metric":
            wrong = np.mean(probabilities.argmax(axis=1) != y)
        else:
            wrong = 0.0
        return float(wrong + 1e-4 * brier(y, probabilities).mean(dtype=float))

    return loss
