"""A scikit-learn estimator as a model that follows a stream."""

from __future__ import annotations

from collections import deque
from numbers import Integral
from typing import Any, Literal, Union

import numpy as np
import pandas as pd

from driftcup_ingestion.child.frames import FrameBuilder
from driftcup_ingestion.child.ready_made import class_scores
from driftcup_ingestion.errors import UsageError

Refit = Union[int, Literal["all", "partial_fit"]]


def is_estimator(model: object) -> bool:
    """Tell a scikit-learn estimator from an object that has the methods of a ``Model``."""
    return hasattr(model, "get_params") and not (
        isinstance(model, type) or hasattr(model, "update")
    )


def check_refit(estimator: object, refit: Refit) -> None:
    """Refuse a way of refitting that does not exist, or that the estimator lacks."""
    if refit == "partial_fit" and not hasattr(estimator, "partial_fit"):
        raise UsageError(
            f"refit='partial_fit': {type(estimator).__name__} has no partial_fit; "
            "give refit='all', or a number of batches"
        )
    is_count = isinstance(refit, Integral) and not isinstance(refit, bool) and int(refit) >= 0
    if not is_count and refit not in ("all", "partial_fit"):
        raise UsageError(
            f"refit must be a number of batches, 'all' or 'partial_fit', not {refit!r}"
        )


class Refitting:
    """Fits a clone of `estimator` on the last `refit` labelled batches, or updates one.

    Attributes
    ----------
    fitted
        The clone that predicts. None until the rows have shown two classes.
    """

    def __init__(self, info: Any, estimator: Any, refit: Refit) -> None:
        self.fitted: Any = None
        self._classes: np.ndarray | None = None  # those of its columns, if they were renumbered
        self._info, self._estimator, self._refit = info, estimator, refit
        kept = None if isinstance(refit, str) else max(1, int(refit))
        self._batches: deque[tuple[pd.DataFrame, np.ndarray]] = deque(maxlen=kept)

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Learn from the training data, which counts as one batch."""
        self._shares = np.bincount(y, minlength=self._info.n_classes) / len(y)
        if self._refit != "partial_fit":
            self._fit_again(X, y)
        elif self._shares.all():
            self.fitted = self._clone()
            self.fitted.fit(X, y)
        else:  # after a plain fit, the classes that come later would be refused
            self.fitted = self._clone()
            self.fitted.partial_fit(X, y, classes=np.arange(self._info.n_classes))

    def predict(self, X: pd.DataFrame) -> Any:
        """Return the estimator's probabilities, or what it has in their place."""
        if self.fitted is None:
            return np.tile(self._shares, (len(X), 1))
        return class_scores(self.fitted, X, self._info.n_classes, self._classes)

    def update(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Take in a labelled batch."""
        if self._refit == "partial_fit":
            self.fitted.partial_fit(X, y)
        elif self._refit:
            self._fit_again(X, y)

    def _fit_again(self, X: pd.DataFrame, y: np.ndarray) -> None:
        self._batches.append((X, y))
        frames, labels = zip(*self._batches)
        y = np.concatenate(labels)
        if not np.ptp(y):  # most estimators refuse that
            kept = "that class is predicted" if self.fitted is None else "the last fit stays"
            self._info.report("warning", f"the rows to fit on hold one class only, so {kept}")
            return
        rows = FrameBuilder(self._info.feature_types, list(X.columns), False).join(frames)
        fitted = self._clone()
        last_step = fitted.steps[-1][1] if hasattr(fitted, "steps") else fitted
        if type(last_step).__module__.startswith("xgboost"):  # it refuses a gap among the classes
            self._classes, y = np.unique(y, return_inverse=True)
        fitted.fit(rows.copy(), y)
        self.fitted = fitted

    def _clone(self) -> Any:
        from sklearn.base import clone

        return clone(self._estimator)
