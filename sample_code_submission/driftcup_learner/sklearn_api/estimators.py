"""scikit-learn estimators for tables that drift."""

from __future__ import annotations

from collections.abc import Sequence
from inspect import signature
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
)

from .column_types import KINDS, conform, infer_kinds
from .stream import Follower, Terms

Self = TypeVar("Self", bound="_DriftEstimator")
_FINITE = next(name for name in signature(check_array).parameters if name.endswith("all_finite"))


class _DriftEstimator(BaseEstimator):
    _metrics: tuple[str, ...]

    def __init__(
        self,
        seconds_per_batch: float = 10,
        metric: str | None = None,
        detector: Any = "fhddm",
        feature_types: Sequence[str] | None = None,
        memory_limit: int = 2000,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.seconds_per_batch = seconds_per_batch
        self.metric = metric
        self.detector = detector
        self.feature_types = feature_types
        self.memory_limit = memory_limit
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def alarms_(self) -> list[int]:
        """For each alarm, how many labelled rows had come before it, those of `fit` included."""
        return list(self._follower.alarms)

    def _start(self: Self, frame: pd.DataFrame, y: np.ndarray, n_classes: int | None) -> Self:
        metric = (self.metric or self._metrics[0]).removesuffix("_metric")
        kinds = infer_kinds(frame) if self.feature_types is None else list(self.feature_types)
        if metric not in self._metrics:
            raise ValueError(f"metric must be one of {self._metrics}, not {self.metric!r}")
        if len(kinds) != frame.shape[1] or not set(kinds) <= set(KINDS):
            raise ValueError(f"feature_types must have one of {KINDS} for each column of X")
        if not (self.seconds_per_batch > 0 and self.memory_limit > 0):
            raise ValueError("seconds_per_batch and memory_limit must be above 0")
        terms = Terms(
            feature_types=kinds,
            n_classes=n_classes,
            metric=f"{metric}_metric",
            time_budget=6 * self.seconds_per_batch,
            memory_limit=self.memory_limit,
            cores=effective_n_jobs(self.n_jobs),
            seed=int(check_random_state(self.random_state).randint(2**30)),
            params={"detector": self.detector},
        )
        try:
            follower = Follower(terms, self.seconds_per_batch)
        except SystemExit as refusal:  # which is how a submission turns a setting down
            raise ValueError(str(refusal)) from None
        follower.start(follower.learner.read(conform(frame, kinds)), y)
        if hasattr(self, "feature_names_in_"):
            delattr(self, "feature_names_in_")
        if all(isinstance(name, str) for name in frame.columns):
            self.feature_names_in_ = np.asarray(frame.columns, dtype=object)
        self.n_features_in_, self.feature_types_, self._follower = len(kinds), kinds, follower
        return self

    def _matrix(self, X: Any) -> np.ndarray:
        """Check later rows against the first, and turn them into numbers."""
        check_is_fitted(self, "n_features_in_")
        frame, names = self._frame(X), list(getattr(self, "feature_names_in_", ()))
        if names and isinstance(X, pd.DataFrame) and list(frame.columns) != names:
            if differing := sorted(set(names) ^ set(frame.columns), key=str):
                raise ValueError(f"X must have the columns that fit got; these differ: {differing}")
            frame = frame[names]
        if frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return self._follower.learner.read(conform(frame, self.feature_types_))

    def _frame(self, X: Any) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) and X.size:
            return X
        return pd.DataFrame(check_array(X, dtype=None, estimator=self, **{_FINITE: False}))

    def _labels(self, X: Any, y: Any) -> np.ndarray:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        has_gaps = isinstance(y, (list, tuple)) and pd.isna(np.array(y, object)).any()
        y = column_or_1d(y, warn=True)  # which spells NaN as text in a list of texts
        check_consistent_length(X, y)
        if has_gaps or pd.isna(y).any():
            raise ValueError("Input y contains NaN; leave out the rows whose labels are not known")
        return y

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _more_tags(self) -> dict[str, Any]:  # before scikit-learn 1.6
        return {"allow_nan": True, "X_types": ["2darray", "string"]}


class DriftClassifier(ClassifierMixin, _DriftEstimator):
    """A classifier for a table that drifts: predict, then `partial_fit` on labels as they come.

    It blends trees, linear models and a network that forget at different rates, with auto-sklearn's
    pipelines where that is installed. The first prediction after new labels fits them anew, for
    rows like those that it is asked about; further ones are quick.

    Parameters
    ----------
    seconds_per_batch
        About how long that may take. auto-sklearn needs 10 or more.
    metric
        What to do well on: ``acc`` (the default), ``auc``, ``ap``, ``bac``, ``f1`` or
        ``logloss``.
    detector
        ``fhddm``; ``auto``, which takes its margins from the stream itself; or an instance, such
        as one of river's.
    feature_types
        ``Time``, ``Numerical``, ``Categorical`` or ``Multi-value`` for each column. Default: as
        their types suggest.
    memory_limit
        Megabytes, by which the rows that are kept and fitted on are bounded.
    n_jobs, random_state
        As in scikit-learn.

    Examples
    --------
    >>> X = pd.DataFrame({"shop": ["north", "south"] * 100})
    >>> model = DriftClassifier().fit(X, ["yes", "no"] * 100)
    >>> model.partial_fit(X, ["yes", "no"] * 50 + ["no", "yes"] * 50).predict(X[:2]).tolist()
    ['no', 'yes']
    >>> [100 < row - len(X) < 125 for row in model.alarms_]
    [True]
    """

    _metrics = ("acc", "auc", "ap", "bac", "f1", "logloss")

    def fit(self, X: Any, y: Any) -> DriftClassifier:
        """Start afresh from these rows, oldest first."""
        return self._begin(X, y, ())

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> DriftClassifier:
        """Learn from more rows. `classes` is optional, since new ones may come at any time."""
        given = () if classes is None else classes
        if not hasattr(self, "_follower"):
            return self._begin(X, y, given)
        matrix, y = self._matrix(X), self._classes(X, y)
        if isinstance(y[0], str) != isinstance(self.classes_[0], str):
            raise ValueError(
                f"y mixes text and numbers: it has {y[:1].tolist()}, and earlier labels were "
                f"{self.classes_[:5].tolist()}; spell the labels as before"
            )
        if new := [
            c
            for c in pd.unique(np.concatenate([y, given]) if len(given) else y)
            if c not in self._order
        ]:
            self._name_classes(np.concatenate([self._order.to_numpy(), new]))
            self._follower.widen(max(2, len(self.classes_)))
        self._follower.take(matrix, self._order.get_indexer(y))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's probability, in the order of `classes_`."""
        matrix = self._matrix(X)
        probabilities = self._follower.predict(matrix)[:, self._order.get_indexer(self.classes_)]
        probabilities = probabilities + 1e-9
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """Return the likeliest class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _begin(self, X: Any, y: Any, classes: Any) -> DriftClassifier:
        frame, y = self._frame(X), self._classes(X, y)
        self._name_classes(np.unique(np.concatenate([y, classes]) if len(classes) else y))
        return self._start(frame, self._order.get_indexer(y), max(2, len(self.classes_)))

    def _classes(self, X: Any, y: Any) -> np.ndarray:
        y = self._labels(X, y)
        check_classification_targets(y)
        return y

    def _name_classes(self, in_order_met: np.ndarray) -> None:
        self._order = pd.Index(in_order_met)
        self.classes_ = np.sort(in_order_met)


class DriftRegressor(RegressorMixin, _DriftEstimator):
    """A regressor for a table that drifts, with the parameters of `DriftClassifier`.

    Its `metric` is ``r2`` (the default), ``rmse`` or ``mae``.

    Examples
    --------
    >>> X = pd.DataFrame({"shop": ["north", "south"] * 100})
    >>> DriftRegressor().fit(X, [10, 20] * 100).predict(X[:2]).round().tolist()
    [10.0, 20.0]
    """

    _metrics = ("r2", "rmse", "mae")

    def fit(self, X: Any, y: Any) -> DriftRegressor:
        """Start afresh from these rows, oldest first."""
        return self._start(self._frame(X), self._amounts(X, y), None)

    def partial_fit(self, X: Any, y: Any) -> DriftRegressor:
        """Learn from more rows."""
        if not hasattr(self, "_follower"):
            return self.fit(X, y)
        self._follower.take(self._matrix(X), self._amounts(X, y))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the amounts."""
        matrix = self._matrix(X)
        return self._follower.learner.history.task.answer(self._follower.predict(matrix))

    def _amounts(self, X: Any, y: Any) -> np.ndarray:
        y = self._labels(X, y)
        try:
            return check_array(y, ensure_2d=False, dtype=float)
        except ValueError as error:
            raise ValueError(f"y must be finite amounts: {error}") from None
