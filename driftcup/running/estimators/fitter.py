"""Fitting clones of an estimator, on rows in a form that it takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from driftcup_ingestion import Info, UsageError
from driftcup_scoring import STANDARD

from .fitted import Fitted
from .inputs import OWN, Form, Inputs, TableInputs
from .libraries import clone_for_fit
from .river_models import RiverEstimator
from .structure import comes_from, is_a
from .wishes import text_dtype, wants_time

SAMPLE_ROWS = 50  # that a pipeline's selectors are tried on


class Fitter:
    """Fits clones of `estimator`. The first fit finds the form of the rows, which then stays.

    Parameters
    ----------
    time_feature
        Whether it gets the table's time column. None leaves that to what it asks for.
    """

    def __init__(
        self, estimator: Any, info: Info, inputs: Inputs, time_feature: bool | None
    ) -> None:
        _refuse_another_task(estimator, info)
        self.inputs = inputs
        self._estimator = _informed(estimator, info)
        self._n_classes = info.n_classes
        self._time_feature = time_feature
        self._form: Form | None = None

    def fit(self, pieces: Sequence[Any], y: np.ndarray, will_grow: bool = False) -> Fitted:
        """Fit a clone on these `pieces` of the inputs."""
        forms = [self._form] if self._form else self._forms(pieces)
        return self._fit_in(forms, pieces, y, will_grow)

    def rows(self, piece: Any) -> pd.DataFrame:
        """Return a piece as the clones take it."""
        assert self._form
        return self.inputs.frame([piece], self._form)

    def _forms(self, pieces: Sequence[Any]) -> list[Form]:
        """List the forms to try: the owner's own, and then ever closer to a ``Model``'s."""
        inputs = self.inputs
        sample = inputs.frame([pieces[0][:SAMPLE_ROWS]], Form())
        with_time = self._time_feature
        if with_time is None:
            with_time = inputs.time is None or wants_time(self._estimator, inputs.time, sample)
        asked = text_dtype(self._estimator, sample, inputs.text)
        forms = [Form(asked or OWN, False, with_time)]
        dtypes = sample.dtypes if with_time else sample.dtypes[sample.columns != inputs.time]
        if any(kind != "category" and not is_numeric_dtype(kind) for kind in dtypes):
            forms.append(Form(asked or OWN, True, with_time))
        may_recode = not asked and isinstance(inputs, TableInputs)
        if may_recode and not all(map(is_numeric_dtype, dtypes)):
            forms.append(Form("category", True, with_time))
        return forms

    def _fit_in(
        self, forms: list[Form], pieces: Sequence[Any], y: np.ndarray, will_grow: bool
    ) -> Fitted:
        """Fit in the first form that the estimator takes. A traceback shows each one's error."""
        form, *others = forms
        try:
            X = self.inputs.frame(pieces, form)
            fitted = Fitted(self._estimator, X, y, self._labels(), will_grow)
        except Exception as error:
            looked_up = isinstance(error, (KeyError, AttributeError))
            is_missed = looked_up and repr(self.inputs.time) in str(error)
            if is_missed and not form.with_time and self._time_feature is None:
                others = [replace(one, with_time=True) for one in forms]
            if not others:
                raise
            return self._fit_in(others, pieces, y, will_grow)
        self._form = form
        return fitted

    def _labels(self) -> np.ndarray | None:
        """Return what to call each class. A regressor learns the score of class 1."""
        if not self._n_classes:
            return None
        if self.inputs.labels is None or is_a("regressor", self._estimator):
            return np.arange(self._n_classes)
        return self.inputs.labels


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
