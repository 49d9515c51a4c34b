"""What the two estimators share: their parameters, their input, and what they show of a fit."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from inspect import signature
from numbers import Real
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
)

from ..layout import Column
from ..rows import sample_of
from . import alarm_log, state
from .column_types import KINDS, conform, in_order, infer_kind, refuse_twins
from .stream import EstimatorInfo, StreamLearner

IMPORTANCE_ROWS = (200, 2000)  # so many are drawn from so many of the newest
# Of the usual weight. A member that forgets fast could otherwise rest on such rows alone.
NEGLIGIBLE = 1e-3
Self = TypeVar("Self", bound="DriftEstimator")
_FINITE = next(name for name in signature(check_array).parameters if name.endswith("all_finite"))


class DriftEstimator(BaseEstimator):
    """A `StreamLearner` behind scikit-learn's conventions."""

    _metrics: tuple[str, ...]
    _names: list[Hashable]  # of the columns; none if fit got an array
    _unfilled: list[int]  # the columns that have had no value, so that their kinds are still open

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

    def _refuse_unfitted(self) -> None:
        if not hasattr(self, "_stream"):  # which is far quicker than the check
            check_is_fitted(self, "_stream")

    @property
    def _fitted(self) -> StreamLearner:
        self._refuse_unfitted()
        return self._stream

    @property
    def alarms_(self) -> list[int]:
        """For each alarm, how many labelled rows had come before it, those of `fit` included."""
        return list(self._fitted.alarms)

    @property
    def alarm_log_(self) -> pd.DataFrame:
        """A row for each alarm.

        It has the alarm's ``row`` and its ``time`` in the first Time column, the mean error before
        and after the errors rose, the columns that ``moved`` most, and the ``action`` taken.
        """
        stream = self._fitted
        names = self._names or range(self.n_features_in_)
        return alarm_log.as_frame(stream.alarms, stream.log, names)

    @property
    def members_(self) -> pd.DataFrame:
        """The ``name`` and ``weight`` of each member, and the ``rows`` that it was fitted on."""
        roster = self._fitted.roster
        total = sum(voter.weight for voter in roster.answering)
        members = [
            (voter.name, voter.weight / total if voter in roster.answering else 0.0, voter.rows)
            for voter in roster.voters
        ]
        return pd.DataFrame(members, columns=["name", "weight", "rows"])

    @property
    def feature_importances_(self) -> np.ndarray:
        """How far the predictions for recent rows move if a column is shuffled. They sum to 1.

        If nothing moves them, all are 0. They are worked out each time that they are asked for.
        """
        history = self._fitted.learner.history
        count, newest = IMPORTANCE_ROWS
        X = history.rows.X[-newest:]
        X = X[sample_of(len(X), count)]
        others = X[np.random.default_rng(0).permutation(len(X))]
        sources = np.array(history.layout.sources)
        answer = self._stream.roster.answer
        usual = answer(X)
        shuffled = (np.where(sources == k, others, X) for k in range(self.n_features_in_))
        moves = np.array([np.abs(answer(rows) - usual).mean() for rows in shuffled])
        return moves / (moves.sum() or 1)

    def __getstate__(self) -> dict[str, Any]:
        return state.pack(self.__dict__)

    def __setstate__(self, packed: dict[str, Any]) -> None:
        attributes, essentials = state.unpack(packed)
        self.__dict__.update(attributes)
        if "feature_types_" in attributes and "_names" not in attributes:  # before format 2
            self._names = list(attributes.get("feature_names_in_", ()))
            self._unfilled = []
        if essentials:  # the fitted ensemble could not be kept
            self._stream = self._new_stream(
                self.feature_types_, essentials.n_classes, essentials.seed
            )
            self._stream.resume(essentials)

    def _new_stream(self, kinds: list[str], n_classes: int | None, seed: int) -> StreamLearner:
        metric = (self.metric or self._metrics[0]).removesuffix("_metric")
        if metric not in self._metrics:
            raise ValueError(f"metric must be one of {self._metrics}, not {self.metric!r}")
        for name, unit in {"seconds_per_batch": "seconds", "memory_limit": "megabytes"}.items():
            if not (isinstance(value := getattr(self, name), Real) and float(value) > 0):
                raise ValueError(f"{name} must be a number of {unit} above 0, not {value!r}")
        info = EstimatorInfo(
            feature_types=kinds,
            n_classes=n_classes,
            metric=f"{metric}_metric",
            memory_limit=self.memory_limit,
            cores=effective_n_jobs(self.n_jobs),
            seed=seed,
            params={"detector": self.detector, "search": "portfolio"},
        )
        try:
            return StreamLearner(info, self.seconds_per_batch)
        except SystemExit as refusal:  # which is how a submission turns a setting down
            raise ValueError(str(refusal)) from None

    def _start(
        self: Self,
        frame: pd.DataFrame,
        y: np.ndarray,
        weights: np.ndarray | None,
        n_classes: int | None,
    ) -> Self:
        if not len(y):
            raise ValueError("sample_weight is zero for every row; there is nothing to learn from")
        refuse_twins(frame)
        columns = [column for _, column in frame.items()]
        is_inferred = self.feature_types is None
        kinds = list(map(infer_kind, columns) if is_inferred else self.feature_types or ())
        if len(kinds) != len(columns) or not set(kinds) <= set(KINDS):
            raise ValueError(f"feature_types must have one of {KINDS} for each column of X")
        seed = int(check_random_state(self.random_state).randint(2**30))
        stream = self._new_stream(kinds, n_classes, seed)
        stream.start(conform(frame, kinds), y, weights)
        if hasattr(self, "feature_names_in_"):
            delattr(self, "feature_names_in_")
        if all(isinstance(name, str) for name in frame.columns):
            self.feature_names_in_ = np.asarray(frame.columns, dtype=object)
        is_unnamed = isinstance(frame.columns, pd.RangeIndex)
        self._names = [] if is_unnamed else list(frame.columns)
        self._unfilled = [k for k, one in enumerate(columns) if is_inferred and not one.count()]
        self.n_features_in_ = len(kinds)
        self.feature_types_ = kinds
        self._stream = stream
        return self

    def _go_on(
        self, frame: pd.DataFrame, y: np.ndarray, weights: np.ndarray | None, **facts: Any
    ) -> None:
        """Learn from later rows. They may be the first to fill a column, or bring other `facts`."""
        if not len(y):
            return
        kinds = list(self.feature_types_)
        filled = [place for place in self._unfilled if frame.iloc[:, place].count()]
        for place in filled:  # a list would need more room than the column has
            kinds[place] = infer_kind(frame.iloc[:, place]).replace("Multi-value", "Categorical")
        columns = self._later_columns(frame, kinds)
        if facts or kinds != self.feature_types_:
            self._stream = self._stream.changed(feature_types=kinds, **facts)
        self.feature_types_ = kinds
        self._unfilled = [place for place in self._unfilled if place not in filled]
        self._stream.take(self._stream.learner.history.layout.matrix(columns), y, weights)

    def _matrix(self, X: Any) -> np.ndarray:
        """Turn rows that are to be predicted into numbers."""
        columns = self._later_columns(self._later_frame(X), self.feature_types_, self._unfilled)
        return self._stream.learner.history.layout.matrix(columns)

    def _later_columns(
        self, frame: pd.DataFrame, kinds: Sequence[str], unread: Sequence[int] = ()
    ) -> list[Column]:
        """A Time column that was inferred held dates. One that was declared may have any unit."""
        return conform(frame, kinds, unread, times_are_dates=self.feature_types is None)

    def _answer(self, X: Any) -> np.ndarray:
        """Return each class's probability, or the standardised target."""
        matrix = self._matrix(X)
        if not len(matrix):
            return np.empty((0, self._stream.learner.history.objective.width))
        return self._stream.roster.answer(matrix)

    def _later_frame(self, X: Any) -> pd.DataFrame:
        """Return later rows, with their columns matched to the first ones."""
        self._refuse_unfitted()
        frame = self._frame(X, may_be_empty=True)
        if frame.shape == (0, 0):
            return pd.DataFrame(columns=range(self.n_features_in_))
        if self._names and hasattr(X, "columns"):
            frame = in_order(frame, self._names)
        elif frame.columns.dtype.kind == "i" and set(frame) == set(range(self.n_features_in_)):
            frame = in_order(frame, range(self.n_features_in_))
        if frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return frame

    def _frame(self, X: Any, may_be_empty: bool = False) -> pd.DataFrame:
        if hasattr(X, "columns") and hasattr(X, "to_pandas"):  # polars and Arrow
            X = X.to_pandas()
        if isinstance(X, pd.DataFrame) and (X.size or may_be_empty):
            return X
        if isinstance(X, list) and X and isinstance(X[0], dict):
            raise TypeError("X is a list of dicts; make a DataFrame of it first")
        if type(X) is dict or hasattr(X, "collect"):
            raise TypeError(f"X is a {type(X).__name__}; make a DataFrame of it first")
        # check_array swaps the warning filters, so requests that need no check are spared it.
        if isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype.kind != "c":
            return pd.DataFrame(X)
        return pd.DataFrame(check_array(X, dtype=None, estimator=self, **{_FINITE: False}))

    def _weighted(
        self, frame: pd.DataFrame, y: np.ndarray, sample_weight: Any
    ) -> tuple[pd.DataFrame, np.ndarray, np.ndarray | None]:
        """Check the weights, and leave out the rows that have next to none."""
        if sample_weight is None:
            return frame, y, None
        if (shape := np.shape(np.asarray(sample_weight))) != y.shape:
            raise ValueError(
                f"sample_weight has the shape {shape}; give a number for each of the {len(y)} rows"
            )
        weights = np.array(sample_weight, dtype=float)
        if (is_wrong := ~np.isfinite(weights) | (weights < 0)).any():
            row = is_wrong.argmax()
            raise ValueError(
                f"sample_weight is {weights[row]} at position {row}; give finite numbers from 0 up"
            )
        usual = np.quantile(weights, 0.9) if len(weights) else 0  # which a few huge ones leave be
        counts = weights > NEGLIGIBLE * usual
        return frame[counts], y[counts], weights[counts]

    def _labels(self, X: Any, y: Any) -> np.ndarray:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        if isinstance(y, str):
            raise ValueError(f"y is the text {y!r}; give the labels, and leave them out of X")
        # Look first, since column_or_1d turns a NaN in a list of strings into "nan".
        is_missing = isinstance(y, (list, tuple)) and pd.isna(np.array(y, object)).any()
        if isinstance(y, pd.Series) and not y.hasnans:  # or nullable labels would become floats
            y = y.to_numpy(getattr(y.dtype, "numpy_dtype", None) if y.dtype.kind in "biu" else None)
        y = column_or_1d(y, warn=True) if np.asarray(y).size else np.empty(0)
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
