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
    fitting: Fitting, offsets: np.ndarray | None = None, **overrides: Any
) -> lightgbm.Booster:
    """Fit LightGBM, stopping early at the deadline. `overrides` are LightGBM's own parameters."""
    tuning = fitting.tuning
    settings = fitting.boosting
    is_narrow = fitting.X.shape[1] <= tuning.narrow_table_features
    usual_fraction = 1 if is_narrow else tuning.feature_fraction
    params = {
        **fitting.objective.lightgbm_parameters(fitting.y),
        "learning_rate": settings.learning_rate,
        "num_leaves": settings.num_leaves,
        "extra_trees": settings.extra_trees,
        "feature_fraction": settings.feature_fraction or usual_fraction,
        "feature_contri": _gain_factors(fitting, tuning.unsteady_gain),
        "max_bin": tuning.max_bins,
        "min_data_in_leaf": fitting.min_leaf_rows,
        "min_data_in_bin": tuning.min_bin_rows,
        "lambda_l2": tuning.boosting_penalty,
        "seed": fitting.seed,
        "num_threads": fitting.threads,
        "force_col_wise": True,
        "deterministic": True,
        "verbose": -1,
        **overrides,
    }
    data = lightgbm.Dataset(
        fitting.X, fitting.y, weight=fitting.weights, init_score=offsets, params=params
    )
    booster = lightgbm.Booster(params, data)
    fruitless = 0  # rounds in a row without a split; with random draws, the next may find one
    for _ in range(settings.rounds):
        fruitless = fruitless + 1 if booster.update() else 0
        if fruitless == tuning.fruitless_rounds or fitting.is_due(booster.num_trees()):
            break
    return booster.free_dataset()


def _gain_factors(fitting: Fitting, lowest: float) -> list[float] | None:
    """Return what a split's gain is multiplied by: from `lowest`, up to 1 on a steady feature."""
    if not fitting.boosting.prefers_steady:
        return None
    return (lowest + (1 - lowest) * fitting.steadiness).tolist()


def _predictor(fitting: Fitting, **overrides: Any) -> Predictor:
    predict = partial(fit_booster(fitting, **overrides).predict, num_threads=fitting.threads)
    return Chain(predict, fitting.objective.from_booster)  # type: ignore[arg-type]


def boosting(fitting: Fitting) -> Predictor:
    """Gradient-boosted trees."""
    return _predictor(fitting)


def detrended_boosting(fitting: Fitting) -> Predictor:
    """Trees that learn only how a row's label differs from the moving mean of the labels.

    Otherwise they spend their splits on telling good weeks from bad ones, which do not return. The
    newest mean is added back. For two classes, it is in log odds. A numeric target is also measured
    from a linear fit on its ids' past labels, which trees could follow only in coarse steps.
    """
    tuning = fitting.tuning
    if fitting.objective.width > 2:
        return boosting(fitting)
    is_binary = fitting.objective.width > 1
    y = (fitting.y if fitting.tempered_y is None else fitting.tempered_y).astype(float)
    window = max(tuning.min_trend_window, fitting.n_to_predict // tuning.trend_window_one_in)
    anchors = np.empty(0, int) if is_binary else fitting.past_labels
    past = np.nan_to_num(fitting.X[:, anchors]).astype(float)
    slopes = _slopes(past, y - uniform_filter1d(y, window), fitting.weights)
    trend = uniform_filter1d(y - past @ slopes, window)
    if is_binary:
        smoothing = tuning.trend_smoothing
        trend = logit((trend * window + smoothing * y.mean()) / (window + smoothing))
    factors = _gain_factors(fitting, tuning.detrended_unsteady_gain)
    booster = fit_booster(fitting, offsets=trend + past @ slopes, feature_contri=factors)
    newest = trend[-tuning.newest_trend_windows * window :].mean()
    trees: Any = partial(booster.predict, raw_score=True, num_threads=fitting.threads)
    steps: list[Any] = [partial(_from_anchor, trees, anchors, slopes, newest)]
    if is_binary:
        steps.append(expit)
    return Chain(*steps, fitting.objective.from_booster)


def _slopes(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the coefficients of least squares, with a touch of ridge."""
    weighted = X.T * weights
    return np.linalg.solve(weighted @ X + np.eye(X.shape[1]), weighted @ y)


def _from_anchor(
    trees: Predictor, anchors: np.ndarray, slopes: np.ndarray, level: float, X: np.ndarray
) -> np.ndarray:
    return trees(X) + level + np.nan_to_num(X[:, anchors]) @ slopes


def multiplicative_boosting(fitting: Fitting) -> Predictor:
    """Trees whose effects multiply, if the target has a long upper tail, like counts and prices."""
    y = fitting.y
    if skew(y) < fitting.tuning.min_multiplicative_skew:
        return boosting(fitting)
    floor = y.min()
    unit = y.mean() - floor
    predict = _predictor(
        replace(fitting, y=(y - floor) / unit),
        objective="tweedie",
        tweedie_variance_power=fitting.tuning.tweedie_power,
    )
    return Chain(predict, partial(np.multiply, unit), partial(np.add, floor))


def importances(fitting: Fitting) -> np.ndarray:
    """Return how much a few quick trees gain from each column."""
    booster = fit_booster(replace(fitting, boosting=fitting.tuning.importance_boosting))
    return booster.feature_importance("gain")
