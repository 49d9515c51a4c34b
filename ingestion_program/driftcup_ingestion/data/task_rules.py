"""What differs between classification and regression: their labels, and a valid answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import SubmissionError
from .labels import read_labels, read_numeric_labels

BINARY = "binary.classification"
MULTICLASS = "multiclass.classification"
REGRESSION = "regression"


class TaskRules(ABC):
    """A kind of problem.

    Attributes
    ----------
    name
        As in the info file.
    width
        The most numbers that a row's prediction can have.
    label_type
        The type of the labels that a model gets.
    """

    name: str
    width: int
    label_type: str

    @abstractmethod
    def read_labels(self, path: Path, allow_missing: bool) -> np.ndarray:
        """Read a ``.solution`` file. With `allow_missing`, NaN is a label that is withheld."""

    @abstractmethod
    def withheld(self, labels: np.ndarray) -> np.ndarray:
        """Tell which labels are missing."""

    @abstractmethod
    def expected(self, rows: int) -> str:
        """Describe a valid answer."""

    def validate(self, values: np.ndarray, rows: int) -> np.ndarray:
        """Return a model's answer as ``(rows,)`` or ``(rows, width)`` finite numbers."""
        squeezed = ((), (self.width,)) if rows == 1 else ()
        if values.shape not in ((rows,), (rows, 1), (rows, self.width), *squeezed):
            raise self.wrong_shape(list(values.shape), rows)
        values = values.reshape(rows, -1)
        _refuse(np.isnan(values), "NaN; return finite numbers")
        _refuse(np.isinf(values), "infinite; return finite numbers")
        return values if values.shape[1] > 1 else values[:, 0]

    def join(self, answers: list[np.ndarray]) -> np.ndarray:
        """Put the valid answers for a batch's steps end to end."""
        return answers[0] if len(answers) == 1 else np.concatenate(answers)

    def wrong_shape(self, shape: Any, rows: int) -> SubmissionError:
        """Explain what was expected in place of an answer of this shape."""
        known = isinstance(shape, list) and all(isinstance(size, int) for size in shape)
        return SubmissionError(
            "bad_prediction",
            f"predictions have the wrong shape; return {self.expected(rows)}",
            f"got {tuple(shape)!r:.60}" if known else "",
        )


class ClassificationRules(TaskRules):
    """Labels are class indexes."""

    label_type = "int64"

    def __init__(self, n_classes: int) -> None:
        self.name = BINARY if n_classes == 2 else MULTICLASS
        self.width = n_classes

    def read_labels(self, path: Path, allow_missing: bool) -> np.ndarray:
        return read_labels(path, self.width, allow_missing)

    def withheld(self, labels: np.ndarray) -> np.ndarray:
        return labels < 0

    def expected(self, rows: int) -> str:
        single = "scores for class 1" if self.width == 2 else "class indexes"
        return f"({rows},) {single} or ({rows}, {self.width}) probabilities"

    def validate(self, values: np.ndarray, rows: int) -> np.ndarray:
        values = super().validate(values, rows)
        if values.ndim > 1 or self.width == 2:
            return values
        _refuse(
            ~np.isin(values, np.arange(self.width))[:, None],
            f"not class indexes; return 0 to {self.width - 1}, "
            f"or ({rows}, {self.width}) probabilities",
        )
        return values.astype(np.int64)

    def join(self, answers: list[np.ndarray]) -> np.ndarray:
        if len({values.ndim for values in answers}) > 1:
            answers = [self._as_probabilities(values) for values in answers]
        return super().join(answers)

    def _as_probabilities(self, values: np.ndarray) -> np.ndarray:
        if values.ndim > 1:
            return values
        if self.width == 2:
            return np.column_stack([1 - values, values])
        return (values[:, None] == np.arange(self.width)).astype(float)


class RegressionRules(TaskRules):
    """Labels are numbers."""

    name = REGRESSION
    width = 1
    label_type = "float64"

    def read_labels(self, path: Path, allow_missing: bool) -> np.ndarray:
        return read_numeric_labels(path, allow_missing)

    def withheld(self, labels: np.ndarray) -> np.ndarray:
        return np.isnan(labels)

    def expected(self, rows: int) -> str:
        return f"({rows},) numbers"


def rules_for(n_classes: int | None) -> TaskRules:
    """Return the task that has so many classes, or none."""
    return ClassificationRules(n_classes) if n_classes else RegressionRules()


def _refuse(bad: np.ndarray, fault: str) -> None:
    rows = np.flatnonzero(bad.any(axis=1))
    if len(rows):
        raise SubmissionError(
            "bad_prediction",
            f"some predictions are {fault}",
            f"{len(rows)} of {len(bad)} rows, the first at index {rows[0]}",
        )
