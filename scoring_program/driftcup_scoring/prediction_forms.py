"""What differs between classification and regression."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Union

import numpy as np

from .metrics import CLASSIFICATION, REGRESSION
from .readers import (
    MAX_CLASSES,
    PredictionError,
    Reference,
    ScoringError,
    read_numeric_labels,
    read_solution,
)


@dataclass(frozen=True)
class ClassificationForm:
    """Unless `exact`, `n_classes` is the number that the solutions show, and may be too low."""

    n_classes: int
    exact: bool = True
    name = CLASSIFICATION
    label_type = np.int64

    def scores(self, values: np.ndarray, rows: int) -> np.ndarray:
        """Return one column of scores per class, from any of the three forms of prediction."""
        n_classes = self.n_classes
        width = _checked(values, rows).shape[1]
        if width == n_classes or (width > n_classes and not self.exact):
            return values
        if width > 1:
            raise PredictionError(
                f"expected 1 or {n_classes} columns of predictions, found {width}"
            )
        if n_classes == 2:
            return np.hstack([1 - values, values])
        if not np.isin(values, np.arange(n_classes if self.exact else MAX_CLASSES)).all():
            raise PredictionError(f"expected class indexes from 0 to {n_classes - 1}")
        return (values == np.arange(max(n_classes, int(values.max()) + 1))).astype(np.float64)

    def constant(self, y: np.ndarray) -> np.ndarray:
        """Return the batch's class shares for every row."""
        shares = np.bincount(y, minlength=self.n_classes) / len(y)
        return np.broadcast_to(shares, (len(y), self.n_classes))

    def perfect(self, y: np.ndarray) -> np.ndarray:
        """Return the prediction of one who knows the labels."""
        return y[:, None] == np.arange(self.n_classes)


@dataclass(frozen=True)
class RegressionForm:
    """Labels and predictions are numbers."""

    name = REGRESSION
    label_type = np.float64

    def scores(self, values: np.ndarray, rows: int) -> np.ndarray:
        """Return one number per row."""
        if (width := _checked(values, rows).shape[1]) > 1:
            raise PredictionError(f"expected 1 column of predictions, found {width}")
        return values[:, 0]

    def constant(self, y: np.ndarray) -> np.ndarray:
        """Return the batch's mean for every row."""
        return np.full(len(y), y.mean())

    def perfect(self, y: np.ndarray) -> np.ndarray:
        """Return the prediction of one who knows the labels."""
        return y


PredictionForm = Union[ClassificationForm, RegressionForm]


def form_for(n_classes: int | None) -> PredictionForm:
    """Return the task that has so many classes, or none."""
    return ClassificationForm(n_classes) if n_classes else RegressionForm()


def read_labels(reference: Reference, name: str) -> tuple[PredictionForm, list[np.ndarray]]:
    """Return the task of this `name`, and each test batch's labels."""
    if name == REGRESSION:
        return RegressionForm(), [read_numeric_labels(path) for path in reference.solutions]
    labels = [read_solution(path).astype(np.int16) for path in reference.solutions]
    return ClassificationForm(*_count_classes(reference, labels)), labels


def _checked(values: np.ndarray, rows: int) -> np.ndarray:
    if len(values) != rows:
        raise PredictionError(f"expected {rows} rows of predictions, found {len(values)}")
    finite = np.isfinite(values).all(axis=1)
    if not finite.all():
        raise PredictionError(f"row {finite.argmin() + 1} of the predictions is NaN or infinite")
    return values


def _count_classes(reference: Reference, labels: list[np.ndarray]) -> tuple[int, bool]:
    """Return the number of classes, and whether the info file states it."""
    seen = max(2, *(int(y.max()) + 1 for y in labels))
    task = reference.info.get("task", "")
    stated = reference.info.get("label_num", "")
    if task.startswith("binary"):
        stated = "2"
    if not stated.isdecimal():
        return seen, False
    if seen > max(2, int(stated)):
        raise ScoringError(
            f"{reference.name}: the solutions hold class {seen - 1}, but the info file allows "
            f"{stated} classes; correct its task or label_num"
        )
    return max(2, int(stated)), True
