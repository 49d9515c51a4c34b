"""An estimator as a model that is fitted again, or updated, as labels arrive."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Literal, Union

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from driftcup_ingestion import Info, UsageError
from driftcup_scoring import STANDARD

from .fitted import Fitted
from .inputs import OWN, BatchInputs, Form, Inputs
from .libraries import clone_for_fit
from .river_models import RiverEstimator
from .structure import comes_from, is_a, is_estimator
from .wishes import text_dtype, wants_time

Refit = Union[int, Literal["all", "partial_fit"]]
SAMPLE_ROWS = 50  # that a pipeline's selectors are tried on


def as_estimator(model: object) -> Any:
    """Return `model` with scikit-learn's methods, or None if it is no estimator."""
    if not is_estimator(model):
        return None
    return RiverEstimator(model) if hasattr(model, "learn_one") else model


def default_refit(estimator: object) -> Refit:
    """Update the estimators that are made for streams, and refit any other."""
    is_online = isinstance(estimator, RiverEstimator) or comes_from("driftcup_learner", estimator)
    return "partial_fit" if is_online else "all"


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

    Parameters
    ----------
    inputs
        A table's own rows. Without them, the estimator gets the protocol's frames.
    time_feature
        Whether it gets the table's time column. None leaves that to what it asks for.
    """

    def __init__(
        self,
        info: Info,
        estimator: Any,
        refit: Refit,
        inputs: Inputs | None = None,
        time_feature: bool | None = None,
    ) -> None:
        _refuse_another_task(estimator, info)
        self._decisions: list[np.ndarray] = []
        self._info = info
        self._estimator = _informed(estimator, info)
        self._refit = refit
        self._table = inputs
        self._time_feature = time_feature
        self._fitted: Fitted | None = None
        self._form = Form()
        self._labelled: list[tuple[int, Any, np.ndarray]] = []
        self._stale = False

    @property
    def fitted(self) -> Any:
        """The clone that predicts. None until the rows have shown two classes."""
        estimator = self._fitted.estimator if self._fitted else None
        return estimator.model if isinstance(estimator, RiverEstimator) else estimator

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Learn from the training data, which counts as one batch."""
        n_classes = self._info.n_classes
        self._inputs = self._table or BatchInputs(self._info.feature_types, list(X.columns))
        self._shares = np.bincount(y, minlength=n_classes) / len(y) if n_classes else np.ones(1)
        self._labelled = [(0, self._inputs.piece(X, None), y)]
        self._fit_again()

    def predict(self, X: pd.DataFrame) -> Any:
        """Return the estimator's probabilities, or what it has in their place."""
        if self._stale:
            self._fit_again()
        if self._fitted is None:
            return np.tile(self._shares, (len(X), 1))
        scores, decisions = self._fitted.answer(self._rows(X))
        if decisions is not None:
            self._decisions.append(decisions)
        return scores

    def take_decisions(self) -> np.ndarray | None:
        """Return the class that its ``predict`` chose for each row of the batch, if any."""
        steps = self._decisions
        self._decisions = []
        return np.concatenate(steps) if steps else None

    def update(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Take in labelled rows. If more may follow at once, the fit waits for the next batch."""
        if self._refit == "partial_fit":
            assert self._fitted
            self._fitted.update(self._rows(X), y)
        elif self._refit:
            new = (self._info.batch, self._inputs.piece(X, self._info.batch), y)
            pieces = sorted([*self._labelled, new], key=lambda piece: piece[0])
            known = sorted({batch for batch, _, _ in pieces})
            oldest = 0 if isinstance(self._refit, str) else known[-self._refit :][0]
            self._labelled = [piece for piece in pieces if piece[0] >= oldest]
            self._stale = True
            if self._info.label_delay is not None:
                self._fit_again()

    def _rows(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._inputs.frame([self._inputs.piece(X, self._info.batch)], self._form)

    def _fit_again(self) -> None:
        _, pieces, labels = zip(*self._labelled)
        y = np.concatenate(labels)
        self._stale = False
        if self._info.n_classes and not np.ptp(y) and self._refit != "partial_fit":
            kept = "that class is predicted" if self._fitted is None else "the last fit stays"
            self._info.report("warning", f"the rows to fit on hold one class only, so {kept}")
        elif self._fitted:
            self._fit_in([self._form], pieces, y)
        else:
            self._fit_in(self._forms(pieces), pieces, y)

    def _forms(self, pieces: Sequence[Any]) -> list[Form]:
        """List the forms to try: the owner's own, and then ever closer to a ``Model``'s."""
        inputs = self._inputs
        sample = inputs.frame([pieces[0][:SAMPLE_ROWS]], Form())
        with_time = self._time_feature
        if with_time is None:
            with_time = inputs.time is None or wants_time(self._estimator, inputs.time, sample)
        asked = text_dtype(self._estimator, sample, inputs.text)
        forms = [Form(asked or OWN, False, with_time)]
        dtypes = sample.dtypes if with_time else sample.dtypes[sample.columns != inputs.time]
        if any(kind != "category" and not is_numeric_dtype(kind) for kind in dtypes):
            forms.append(Form(asked or OWN, True, with_time))
        if not asked and self._table and not all(map(is_numeric_dtype, dtypes)):
            forms.append(Form("category", True, with_time))
        return forms

    def _fit_in(self, forms: list[Form], pieces: Sequence[Any], y: np.ndarray) -> None:
        """Fit in the first form that the estimator takes. A traceback shows each one's error."""
        form, *others = forms
        will_grow = self._refit == "partial_fit" and not self._shares.all()
        try:
            X = self._inputs.frame(pieces, form)
            self._fitted = Fitted(self._estimator, X, y, self._labels(), will_grow)
            self._form = form
        except Exception as error:
            looked_up = isinstance(error, (KeyError, AttributeError))
            is_missed = looked_up and repr(self._inputs.time) in str(error)
            if is_missed and not form.with_time and self._time_feature is None:
                others = [replace(one, with_time=True) for one in forms]
            if not others:
                raise
            self._fit_in(others, pieces, y)

    def _labels(self) -> np.ndarray | None:
        """Return what to call each class. A regressor learns the score of class 1."""
        if not self._info.n_classes:
            return None
        if self._inputs.labels is None or is_a("regressor", self._estimator):
            return np.arange(self._info.n_classes)
        return self._inputs.labels


def _refuse_another_task(estimator: Any, info: Info) -> None:
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    name = type(last.model if isinstance(last, RiverEstimator) else last).__name__
    if not info.n_classes and is_a("classifier", estimator):
        raise UsageError(
            f"{name} predicts classes, but {info.metric} is for regression; change one"
        )
    if (info.n_classes or 0) > 2 and is_a("regressor", estimator):
        raise UsageError(
            f"{name} is a regressor, but the labels are {info.n_classes} classes; give a "
            "classifier, or make the dataset with metric='r2'"
        )


def _informed(estimator: Any, info: Info) -> Any:
    """Tell our own learner the metric and the kinds, since its frames have times as numbers."""
    if not comes_from("driftcup_learner", estimator):
        return estimator
    informed = clone_for_fit(estimator).estimator
    informed.feature_types = estimator.feature_types or list(info.feature_types)
    informed.metric = estimator.metric or (info.metric if info.metric in STANDARD else None)
    return informed
