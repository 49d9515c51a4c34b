"""What a learner is given, and what it returns."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..objectives import Objective
from .tuning import BoostingSettings, Tuning

Predictor = Callable[[np.ndarray], np.ndarray]


def threads_for(X: np.ndarray, cores: int, tuning: Tuning) -> int:
    """Return how many of the cores to use for these rows.

    On few rows threads gain little, and on a busy machine they wait for each other at every step.
    """
    return min(cores, 1 + X.size // tuning.cells_per_thread)


@dataclass(frozen=True)
class Fitting:
    """Weighted rows to learn from, with the limits and the settings for learning from them.

    Attributes
    ----------
    steadiness
        How little each feature has moved between these rows and those to predict. Of two features
        that explain the labels equally well, the learners prefer the steadier.
    deadline, n_to_predict
        The `time.monotonic` by which the model should be fitted and have predicted so many rows.
    boosting
        The settings of the trees, if the learner is a gradient-boosted one.
    past_labels
        The columns that hold the past labels of each row's ids.
    tempered_y
        What stands for `y` in a moving mean, if the user has weighted the rows.
    """

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    steadiness: np.ndarray
    objective: Objective
    deadline: float
    n_to_predict: int
    seed: int
    cores: int
    tuning: Tuning
    boosting: BoostingSettings
    past_labels: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    tempered_y: np.ndarray | None = None

    @property
    def threads(self) -> int:
        """How many of the cores to use."""
        return threads_for(self.X, self.cores, self.tuning)

    @property
    def min_leaf_rows(self) -> int:
        """The fewest rows in a leaf of a boosted tree."""
        rows = len(self.y) / self.tuning.rows_per_min_leaf
        return int(np.clip(rows, *self.tuning.min_leaf_range))

    def is_due(self, trees: float = 0) -> bool:
        """Tell whether fitting must stop, for so many trees to predict by the deadline."""
        predicting = trees * self.n_to_predict * self.tuning.tree_seconds
        return time.monotonic() + predicting > self.deadline


class Chain:
    """Functions applied one after the other. Unlike a lambda, it can be pickled."""

    def __init__(self, *steps: Predictor) -> None:
        self._steps = steps

    def __call__(self, X: np.ndarray) -> np.ndarray:
        for step in self._steps:
            X = np.asarray(step(X))
        return X
