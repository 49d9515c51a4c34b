"""The adaptive strategy's fast learners."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from ..tasks import Classification, Task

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
    task: Task = field(default_factory=lambda: Classification(2))

    def is_due(self, trees: float = 0) -> bool:
        """Tell whether fitting must stop, for so many trees to predict by the deadline."""
        return time.monotonic() + trees * self.n_to_predict * TREE_SECONDS > self.deadline


def learn(learner: Callable[[Fitting], Predictor], fitting: Fitting) -> Predictor:
    """Fit a learner on whichever classes the rows hold. Its predictions cover all classes."""
    task = fitting.task
    columns, constant = task.columns(fitting.y), task.prior(fitting.y)
    y = task.renumber(fitting.y, columns)
    fitted = learner(replace(fitting, y=y)) if np.ptp(y) else None

    def predict(X: np.ndarray) -> np.ndarray:
        predictions = np.zeros((len(X), task.width), dtype=np.float32)
        predictions[:, columns] = fitted(X) if fitted else constant[columns]
        return np.nan_to_num(predictions)

    return predict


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


def linear(fitting: Fitting) -> Predictor:
    """Logistic or ridge regression, which needs the fewest rows and so follows a drift soonest."""
    scale, task = _scaler(fitting), fitting.task
    model = task.Linear(max_iter=60).fit(scale(fitting.X), fitting.y, fitting.weights)
    return lambda X: task.predict(model, scale(X))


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
    return lambda X: task.predict(model, scale(X))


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
        n_jobs=fitting.cores,
    )
    trees = int(np.clip(2_000_000 / len(X), 20, 150))  # with more rows, each tree is surer
    for count in range(10, trees + 1, 10):
        model.set_params(n_estimators=count).fit(X, fitting.y, fitting.weights)
        # These trees are deep, and have every class in a leaf.
        if fitting.is_due(count * (2 + getattr(model, "n_classes_", 1) / 8)):
            break
    return lambda X: task.predict(model, scale(X))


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
