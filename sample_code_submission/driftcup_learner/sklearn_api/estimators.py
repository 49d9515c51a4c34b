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

from . import state
from .column_types import KINDS, conform, infer_kinds
from .stream import EstimatorInfo, StreamLearner

ROUNDS_PER_BUDGET = 6  # so 10 s per batch make the 60 s from which auto-sklearn searches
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
        return list(self._stream.alarms)

    def __getstate__(self) -> dict[str, Any]:
        return state.pack(self.__dict__)

    def __setstate__(self, packed: dict[str, Any]) -> None:
        attributes, essentials = state.unpack(packed)
        self.__dict__.update(attributes)
        if essentials:  # the fitted ensemble could not be kept
            self._stream = self._new_stream(
                self.feature_types_, essentials.n_classes, essentials.seed
            )
            self._stream.resume(essentials)

    def _new_stream(self, kinds: list[str], n_classes: int | None, seed: int) -> StreamLearner:
        metric = (self.metric or self._metrics[0]).removesuffix("_metric")
        if metric not in self._metrics:
            raise ValueError(f"metric must be one of {self._metrics}, not {self.metric!r}")
        if not (self.seconds_per_batch > 0 and self.memory_limit > 0):
            raise ValueError("seconds_per_batch and memory_limit must be above 0")
        info = EstimatorInfo(
            feature_types=kinds,
            n_classes=n_classes,
            metric=f"{metric}_metric",
            time_budget=ROUNDS_PER_BUDGET * self.seconds_per_batch,
            memory_limit=self.memory_limit,
            cores=effective_n_jobs(self.n_jobs),
            seed=seed,
            params={"detector": self.detector},
        )
        try:
            return StreamLearner(info, self.seconds_per_batch)
        except SystemExit as refusal:  # which is how a submission turns a setting down
            raise ValueError(str(refusal)) from None

    def _start(self: Self, frame: pd.DataFrame, y: np.ndarray, n_classes: int | None) -> Self:
        kinds = infer_kinds(frame) if self.feature_types is None else list(self.feature_types)
        if len(kinds) != frame.shape[1] or not set(kinds) <= set(KINDS):
            raise ValueError(f"feature_types must have one of {KINDS} for each column of X")
        seed = int(check_random_state(self.random_state).randint(2**30))
        stream = self._new_stream(kinds, n_classes, seed)
        stream.start(stream.learner.read(conform(frame, kinds)), y)
        if hasattr(self, "feature_names_in_"):
            delattr(self, "feature_names_in_")
        if all(isinstance(name, str) for name in frame.columns):
            self.feature_names_in_ = np.asarray(frame.columns, dtype=object)
        self.n_features_in_ = len(kinds)
        self.feature_types_ = kinds
        self._stream = stream
        return self

    def _matrix(self, X: Any) -> np.ndarray:
        """Check later rows against the first, and turn them into numbers."""
        check_is_fitted(self, "n_features_in_")
        frame = self._frame(X)
        names = list(getattr(self, "feature_names_in_", ()))
        if names and isinstance(X, pd.DataFrame) and list(frame.columns) != names:
            if differing := sorted(set(names) ^ set(frame.columns), key=str):
                raise ValueError(f"X must have the columns that fit got; these differ: {differing}")
            frame = frame[names]
        if frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return self._stream.learner.read(conform(frame, self.feature_types_))

    def _frame(self, X: Any) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) and X.size:
            return X
        return pd.DataFrame(check_array(X, dtype=None, estimator=self, **{_FINITE: False}))

    def _labels(self, X: Any, y: Any) -> np.ndarray:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        # Look first, since column_or_1d turns a NaN in a list of strings into "nan".
        is_missing = isinstance(y, (list, tuple)) and pd.isna(np.array(y, object)).any()
        y = column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        if is_missing or pd.isna(y).any():
            raise ValueError("Input y contains NaN; leave out the rows whose labels are not known")
        return y

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _more_tags(self) -> dict[str, Any]:  # before scikit-learn 1.6
        return {"allow_nan": True, "X_types": ["2darray", "string"]}


class DriftClassifier(ClassifierMixin, _DriftEstimator):
    """A classifier for data that drifts: predict, then call ``partial_fit`` as labels come.

    It is an ensemble of trees, linear models and a neural network, which forget old rows at
    different rates. The members' weights follow their accuracy on the newest labels. When a drift
    detector raises an alarm, the older rows are dropped if they no longer help.

    ``X`` may hold numbers, text, categories, booleans, dates, lists and missing values. New
    categories and new classes may come at any time.

    The first prediction after new labels fits the ensemble again, which takes about
    ``seconds_per_batch``. Further predictions are quick. The estimator can be pickled at any
    point; see :func:`load` for pickles of earlier releases.

    Parameters
    ----------
    seconds_per_batch : float, default=10
        About how long it may take to fit the ensemble again after new labels.
    metric : {"acc", "auc", "ap", "bac", "f1", "logloss"}, optional
        The metric to do well on. The default is ``"acc"``.
    detector : str or object, default="fhddm"
        The drift detector. ``"fhddm"`` and ``"stacked"`` are :class:`FHDDM` on windows of several
        sizes. ``"auto"`` takes its thresholds from the stream itself. It may also be a detector
        object, such as one of river's, which is copied.
    feature_types : list of str, optional
        ``"Time"``, ``"Numerical"``, ``"Categorical"`` or ``"Multi-value"`` for each column. By
        default they are inferred from the columns that ``fit`` gets.
    memory_limit : int, default=2000
        In megabytes. It bounds how many of the newest rows are kept and fitted on.
    n_jobs : int, optional
        The number of threads, as in scikit-learn.
    random_state : int, RandomState instance or None, default=0
        The seed. Results can still differ a little between runs, because the machine's speed
        decides how much is fitted in the time allowed.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The labels seen so far, sorted.
    feature_types_ : list of str
        Each column's type, as given or inferred.
    n_features_in_ : int
        The number of columns that ``fit`` got.
    feature_names_in_ : numpy.ndarray
        Their names, if all of them are strings.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"shop": ["north", "south"] * 100})
    >>> model = DriftClassifier().fit(X, ["yes", "no"] * 100)
    >>> model.partial_fit(X, ["yes", "no"] * 50 + ["no", "yes"] * 50).predict(X[:2]).tolist()
    ['no', 'yes']
    >>> [100 < row - len(X) < 125 for row in model.alarms_]
    [True]
    """

    __module__ = "driftcup_learner"  # what a pickle names, so that this file can move
    _metrics = ("acc", "auc", "ap", "bac", "f1", "logloss")

    def fit(self, X: Any, y: Any) -> DriftClassifier:
        """Forget any earlier rows, and learn from these.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, oldest first.
        y : array-like of shape (n_samples,)
            The labels, with no missing values.

        Returns
        -------
        self
        """
        return self._begin(X, y, ())

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> DriftClassifier:
        """Learn from more rows. Labels may come late, and in pieces of any size.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, oldest first.
        y : array-like of shape (n_samples,)
            The labels, with no missing values.
        classes : array-like, optional
            Classes to expect. It is never needed, since new ones may come at any time.

        Returns
        -------
        self
        """
        given = () if classes is None else classes
        if not hasattr(self, "_stream"):
            return self._begin(X, y, given)
        matrix = self._matrix(X)
        y = self._classes(X, y)
        if isinstance(y[0], str) != isinstance(self.classes_[0], str):
            raise ValueError(
                f"y mixes text and numbers: it has {y[:1].tolist()}, and earlier labels were "
                f"{self.classes_[:5].tolist()}; spell the labels as before"
            )
        order = self._order
        named = np.concatenate([y, given]) if len(given) else y
        new = [label for label in pd.unique(named) if label not in order]
        if new:
            self._name_classes(np.concatenate([order.to_numpy(), new]))
            self._stream.add_classes(max(2, len(self.classes_)))
        self._stream.take(matrix, self._order.get_indexer(y))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's probability, in the order of ``classes_``."""
        matrix = self._matrix(X)
        probabilities = self._stream.predict(matrix)[:, self._order.get_indexer(self.classes_)]
        probabilities = probabilities + 1e-9
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """Return the likeliest class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _begin(self, X: Any, y: Any, classes: Any) -> DriftClassifier:
        frame = self._frame(X)
        y = self._classes(X, y)
        self._name_classes(np.unique(np.concatenate([y, classes]) if len(classes) else y))
        return self._start(frame, self._order.get_indexer(y), max(2, len(self.classes_)))

    def _classes(self, X: Any, y: Any) -> np.ndarray:
        y = self._labels(X, y)
        check_classification_targets(y)
        return y

    def _name_classes(self, in_order_met: np.ndarray) -> None:
        self._classes_met = in_order_met
        self.classes_ = np.sort(in_order_met)

    @property
    def _order(self) -> pd.Index:
        """The classes in the order of the learner's columns, where new ones are added last."""
        return pd.Index(self._classes_met)


class DriftRegressor(RegressorMixin, _DriftEstimator):
    """A regressor for data that drifts: predict, then call ``partial_fit`` as labels come.

    It works like :class:`DriftClassifier`, for a numeric target. The drift detector counts a
    prediction as correct if its error is at most half of the target's mean absolute deviation.

    Parameters
    ----------
    seconds_per_batch : float, default=10
        About how long it may take to fit the ensemble again after new labels.
    metric : {"r2", "rmse", "mae", "rmsle", "wape"}, optional
        The metric to do well on. The default is ``"r2"``.
    detector : str or object, default="fhddm"
        The drift detector. ``"fhddm"`` and ``"stacked"`` are :class:`FHDDM` on windows of several
        sizes. ``"auto"`` takes its thresholds from the stream itself. It may also be a detector
        object, such as one of river's, which is copied.
    feature_types : list of str, optional
        ``"Time"``, ``"Numerical"``, ``"Categorical"`` or ``"Multi-value"`` for each column. By
        default they are inferred from the columns that ``fit`` gets.
    memory_limit : int, default=2000
        In megabytes. It bounds how many of the newest rows are kept and fitted on.
    n_jobs : int, optional
        The number of threads, as in scikit-learn.
    random_state : int, RandomState instance or None, default=0
        The seed. Results can still differ a little between runs, because the machine's speed
        decides how much is fitted in the time allowed.

    Attributes
    ----------
    feature_types_ : list of str
        Each column's type, as given or inferred.
    n_features_in_ : int
        The number of columns that ``fit`` got.
    feature_names_in_ : numpy.ndarray
        Their names, if all of them are strings.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"shop": ["north", "south"] * 100})
    >>> DriftRegressor().fit(X, [10, 20] * 100).predict(X[:2]).round().tolist()
    [10.0, 20.0]
    """

    __module__ = "driftcup_learner"
    _metrics = ("r2", "rmse", "mae", "rmsle", "wape")

    def fit(self, X: Any, y: Any) -> DriftRegressor:
        """Forget any earlier rows, and learn from these.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, oldest first.
        y : array-like of shape (n_samples,)
            The labels, with no missing values.

        Returns
        -------
        self
        """
        return self._start(self._frame(X), self._numbers(X, y), None)

    def partial_fit(self, X: Any, y: Any) -> DriftRegressor:
        """Learn from more rows. Labels may come late, and in pieces of any size.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, oldest first.
        y : array-like of shape (n_samples,)
            The labels, with no missing values.

        Returns
        -------
        self
        """
        if not hasattr(self, "_stream"):
            return self.fit(X, y)
        self._stream.take(self._matrix(X), self._numbers(X, y))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted target for each row."""
        matrix = self._matrix(X)
        return self._stream.learner.history.objective.answer(self._stream.predict(matrix))

    def _numbers(self, X: Any, y: Any) -> np.ndarray:
        y = self._labels(X, y)
        try:
            return check_array(y, ensure_2d=False, dtype=float)
        except ValueError as error:
            raise ValueError(f"y must be finite numbers: {error}") from None
