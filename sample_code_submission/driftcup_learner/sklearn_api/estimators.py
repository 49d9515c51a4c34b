"""scikit-learn estimators for tables that drift."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array

from .base import DriftEstimator


class DriftClassifier(ClassifierMixin, DriftEstimator):
    """A classifier for data that drifts: predict, then call ``partial_fit`` as labels come.

    It is an ensemble of trees, linear models and a neural network, which forget old rows at
    different rates. The members' weights follow their accuracy on the newest labels. When a drift
    detector raises an alarm, the older rows are dropped if they no longer help.

    ``X`` may hold numbers, free text, categories, booleans, dates, durations, lists and missing
    values, in pandas, polars or Arrow. New categories and new classes may come at any time.

    ``fit`` and ``partial_fit`` do all the work, in up to about ``seconds_per_batch``. Predicting
    changes nothing, gives a row the same answer whatever comes with it, and is safe from several
    threads. The estimator can be pickled at any point; see :func:`load` for earlier releases.

    Parameters
    ----------
    seconds_per_batch : float, default=10
        About how long ``fit`` or ``partial_fit`` may take.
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
        Their names, if all of them are strings. Later columns are matched by name in any case.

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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> DriftClassifier:
        """Forget any earlier rows, and learn from these.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, oldest first.
        y : array-like of shape (n_samples,)
            The labels, with no missing values.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts. Rows with no weight are left out.

        Returns
        -------
        self
        """
        return self._begin(X, y, (), sample_weight)

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> DriftClassifier:
        """Learn from more rows. Labels may come late, and in pieces of any size.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, oldest first.
        y : array-like of shape (n_samples,)
            The labels, with no missing values.
        classes : array-like, optional
            Classes to expect. It is never needed, since new ones may come at any time.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts. Rows with no weight are left out.

        Returns
        -------
        self
        """
        given = () if classes is None else self._classes(classes, classes)
        if not hasattr(self, "_stream"):
            return self._begin(X, y, given, sample_weight)
        frame = self._later_frame(X)
        frame, y, weights = self._weighted(frame, self._classes(frame, y), sample_weight)
        if not len(y):
            return self
        y = self._spelt_as_before(y)
        given = self._spelt_as_before(given) if len(given) else given
        order = pd.Index(self._classes_met)
        named = np.concatenate([y, given]) if len(given) else y
        new = [label for label in pd.unique(named) if label not in order]
        met = np.concatenate([self._classes_met, new]) if new else self._classes_met
        more = {"n_classes": max(2, len(met))} if new else {}
        self._go_on(frame, pd.Index(met).get_indexer(y), weights, **more)
        self._name_classes(met)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's probability, in the order of ``classes_``."""
        probabilities = self._answer(X)[:, np.argsort(self._classes_met)] + 1e-9
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """Return the likeliest class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _begin(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> DriftClassifier:
        frame = self._frame(X)
        frame, y, weights = self._weighted(frame, self._classes(frame, y), sample_weight)
        met = np.unique(np.concatenate([y, classes]) if len(classes) else y)
        self._start(frame, pd.Index(met).get_indexer(y), weights, max(2, len(met)))
        self._name_classes(met)
        return self

    def _classes(self, X: Any, y: Any) -> np.ndarray:
        y = self._labels(X, y)
        if len(y):
            check_classification_targets(y)
        return y

    def _spelt_as_before(self, y: Any) -> np.ndarray:
        """Let False and True stand for 0 and 1, and the reverse. Refuse labels of another kind."""
        before = self.classes_
        is_mixed = isinstance(y[0], str) != isinstance(before[0], str)
        if is_mixed or (before.dtype == bool and not np.isin(y, [0, 1]).all()):
            raise ValueError(
                f"y mixes {'text' if is_mixed else 'booleans'} and numbers: it has "
                f"{pd.unique(y)[:5].tolist()}, and earlier labels were {before[:5].tolist()}; "
                "spell the labels as before"
            )
        return np.asarray(y, before.dtype if bool in (y.dtype, before.dtype) else None)

    def _name_classes(self, in_order_met: np.ndarray) -> None:
        """Note the classes in the order of the learner's columns, where new ones come last."""
        self._classes_met = in_order_met
        self.classes_ = np.sort(in_order_met)


class DriftRegressor(RegressorMixin, DriftEstimator):
    """A regressor for data that drifts: predict, then call ``partial_fit`` as labels come.

    It works like :class:`DriftClassifier`, for a numeric target. The drift detector counts a
    prediction as correct if its error is at most half of the target's mean absolute deviation.

    Parameters
    ----------
    seconds_per_batch : float, default=10
        About how long ``fit`` or ``partial_fit`` may take.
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
        Their names, if all of them are strings. Later columns are matched by name in any case.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"shop": ["north", "south"] * 100})
    >>> DriftRegressor().fit(X, [10, 20] * 100).predict(X[:2]).round().tolist()
    [10.0, 20.0]
    """

    __module__ = "driftcup_learner"
    _metrics = ("r2", "rmse", "mae", "rmsle", "wape")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> DriftRegressor:
        """Forget any earlier rows, and learn from these.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, oldest first.
        y : array-like of shape (n_samples,)
            The labels, with no missing values.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts. Rows with no weight are left out.

        Returns
        -------
        self
        """
        frame = self._frame(X)
        return self._start(*self._weighted(frame, self._numbers(frame, y), sample_weight), None)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> DriftRegressor:
        """Learn from more rows. Labels may come late, and in pieces of any size.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows, oldest first.
        y : array-like of shape (n_samples,)
            The labels, with no missing values.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts. Rows with no weight are left out.

        Returns
        -------
        self
        """
        if not hasattr(self, "_stream"):
            return self.fit(X, y, sample_weight)
        frame = self._later_frame(X)
        self._go_on(*self._weighted(frame, self._numbers(frame, y), sample_weight))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted target for each row."""
        answer = self._answer(X)
        return self._stream.learner.history.objective.answer(answer)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Return the lowest and the highest likely target for each row.

        The intervals rest on the errors made on the newest labels, so they widen after a drift.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The rows.
        coverage : float, default=0.9
            The share of targets that should lie in their intervals, over time.

        Returns
        -------
        numpy.ndarray of shape (n_samples, 2)
        """
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise ValueError(f"coverage must be between 0 and 1, such as 0.9, not {coverage!r}")
        middle = self._answer(X)
        stream = self._stream
        margins = stream.intervals.margins(middle[:, 0], coverage)[:, None]
        answer = stream.learner.history.objective.answer
        return np.column_stack([answer(middle - margins), answer(middle + margins)])

    def _numbers(self, X: Any, y: Any) -> np.ndarray:
        y = self._labels(X, y)
        try:
            return check_array(y, ensure_2d=False, dtype=float, ensure_min_samples=0)
        except ValueError as error:
            raise ValueError(f"y must be finite numbers: {error}") from None
