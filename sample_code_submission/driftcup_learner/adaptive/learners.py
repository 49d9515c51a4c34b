"""The adaptive strategy's fast learners."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from ..history import in_pieces
from .fitting import Chain, Fitting, Predictor

try:
    from .lightgbm_trees import boosting, importances, levelled_boosting, scaling_boosting

    WITHOUT_LIGHTGBM = ""
except (ImportError, OSError) as error:  # the second, if its OpenMP library is missing
    from .sklearn_trees import boosting, importances  # noqa: F401

    levelled_boosting = scaling_boosting = boosting
    WITHOUT_LIGHTGBM = f"LightGBM is not available ({error}); scikit-learn's boosting stands in"

warnings.filterwarnings("ignore", category=ConvergenceWarning)


def learn(learner: Callable[[Fitting], Predictor], fitting: Fitting) -> Predictor:
    """Fit a learner on whichever classes the rows hold. Its predictions cover all classes."""
    task = fitting.task
    columns, constant = task.columns(fitting.y), task.prior(fitting.y)
    y = task.renumber(fitting.y, columns)
    fitted = learner(replace(fitting, y=y)) if np.ptp(y) else None
    return partial(_widened, fitted, columns, constant)


def _widened(
    fitted: Predictor | None, columns: np.ndarray, constant: np.ndarray, X: np.ndarray
) -> np.ndarray:
    predictions = np.zeros((len(X), len(constant)), dtype=np.float32)
    predictions[:, columns] = in_pieces(fitted, X) if fitted else constant[columns]
    return np.nan_to_num(predictions)


def linear(fitting: Fitting) -> Predictor:
    """Logistic or ridge regression, which needs the fewest rows and so follows a drift soonest."""
    scale, task = _scaler(fitting), fitting.task
    model = task.Linear(max_iter=60).fit(scale(fitting.X), fitting.y, fitting.weights)
    return Chain(scale, partial(task.predict, model))


def network(fitting: Fitting) -> Predictor:
    """A small neural network. It takes no weights, so its rows are drawn by weight instead."""
    scale, task, rng = _scaler(fitting), fitting.task, np.random.default_rng(fitting.seed)
    X, chances = scale(fitting.X), fitting.weights / fitting.weights.sum()
    model = task.Network(
        hidden_layer_sizes=(64,),
        alpha=0.01,
        batch_size=256,
        learning_rate_init=0.01,
        random_state=fitting.seed,
    )
    steps = 20
    for step in range(steps):
        drawn = rng.choice(len(X), int(np.clip(len(X), 2048, 16_384)), p=chances)
        model.partial_fit(X[drawn], fitting.y[drawn], **task.first_step(fitting.y))
        # scikit-learn has no public way to let Adam's step size decay.
        model._optimizer.learning_rate_init = 0.01 * (1 - (step + 1) / (steps + 1))
        if fitting.is_due():
            break
    return Chain(scale, partial(task.predict, model))


def forest(fitting: Fitting) -> Predictor:
    """Extremely randomised trees, which cost no more with many classes than with two."""
    scale, task = _scaler(fitting), fitting.task
    X = scale(fitting.X)
    model = task.ExtraTrees(
        0,
        min_samples_leaf=2 + len(X) // 5000,
        max_features=0.4,
        warm_start=True,
        random_state=fitting.seed,
        n_jobs=fitting.threads,
    )
    trees = int(np.clip(2_000_000 / len(X), 20, 150))  # with more rows, each tree is surer
    for count in range(10, trees + 1, 10):
        model.set_params(n_estimators=count).fit(X, fitting.y, fitting.weights)
        # These trees are deep, and have every class in a leaf.
        if fitting.is_due(count * (2 + getattr(model, "n_classes_", 1) / 8)):
            break
    return Chain(scale, partial(task.predict, model))


def _scaler(fitting: Fitting) -> Predictor:
    """Return a function that standardises columns, tames outliers and fills gaps with the mean.

    Unsteady columns shrink, so the penalty on large coefficients weighs more on them.
    """
    values = fitting.X[:: 1 + len(fitting.X) // 20_000].astype(float)
    low, high = pd.DataFrame(values[:: 1 + len(values) // 2000]).quantile([0.01, 0.99]).to_numpy()
    sample = np.ma.masked_invalid(np.where(low < high, values.clip(low, high), values))
    centre = sample.mean(axis=0).filled(0).astype(np.float32)
    spread = sample.std(axis=0).filled(1).astype(np.float32)
    spread[spread < 1e-20] = np.inf
    size = 3 * fitting.steadiness.astype(np.float32)
    return partial(in_pieces, partial(_scaled, centre, spread, size))


def _scaled(centre: np.ndarray, spread: np.ndarray, size: np.ndarray, X: np.ndarray) -> np.ndarray:
    return np.arcsinh(np.nan_to_num((X - centre) / spread).clip(-50, 50) / 3) * size


quick_boosting = partial(boosting, rounds=40, learning_rate=0.2, feature_fraction=1.0)
plain_boosting = partial(boosting, feature_contri=None)  # as a feature may rightly move, too
random_boosting = partial(boosting, extra_trees=True, learning_rate=0.12)
shallow_boosting = partial(
    boosting, rounds=150, learning_rate=0.06, num_leaves=5, feature_fraction=0.5
)
level_boosting = partial(levelled_boosting, rounds=200, num_leaves=16, extra_trees=True)
long_boosting = partial(
    scaling_boosting, rounds=400, learning_rate=0.05, feature_fraction=0.5, feature_contri=None
)
