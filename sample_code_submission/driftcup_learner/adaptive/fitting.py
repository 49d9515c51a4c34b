"""What a fast learner is given, and what it returns."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..objectives import Classification, Task

Predictor = Callable[[np.ndarray], np.ndarray]
TREE_SECONDS = 6e-8  # about what one tree takes to predict one row
CELLS_PER_THREAD = 100_000


def threads_for(X: np.ndarray, cores: int) -> int:
    """Return how many cores these rows are worth.

    On few rows threads gain little, and on a busy machine they wait for each other at every step.
    """
    return min(cores, 1 + X.size // CELLS_PER_THREAD)


@dataclass(frozen=True)
class Fitting:
    """Weighted rows to learn from, and the means to do it with.

    `steadiness` says how little each feature has moved between these rows and those to predict.
    Of two features that explain the labels equally well, the learners prefer the steadier.
    """

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    deadline: float
    seed: int
    cores: int
    steadiness: np.ndarray
    n_to_predict: int = 0
    task: Task = field(default_factory=lambda: Classification(2))

    @property
    def threads(self) -> int:
        """How many of the cores to use."""
        return threads_for(self.X, self.cores)

    def is_due(self, trees: float = 0) -> bool:
        """Tell whether fitting must stop, for so many trees to predict by the deadline."""
        return time.monotonic() + trees * self.n_to_predict * TREE_SECONDS > self.deadline


class Chain:
    """Functions applied one after the other. Unlike a lambda, it can be pickled."""

    def __init__(self, *steps: Predictor) -> None:
        self._steps = steps

    def __call__(self, X: np.ndarray) -> np.ndarray:
        for step in self._steps:
            X = np.asarray(step(X))
        return X
