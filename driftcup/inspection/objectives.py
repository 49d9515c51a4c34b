"""What an inspection's models predict: each class's probability, or a standardised number.

Either way a prediction is a matrix, and so are the `targets` that it is held against.
"""

from __future__ import annotations

from typing import Any, Union

import numpy as np

MOST_CLASSES = 30  # that get trees of their own
MOST_ENCODED = 4  # classes by whose shares a category is described


class ClassObjective:
    """Classification, with the labels `y`."""

    def __init__(self, y: np.ndarray, n_classes: int, metric: str) -> None:
        self._y = y
        self._n_classes = n_classes
        self._metric = metric

    def targets(self, rows: np.ndarray) -> np.ndarray:
        """Return the perfect prediction."""
        return self._y[rows, None] == np.arange(self._n_classes)

    def constant(self, rows: np.ndarray) -> np.ndarray:
        """Return the classes' shares."""
        return np.asarray(self.targets(rows).mean(axis=0))

    def losses(self, predictions: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return each row's Brier score."""
        return np.asarray(((predictions - self.targets(rows)) ** 2).sum(axis=1))

    def for_encoding(self, rows: np.ndarray) -> np.ndarray:
        """Return the targets of the commonest classes."""
        by_size = np.argsort(-np.bincount(self._y[rows]), kind="stable")
        return self.targets(rows)[:, by_size[: np.clip(len(by_size) - 1, 1, MOST_ENCODED)]]

    def for_boosting(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        """Return the columns that trees will fill, their labels, and LightGBM's objective.

        The label of a row whose class gets no trees is NaN.
        """
        y = self._y[rows]
        commonest = np.argsort(-np.bincount(y), kind="stable")[:MOST_CLASSES]
        classes = np.intersect1d(commonest, y)
        labels = np.where(np.isin(y, classes), np.searchsorted(classes, y), np.nan)
        if len(classes) == 2:
            return classes, labels, {"objective": "binary"}
        return classes, labels, {"objective": "multiclass", "num_class": len(classes)}

    def from_trees(self, output: np.ndarray) -> np.ndarray:
        """Return LightGBM's output with a column for each class that has trees."""
        return np.column_stack([1 - output, output]) if output.ndim == 1 else output

    def answer(self, probabilities: np.ndarray) -> np.ndarray:
        """Return what a submission would hand in under the metric."""
        if self._metric == "bac_metric":  # every class counts the same, however rare
            balanced = probabilities / (probabilities.mean(axis=0) + 1e-3)
            return balanced / balanced.sum(axis=1, keepdims=True)
        if self._metric == "logloss_metric":  # a class may come that training lacked
            return 0.999 * probabilities + 0.001 / self._n_classes
        if self._metric == "f1_metric" and self._n_classes == 2:
            return np.interp(probabilities[:, 1], [0, _f1_threshold(probabilities), 1], [0, 0.5, 1])
        return probabilities


class NumberObjective:
    """Regression, with the labels `y`."""

    def __init__(self, y: np.ndarray, metric: str) -> None:
        self._power = 1 if metric in ("mae_metric", "wape_metric") else 2
        self._in_logs = metric == "rmsle_metric"
        y = np.log1p(y.clip(0)) if self._in_logs else y
        self._mean = y.mean()
        self._scale = y.std() if np.ptp(y) else 1.0
        self._y = (y - self._mean) / self._scale

    def targets(self, rows: np.ndarray) -> np.ndarray:
        """Return the perfect prediction."""
        return self._y[rows, None]

    def constant(self, rows: np.ndarray) -> np.ndarray:
        """Return the best constant: the median where errors count by their size, else the mean."""
        return np.asarray((np.median if self._power == 1 else np.mean)(self.targets(rows), axis=0))

    def losses(self, predictions: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return each row's error, squared unless the metric takes it as it is."""
        return np.asarray(np.abs(predictions[:, 0] - self._y[rows]) ** self._power)

    def for_encoding(self, rows: np.ndarray) -> np.ndarray:
        """Return the targets by whose mean a category is described."""
        return self.targets(rows)

    def for_boosting(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        """Return the one column that trees will fill, their labels, and LightGBM's objective."""
        return np.zeros(1, int), self._y[rows], {"objective": f"l{self._power}"}

    def from_trees(self, output: np.ndarray) -> np.ndarray:
        """Return LightGBM's output as a column."""
        return output[:, None]

    def answer(self, predictions: np.ndarray) -> np.ndarray:
        """Return the predictions in the target's own units."""
        values = predictions[:, 0] * self._scale + self._mean
        return np.expm1(values) if self._in_logs else values


Objective = Union[ClassObjective, NumberObjective]


def _f1_threshold(probabilities: np.ndarray) -> float:
    """Return half of the best F1 that can be expected, the best cut (Lipton et al., 2014)."""
    hits = np.sort(probabilities[:, 1])[::-1].cumsum()
    halves = hits / (hits[-1] + np.arange(1, len(hits) + 1))
    return max(float(halves.max()), 1e-9)
