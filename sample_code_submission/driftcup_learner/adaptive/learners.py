"""The learners that recipes name. Each takes a `Fitting` and returns a function that predicts."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from ..rows import in_pieces
from .fitted import Forest, Layers
from .fitting import Chain, Fitting, Predictor
from .tuning import Tuning

try:
    from .lightgbm_trees import boosting, detrended_boosting, importances, multiplicative_boosting

    WITHOUT_LIGHTGBM = ""
except (ImportError, OSError) as error:  # the second, if its OpenMP library is missing
    from .sklearn_trees import boosting, importances  # noqa: F401

    detrended_boosting = boosting
    multiplicative_boosting = boosting
    WITHOUT_LIGHTGBM = f"LightGBM is not available ({error}); scikit-learn's boosting is used"


def learn(learner: Callable[[Fitting], Predictor], fitting: Fitting) -> Predictor:
    """Fit a learner on whichever classes the rows hold. Its predictions cover all classes."""
    objective = fitting.objective
    columns = objective.columns(fitting.y)
    y = objective.renumber(fitting.y, columns)
    fitted = learner(replace(fitting, y=y)) if np.ptp(y) else None
    return partial(_predict_all_columns, fitted, columns, objective.prior(fitting.y))


def _predict_all_columns(
    fitted: Predictor | None, columns: np.ndarray, prior: np.ndarray, X: np.ndarray
) -> np.ndarray:
    predictions = np.zeros((len(X), len(prior)), dtype=np.float32)
    predictions[:, columns] = in_pieces(fitted, X) if fitted else prior[columns]
    return np.nan_to_num(predictions)


def linear(fitting: Fitting) -> Predictor:
    """Logistic or ridge regression, which needs the fewest rows and so follows a drift soonest."""
    scale = _scaler(fitting)
    model = fitting.objective.Linear(max_iter=fitting.tuning.linear_iterations)
    with warnings.catch_warnings():  # its iterations are few on purpose
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(scale(fitting.X), fitting.y, fitting.weights)
    slopes = np.atleast_2d(model.coef_).T
    return Chain(scale, Layers([slopes], [model.intercept_], fitting.objective.width > 1))


def network(fitting: Fitting) -> Predictor:
    """A small neural network. It takes no weights, so its rows are drawn by weight instead."""
    tuning = fitting.tuning
    objective = fitting.objective
    scale = _scaler(fitting)
    X = scale(fitting.X)
    model = objective.Network(
        hidden_layer_sizes=tuning.network_layers,
        alpha=tuning.network_penalty,
        learning_rate_init=tuning.network_learning_rate,
        random_state=fitting.seed,
    )
    rng = np.random.default_rng(fitting.seed)
    chances = fitting.weights / fitting.weights.sum()
    n_drawn = int(np.clip(len(X), *tuning.network_epoch_rows))
    # Ever larger steps' worth of rows calm the descent, as a falling learning rate would.
    for rows_per_step in np.geomspace(*tuning.network_step_rows, tuning.network_epochs):
        drawn = rng.choice(len(X), n_drawn, p=chances)
        model.set_params(batch_size=int(rows_per_step))
        model.partial_fit(X[drawn], fitting.y[drawn], **objective.partial_fit_arguments(fitting.y))
        if fitting.is_due():
            break
    return Chain(scale, Layers(model.coefs_, model.intercepts_, objective.width > 1))


def forest(fitting: Fitting) -> Predictor:
    """Extremely randomised trees, which cost no more with many classes than with two."""
    tuning = fitting.tuning
    scale = _scaler(fitting)
    X = scale(fitting.X)
    model = fitting.objective.ExtraTrees(
        0,
        min_samples_leaf=tuning.forest_min_leaf + len(X) // tuning.forest_rows_per_leaf_step,
        max_features=tuning.forest_feature_fraction,
        warm_start=True,
        random_state=fitting.seed,
        n_jobs=fitting.threads,
    )
    trees = int(np.clip(tuning.forest_tree_rows / len(X), *tuning.forest_trees))
    for count in range(tuning.forest_step, trees + 1, tuning.forest_step):
        model.set_params(n_estimators=count)
        model.fit(X, fitting.y, fitting.weights)
        # These trees are deep, and have every class in a leaf.
        cost = tuning.forest_tree_cost + getattr(model, "n_classes_", 1) * tuning.forest_class_cost
        if fitting.is_due(count * cost):
            break
    return Chain(scale, Forest(model, fitting.objective.width > 1))


def _scaler(fitting: Fitting) -> Predictor:
    """Return a function that standardises columns, compresses outliers and imputes the mean.

    Unsteady columns shrink, so the penalty on large coefficients weighs more on them.
    """
    tuning = fitting.tuning
    values = fitting.X[:: 1 + len(fitting.X) // tuning.scaling_rows].astype(float)
    fewer = pd.DataFrame(values[:: 1 + len(values) // tuning.outlier_rows])
    low, high = fewer.quantile(list(tuning.outlier_quantiles)).to_numpy()
    sample = np.ma.masked_invalid(np.where(low < high, values.clip(low, high), values))
    centre = sample.mean(axis=0).filled(0).astype(np.float32)
    spread = sample.std(axis=0).filled(1).astype(np.float32)
    spread[spread < 1e-20] = np.inf
    size = tuning.linear_deviations * fitting.steadiness.astype(np.float32)
    return partial(in_pieces, partial(_scaled, centre, spread, size, tuning))


def _scaled(
    centre: np.ndarray, spread: np.ndarray, size: np.ndarray, tuning: Tuning, X: np.ndarray
) -> np.ndarray:
    limit = tuning.max_deviations
    deviations = np.nan_to_num((X - centre) / spread).clip(-limit, limit)
    return np.arcsinh(deviations / tuning.linear_deviations) * size


LEARNERS: dict[str, Callable[[Fitting], Predictor]] = {
    "boosting": boosting,
    "detrended-boosting": detrended_boosting,
    "multiplicative-boosting": multiplicative_boosting,
    "forest": forest,
    "linear": linear,
    "network": network,
}
