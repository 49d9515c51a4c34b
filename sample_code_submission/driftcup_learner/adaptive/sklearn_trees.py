"""Gradient-boosted trees by scikit-learn, for where LightGBM is not available."""

from __future__ import annotations

import time
from functools import partial
from typing import Any

import numpy as np

from .fitting import Fitting, Predictor

FIRST_ROUNDS = 10


def boosting(
    fitting: Fitting,
    rounds: int = 120,
    learning_rate: float = 0.07,
    num_leaves: int = 31,
    extra_trees: bool = False,
    **lightgbm_only: Any,
) -> Predictor:
    """Fit a few rounds, and then as many more as their speed leaves time for."""
    task, started = fitting.task, time.monotonic()
    model = task.Boosting(
        max_iter=FIRST_ROUNDS,
        learning_rate=learning_rate,
        max_bins=127,
        max_leaf_nodes=8 if extra_trees else num_leaves,  # small trees stand in for random splits
        min_samples_leaf=int(np.clip(len(fitting.y) / 25, 2, 20)),
        l2_regularization=3.0,
        early_stopping=False,
        warm_start=True,
        random_state=fitting.seed,
    )
    X = np.where(np.isnan(fitting.X).all(axis=0), 0, fitting.X)  # it cannot bin only gaps
    model.fit(X, fitting.y, fitting.weights)
    now = time.monotonic()
    more = int(0.8 * FIRST_ROUNDS * (fitting.deadline - now) / (now - started + 1e-4))
    if more > 0:
        model.set_params(max_iter=min(rounds, FIRST_ROUNDS + more))
        model.fit(X, fitting.y, fitting.weights)
    return partial(task.predict, model)


def importances(fitting: Fitting) -> np.ndarray:
    """Return how much a few quick trees gain from each column."""
    forest = fitting.task.RandomForest(
        10, max_depth=6, max_features=0.2, max_samples=0.5, random_state=fitting.seed
    )
    return forest.fit(np.nan_to_num(fitting.X).clip(-1e30, 1e30), fitting.y).feature_importances_
