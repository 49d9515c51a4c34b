"""Gradient-boosted trees, by LightGBM."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import lightgbm
import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit, logit
from scipy.stats import skew

from .fitting import Chain, Fitting, Predictor


def fit_booster(
    fitting: Fitting, rounds: int = 120, offsets: np.ndarray | None = None, **changes: Any
) -> lightgbm.Booster:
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
        "num_threads": fitting.threads,
        "force_col_wise": True,
        "deterministic": True,
        "verbose": -1,
        **changes,
    }
    data = lightgbm.Dataset(
        fitting.X, fitting.y, weight=fitting.weights, init_score=offsets, params=params
    )
    booster = lightgbm.Booster(params, data)
    for _ in range(rounds):
        if booster.update() or fitting.is_due(booster.num_trees()):
            break
    return booster.free_dataset()


def boosting(fitting: Fitting, **changes: Any) -> Predictor:
    """Gradient-boosted trees."""
    predict = partial(fit_booster(fitting, **changes).predict, num_threads=fitting.threads)
    return Chain(predict, fitting.task.from_booster)  # type: ignore[arg-type]


def levelled_boosting(fitting: Fitting, **changes: Any) -> Predictor:
    """Trees that learn only how a row differs from its neighbours in time.

    Otherwise they spend their splits on telling good weeks from bad ones, which do not return. The
    newest level is added back. For two classes, the level is in log odds.
    """
    y, window = fitting.y.astype(float), max(50, fitting.n_to_predict // 4)
    level, is_amount = uniform_filter1d(y, window), fitting.task.width == 1
    if not is_amount:
        level = logit((level * window + 20 * y.mean()) / (window + 20))
    steady = (0.1 + 0.9 * fitting.steadiness).tolist()
    booster = fit_booster(fitting, offsets=level, feature_contri=steady, **changes)
    raw = partial(booster.predict, raw_score=True, num_threads=fitting.threads)
    steps: list[Any] = [
        raw,
        partial(np.add, level[-2 * window :].mean()),
        *[expit] * (not is_amount),
    ]
    return Chain(*steps, fitting.task.from_booster)


def scaling_boosting(fitting: Fitting, **changes: Any) -> Predictor:
    """Trees whose effects multiply, if amounts have a long upper tail, as counts and prices do."""
    floor, y = fitting.y.min(), fitting.y
    if skew(y) < 0.5:
        return boosting(fitting, **changes)
    unit = y.mean() - floor
    tweedie = {"objective": "tweedie", "tweedie_variance_power": 1.3}
    predict = boosting(replace(fitting, y=(y - floor) / unit), **tweedie, **changes)
    return Chain(predict, partial(np.multiply, unit), partial(np.add, floor))


def importances(fitting: Fitting) -> np.ndarray:
    """Return how much a few quick trees gain from each column."""
    return fit_booster(fitting, rounds=20, learning_rate=0.3).feature_importance("gain")
