"""Gradient-boosted trees by scikit-learn, for where LightGBM is not available."""

from __future__ import annotations

import time
from functools import partial

import numpy as np

from .fitting import Fitting, Predictor


def boosting(fitting: Fitting) -> Predictor:
    """Fit a few rounds, and then as many more as their speed leaves time for."""
    tuning = fitting.tuning
    settings = fitting.boosting
    started = time.monotonic()
    model = fitting.objective.Boosting(
        max_iter=tuning.timed_rounds,
        learning_rate=settings.learning_rate,
        max_bins=tuning.max_bins,
        max_leaf_nodes=tuning.small_tree_leaves if settings.extra_trees else settings.num_leaves,
        min_samples_leaf=fitting.min_leaf_rows,
        l2_regularization=tuning.boosting_penalty,
        early_stopping=False,
        warm_start=True,
        random_state=fitting.seed,
    )
    # It cannot bin a column that has only missing values.
    X = np.where(np.isnan(fitting.X).all(axis=0), 0, fitting.X)
    model.fit(X, fitting.y, fitting.weights)
    now = time.monotonic()
    rounds_per_second = tuning.timed_rounds / (now - started + 1e-4)
    more = int(tuning.further_rounds_share * (fitting.deadline - now) * rounds_per_second)
    if more > 0:
        model.set_params(max_iter=min(settings.rounds, tuning.timed_rounds + more))
        model.fit(X, fitting.y, fitting.weights)
    return partial(fitting.objective.predict, model)


def importances(fitting: Fitting) -> np.ndarray:
    """Return how much a few quick trees gain from each column."""
    tuning = fitting.tuning
    forest = fitting.objective.RandomForest(
        tuning.importance_trees,
        max_depth=tuning.importance_depth,
        max_features=tuning.importance_feature_fraction,
        max_samples=tuning.importance_row_fraction,
        random_state=fitting.seed,
    )
    forest.fit(np.nan_to_num(fitting.X).clip(-1e30, 1e30), fitting.y)
    return forest.feature_importances_
