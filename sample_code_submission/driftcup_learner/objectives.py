"""What the learner optimises, and with which estimators, in classification and in regression.

Everywhere else, a prediction is a matrix with `width` columns: each class's probability, or the
standardised numeric target.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, neural_network

from . import losses

if not hasattr(ensemble, "HistGradientBoostingClassifier"):  # in auto-sklearn's scikit-learn
    from sklearn.experimental import enable_hist_gradient_boosting  # noqa: F401

MAX_ENCODED_CLASSES = 4
MAX_LOG = 700  # beyond which a float overflows


class Objective(ABC):
    """The labels' encoding, the losses and the estimators for one kind of target and one metric.

    Attributes
    ----------
    scale
        In regression, the mean and standard deviation by which labels are encoded, once known.
    ranks
        Whether only the order of a batch's predictions counts.
    has_cut
        Whether a row's answer depends on a `cut`, which is chosen for a batch as a whole.
    Linear, Network, RandomForest, ExtraTrees, Boosting
        scikit-learn's estimators for it.
    """

    name: str
    width: int
    scale: tuple[float, float] | None = None
    ranks: bool = False
    Linear: Any
    Network: Any
    RandomForest: Any
    ExtraTrees: Any
    Boosting: Any

    def __init__(self, metric: str) -> None:
        self.metric = metric

    def encode(self, y: np.ndarray) -> np.ndarray:
        """Return labels as the learner keeps them."""
        return y

    @property
    def has_cut(self) -> bool:
        return self.metric == "f1_metric" and self.width == 2

    def cut(self, predictions: np.ndarray) -> float:
        """Return the probability from which a row of this batch should count as positive."""
        # F1 is best when the cut is at half of the F1 that can be expected (Lipton et al., 2014).
        ordered = np.sort(predictions[:, 1])[::-1]
        expected = 2 * ordered.cumsum() / (ordered.sum() + np.arange(1, len(ordered) + 1))
        return max(expected.max() / 2, 1e-9)

    @abstractmethod
    def answer(self, predictions: np.ndarray, cut: float | None = None) -> np.ndarray:
        """Return what to hand in under the metric. Without a `cut`, these rows choose their own."""

    @abstractmethod
    def targets(self, y: np.ndarray) -> np.ndarray:
        """Return the perfect prediction."""

    @abstractmethod
    def prior(self, y: np.ndarray) -> np.ndarray:
        """Return the best constant prediction, as one row."""

    @abstractmethod
    def correct(self, predictions: np.ndarray, y: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        """Return whether each row was predicted rightly. `earlier` are the labels so far."""

    @abstractmethod
    def squared_losses(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Return each row's squared distance from the perfect prediction."""

    @abstractmethod
    def loss(self, y: np.ndarray, predictions: np.ndarray) -> float:
        """Return the loss that goes with the metric."""

    @abstractmethod
    def columns(self, y: np.ndarray) -> np.ndarray:
        """Return the columns of a prediction that a model fitted on `y` fills."""

    @abstractmethod
    def renumber(self, y: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return labels as a model that fills only those `columns` takes them."""

    def covered(self, y: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Tell which labels a model that fills those `columns` can predict."""
        return np.ones(len(y), dtype=bool)

    @abstractmethod
    def predict(self, estimator: Any, X: np.ndarray) -> np.ndarray:
        """Return a fitted estimator's columns.

        It gets doubles, since in single precision a row's result depends on where the row stands.
        """

    @abstractmethod
    def lightgbm_parameters(self, y: np.ndarray) -> dict[str, Any]:
        """Return LightGBM's objective for renumbered labels."""

    @abstractmethod
    def from_booster(self, scores: np.ndarray) -> np.ndarray:
        """Return LightGBM's output as columns."""

    def partial_fit_arguments(self, y: np.ndarray) -> dict[str, Any]:
        """Return what ``partial_fit`` needs besides the rows."""
        return {}

    def targets_to_encode(self, y: np.ndarray) -> np.ndarray:
        """Return the few columns of `targets` that target encoding uses."""
        return self.targets(y)

    def is_ranking(self, y: np.ndarray) -> bool:
        """Tell whether these rows are judged by the order of two classes."""
        return self.ranks and self.width == 2 and bool(np.ptp(y))

    def row_losses(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Return losses that can be compared in pairs."""
        if self.is_ranking(y):
            return losses.misranked(y, predictions)
        return self.squared_losses(y, predictions)


class ClassificationObjective(Objective):
    """Labels are class indexes."""

    name = "classification"
    Linear = linear_model.LogisticRegression
    Network = neural_network.MLPClassifier
    RandomForest = ensemble.RandomForestClassifier
    ExtraTrees = ensemble.ExtraTreesClassifier
    Boosting = ensemble.HistGradientBoostingClassifier

    def __init__(self, n_classes: int, metric: str = "") -> None:
        super().__init__(metric)
        self.width = n_classes
        self.ranks = metric in losses.RANKING_METRICS

    def answer(self, predictions: np.ndarray, cut: float | None = None) -> np.ndarray:
        if self.metric == "logloss_metric":  # a class that no member has seen may still come
            return 0.999 * predictions + 0.001 / self.width
        if not self.has_cut:
            return predictions
        return np.interp(predictions[:, 1], [0, cut or self.cut(predictions), 1], [0, 0.5, 1])

    def targets(self, y: np.ndarray) -> np.ndarray:
        return y[:, None] == np.arange(self.width)

    def prior(self, y: np.ndarray) -> np.ndarray:
        return np.bincount(y, minlength=self.width) / len(y)

    def correct(self, predictions: np.ndarray, y: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        return predictions.argmax(axis=1) == y

    def squared_losses(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return losses.brier(y, predictions)

    def loss(self, y: np.ndarray, predictions: np.ndarray) -> float:
        return losses.loss_for(self.metric)(y, predictions)

    def columns(self, y: np.ndarray) -> np.ndarray:
        return np.unique(y)

    def renumber(self, y: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.searchsorted(columns, y)

    def covered(self, y: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.isin(y, columns)

    def predict(self, estimator: Any, X: np.ndarray) -> np.ndarray:
        return estimator.predict_proba(X.astype(float))

    def lightgbm_parameters(self, y: np.ndarray) -> dict[str, Any]:
        count = int(y.max()) + 1
        if count == 2:
            return {"objective": "binary"}
        return {"objective": "multiclass", "num_class": count}

    def from_booster(self, scores: np.ndarray) -> np.ndarray:
        return scores if scores.ndim == 2 else np.column_stack([1 - scores, scores])

    def partial_fit_arguments(self, y: np.ndarray) -> dict[str, Any]:
        return {"classes": np.arange(y.max() + 1)}

    def targets_to_encode(self, y: np.ndarray) -> np.ndarray:
        by_size = np.argsort(-np.bincount(y), kind="stable")
        return y[:, None] == by_size[: max(1, min(len(by_size) - 1, MAX_ENCODED_CLASSES))]


class RegressionObjective(Objective):
    """Labels are numbers, standardised by the first ones that are encoded.

    Under RMSLE it is their logarithms that are learnt, for which it is the squared error.
    """

    name = "regression"
    width = 1
    Linear = linear_model.Ridge
    Network = neural_network.MLPRegressor
    RandomForest = ensemble.RandomForestRegressor
    ExtraTrees = ensemble.ExtraTreesRegressor
    Boosting = ensemble.HistGradientBoostingRegressor

    def encode(self, y: np.ndarray) -> np.ndarray:
        if self.metric == "rmsle_metric":
            y = np.log1p(y.clip(0))
        if self.scale is None:
            spread = y.std() if np.ptp(y) else abs(y[0]) or 1.0
            self.scale = (y.mean(), spread)
        mean, spread = self.scale
        return ((y - mean) / spread).clip(-1e12, 1e12)

    def answer(self, predictions: np.ndarray, cut: float | None = None) -> np.ndarray:
        assert self.scale
        mean, spread = self.scale
        values = predictions[:, 0].astype(float) * spread + mean
        return np.expm1(values.clip(0, MAX_LOG)) if self.metric == "rmsle_metric" else values

    def targets(self, y: np.ndarray) -> np.ndarray:
        return y[:, None]

    def prior(self, y: np.ndarray) -> np.ndarray:
        return np.array([y.mean()])

    def correct(self, predictions: np.ndarray, y: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        """A row is correct if its error is at most half of the labels' mean absolute deviation."""
        return np.abs(predictions[:, 0] - y) <= np.abs(earlier - earlier.mean()).mean() / 2

    def squared_losses(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return (predictions[:, 0] - y) ** 2

    def loss(self, y: np.ndarray, predictions: np.ndarray) -> float:
        power = 1 if self.metric in ("mae_metric", "wape_metric") else 2
        return float(np.mean(np.abs(predictions.reshape(-1) - y) ** power))

    def columns(self, y: np.ndarray) -> np.ndarray:
        return np.zeros(1, dtype=int)

    def renumber(self, y: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return y

    def predict(self, estimator: Any, X: np.ndarray) -> np.ndarray:
        return estimator.predict(X.astype(float)).reshape(-1, 1)

    def lightgbm_parameters(self, y: np.ndarray) -> dict[str, Any]:
        return {"objective": "regression"}

    def from_booster(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, None]


def objective_for(n_classes: int | None, metric: str = "") -> Objective:
    """Return the objective for so many classes, or for regression if `n_classes` is None."""
    return ClassificationObjective(n_classes, metric) if n_classes else RegressionObjective(metric)
