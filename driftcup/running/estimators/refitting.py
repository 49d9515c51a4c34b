"""An estimator as a model that is fitted again, or updated, as labels arrive."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Literal, Union

import numpy as np
import pandas as pd

from driftcup_ingestion import Info, UsageError

from .fitted import Fitted
from .fitter import Fitter
from .inputs import BatchInputs, Inputs
from .river_models import RiverEstimator
from .structure import comes_from, is_estimator

Refit = Union[int, Literal["all", "partial_fit"]]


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
        self._decisions: list[np.ndarray] = []
        self._info = info
        self._estimator = estimator
        self._refit = refit
        self._table = inputs
        self._time_feature = time_feature
        self._fitted: Fitted | None = None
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
        self._fitter = Fitter(self._estimator, self._info, self._inputs, self._time_feature)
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
        return self._fitter.rows(self._inputs.piece(X, self._info.batch))

    def _fit_again(self) -> None:
        _, pieces, labels = zip(*self._labelled)
        y = np.concatenate(labels)
        self._stale = False
        if self._info.n_classes and not np.ptp(y) and self._refit != "partial_fit":
            kept = "that class is predicted" if self._fitted is None else "the last fit stays"
            self._info.report("warning", f"the rows to fit on hold one class only, so {kept}")
        else:
            will_grow = self._refit == "partial_fit" and not self._shares.all()
            self._fitted = self._fitter.fit(pieces, y, will_grow)
