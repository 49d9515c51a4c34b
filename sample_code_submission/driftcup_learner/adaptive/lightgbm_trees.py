"""Gradient-boosted trees, by LightGBM."""

from __future__ import annotations

from typing import Any

import lightgbm
import numpy as np

from .fitting import Fitting, Predictor


def fit_booster(fitting: Fitting, rounds: int = 120, **changes: Any) -> lightgbm.Booster:
    """Fit LightGBM, stopping early at the deadline."""
    rows = len(fitting.y)
    params = {
        **fitting.task.objective(fitting.y),
        "learning_rate": 0.07,
        "max_bin": 127,
        "min_data_in_leaf": int(np.clip(rows / 25, 2, 20)),
        "min_data_in_bin": 1,
        "lambda_l2": 3.0,
        "feature_fraction": 0.7 if fitting.X.shape[1] > 5 else 1,  # a tree needs a few to combine
        "feature_contri": (0.5 + fitting.steadiness / 2).tolist(),  # multiplies a split's gain
        "seed": fitting.seed,
        "num_threads": fitting.cores,
        "force_col_wise": True,
        "deterministic": True,
        "verbose": -1,
        **changes,
    }
    data = lightgbm.Dataset(fitting.X, fitting.y, weight=fitting.weights, params=params)
    booster = lightgbm.Booster(params, data)
    for _ in range(rounds):
        if booster.update() or fitting.is_due(booster.num_trees()):
            break
    return booster.free_dataset()


def boosting(fitting: Fitting, **changes: Any) -> Predictor:
    """Gradient-boosted trees."""
    booster, task = fit_booster(fitting, **changes), fitting.task

    def predict(X: np.ndarray) -> np.ndarray:
        scores = np.asarray(booster.predict(X, num_threads=fitting.cores))
        return task.from_booster(scores)

    return predict


def importances(fitting: Fitting) -> np.ndarray:
    """Return how much a few quick trees gain from each column."""
    return fit_booster(fitting, rounds=20, learning_rate=0.3).feature_importance("gain")
