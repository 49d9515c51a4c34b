"""A scikit-learn estimator as a model that follows a stream."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Literal, Union

import numpy as np
import pandas as pd

from driftcup_ingestion import FrameBuilder, Info, UsageError, class_scores
from driftcup_scoring import STANDARD

Refit = Union[int, Literal["all", "partial_fit"]]


def is_estimator(model: object) -> bool:
    """Tell a scikit-learn estimator from an object that has the methods of a ``Model``."""
    return hasattr(model, "get_params") and not (
        isinstance(model, type) or hasattr(model, "update")
    )


def is_regressor(model: object) -> bool:
    """Tell whether `model` is an estimator that is for regression."""
    return is_estimator(model) and _is(model, "regressor")


def default_refit(estimator: object) -> Refit:
    """Update our own estimators, which remember what they need, and refit any other."""
    return "partial_fit" if _is_ours(estimator) else "all"


def _is_ours(estimator: object) -> bool:
    packages = (kind.__module__.partition(".")[0] for kind in type(estimator).__mro__)
    return "driftcup_learner" in packages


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

    def __init__(self, info: Info, estimator: Any, refit: Refit) -> None:
        n_classes = info.n_classes
        name = type(_last_step(estimator)).__name__
        if not n_classes and _is(estimator, "classifier"):
            raise UsageError(
                f"{name} predicts classes, but {info.metric} is for regression; change one"
            )
        if (n_classes or 0) > 2 and is_regressor(estimator):
            raise UsageError(
                f"{name} is a regressor, but the labels are {n_classes} classes; give a "
                "classifier, or make the dataset with metric='r2'"
            )
        self.fitted: Any = None
        self._info = info
        self._estimator = estimator
        self._refit = refit
        self._classes: np.ndarray | None = None  # those of its columns, if they were renumbered
        self._labelled: list[tuple[int, pd.DataFrame, np.ndarray]] = []
        self._stale = False

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Learn from the training data, which counts as one batch."""
        n_classes = self._info.n_classes
        self._shares = np.bincount(y, minlength=n_classes) / len(y) if n_classes else np.ones(1)
        if self._refit == "partial_fit" and not self._shares.all():
            self.fitted = (
                self._clone()
            )  # after a plain fit, classes that come later would be refused
            self.fitted.partial_fit(X, y, classes=np.arange(len(self._shares)))
        else:
            self._labelled = [(0, X, y)]
            self._fit_again()

    def predict(self, X: pd.DataFrame) -> Any:
        """Return the estimator's probabilities, or what it has in their place."""
        if self._stale:
            self._fit_again()
        if self.fitted is None:
            return np.tile(self._shares, (len(X), 1))
        if not self._info.n_classes:
            return self.fitted.predict(X)
        return class_scores(self.fitted, X, self._info.n_classes, self._classes)

    def update(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Take in labelled rows. If more may follow at once, the fit waits for the next batch."""
        if self._refit == "partial_fit":
            self.fitted.partial_fit(X, y)
        elif self._refit:
            parts = sorted([*self._labelled, (self._info.batch, X, y)], key=lambda part: part[0])
            known = sorted({batch for batch, _, _ in parts})
            oldest = 0 if isinstance(self._refit, str) else known[-self._refit :][0]
            self._labelled = [part for part in parts if part[0] >= oldest]
            self._stale = True
            if self._info.label_delay is not None:
                self._fit_again()

    def _fit_again(self) -> None:
        _, frames, labels = zip(*self._labelled)
        y = np.concatenate(labels)
        self._stale = False
        if self._info.n_classes and not np.ptp(y):  # most estimators refuse that
            kept = "that class is predicted" if self.fitted is None else "the last fit stays"
            self._info.report("warning", f"the rows to fit on hold one class only, so {kept}")
            return
        rows = FrameBuilder(self._info.feature_types, list(frames[0].columns), False).join(frames)
        fitted = self._clone()
        if _is(fitted, "classifier") and type(_last_step(fitted)).__module__.startswith("xgboost"):
            self._classes, y = np.unique(y, return_inverse=True)  # it needs them consecutive
        fitted.fit(rows.reset_index(drop=True), y)
        self.fitted = fitted

    def _clone(self) -> Any:
        from sklearn.base import clone

        fresh = clone(self._estimator)
        info = self._info
        if _is_ours(fresh):  # a model's frames have times as plain numbers
            fresh.feature_types = fresh.feature_types or list(info.feature_types)
            fresh.metric = fresh.metric or (info.metric if info.metric in STANDARD else None)
        return fresh


def _last_step(estimator: Any) -> Any:
    return estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator


def _is(estimator: Any, kind: str) -> bool:
    from sklearn import base

    return isinstance(estimator, base.BaseEstimator) and getattr(base, f"is_{kind}")(estimator)
