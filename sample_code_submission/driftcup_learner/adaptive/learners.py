"""The adaptive strategy's fast learners."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

try:
    import lightgbm
except OSError as error:
    if "libomp" not in str(error) and "libgomp" not in str(error):
        raise
    raise ImportError(
        "LightGBM needs an OpenMP library: run `brew install libomp` on macOS, or "
        "`apt install libgomp1` on Linux"
    ) from error

Predictor = Callable[[np.ndarray], np.ndarray]
TREE_SECONDS = 6e-8  # about what one tree takes to predict one row
warnings.filterwarnings("ignore", category=ConvergenceWarning)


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

    def is_due(self, trees: float = 0) -> bool:
        """Tell whether fitting must stop, for so many trees to predict by the deadline."""
        return time.monotonic() + trees * self.n_to_predict * TREE_SECONDS > self.deadline


def learn(learner: Callable[[Fitting], Predictor], fitting: Fitting, n_classes: int) -> Predictor:
    """Fit a learner on whichever classes the rows hold. Its predictions cover all classes."""
    classes, y = np.unique(fitting.y, return_inverse=True)
    fitted = learner(replace(fitting, y=y)) if len(classes) > 1 else None

    def predict(X: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(X), n_classes), dtype=np.float32)
        probabilities[:, classes] = fitted(X) if fitted else 1
        return np.nan_to_num(probabilities)

    return predict


def fit_booster(fitting: Fitting, rounds: int = 120, **changes: Any) -> lightgbm.Booster:
    """Fit LightGBM, stopping early at the deadline."""
    rows, n_classes = len(fitting.y), int(fitting.y.max()) + 1
    params = {
        "objective": "binary" if n_classes == 2 else "multiclass",
        "num_class": 1 if n_classes == 2 else n_classes,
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
    booster = fit_booster(fitting, **changes)

    def predict(X: np.ndarray) -> np.ndarray:
        scores = np.asarray(booster.predict(X, num_threads=fitting.cores))
        return scores if scores.ndim == 2 else np.column_stack([1 - scores, scores])

    return predict


def linear(fitting: Fitting) -> Predictor:
    """Logistic regression, which needs the fewest rows and so follows a drift soonest."""
    scale = _scaler(fitting)
    model = LogisticRegression(max_iter=60).fit(scale(fitting.X), fitting.y, fitting.weights)
    return lambda X: model.predict_proba(scale(X))


def network(fitting: Fitting) -> Predictor:
    """A small neural network. It takes no weights, so its rows are drawn by weight instead."""
    scale, rng = _scaler(fitting), np.random.default_rng(fitting.seed)
    X, chances = scale(fitting.X), fitting.weights / fitting.weights.sum()
    model = MLPClassifier(
        (64,), alpha=0.01, batch_size=256, learning_rate_init=0.01, random_state=fitting.seed
    )
    steps = 20
    for step in range(steps):
        drawn = rng.choice(len(X), int(np.clip(len(X), 2048, 16_384)), p=chances)
        model.partial_fit(X[drawn], fitting.y[drawn], classes=np.arange(fitting.y.max() + 1))
        # scikit-learn has no public way to let Adam's step size decay.
        model._optimizer.learning_rate_init = 0.01 * (1 - (step + 1) / (steps + 1))
        if fitting.is_due():
            break
    return lambda X: model.predict_proba(scale(X))


def forest(fitting: Fitting) -> Predictor:
    """Extremely randomised trees, which cost no more with many classes than with two."""
    scale = _scaler(fitting)
    X = scale(fitting.X)
    model = ExtraTreesClassifier(
        0,
        min_samples_leaf=2 + len(X) // 5000,
        max_features=0.4,
        warm_start=True,
        random_state=fitting.seed,
        n_jobs=fitting.cores,
    )
    trees = int(np.clip(2_000_000 / len(X), 20, 150))  # with more rows, each tree is surer
    for count in range(10, trees + 1, 10):
        model.set_params(n_estimators=count).fit(X, fitting.y, fitting.weights)
        # These trees are deep, and have every class in a leaf.
        if fitting.is_due(count * (2 + model.n_classes_ / 8)):
            break
    return lambda X: model.predict_proba(scale(X))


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
    return lambda X: np.arcsinh(np.nan_to_num((X - centre) / spread).clip(-50, 50) / 3) * size


quick_boosting = partial(boosting, rounds=40, learning_rate=0.2, feature_fraction=1.0)
plain_boosting = partial(boosting, feature_contri=None)  # as a feature may rightly move, too
random_boosting = partial(boosting, extra_trees=True, learning_rate=0.12)
