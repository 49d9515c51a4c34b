"""One fit of an estimator, and its answers in terms of the dataset's class indexes."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .libraries import clone_for_fit


class Fitted:
    """A clone of `estimator`, fitted on `X` and the class indexes or numbers `y`.

    Parameters
    ----------
    labels
        Each class as the estimator is to see it. None in regression.
    will_grow
        Start with ``partial_fit``, since after ``fit`` it would refuse the classes yet to come.
    """

    def __init__(
        self,
        estimator: Any,
        X: pd.DataFrame,
        y: np.ndarray,
        labels: np.ndarray | None,
        will_grow: bool = False,
    ) -> None:
        self._library = clone_for_fit(estimator)
        self.estimator = self._library.estimator
        self._labels = None if labels is None else self._library.labels(labels, np.unique(y))
        X = self._library.for_fit(X)
        if will_grow and self._labels is not None:
            self.estimator.partial_fit(X, self._labels[y], classes=np.sort(self._labels))
        else:
            self.estimator.fit(X, self._as_given(y))

    def update(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Learn from more rows."""
        self.estimator.partial_fit(self._library.for_predict(X), self._as_given(y))

    def answer(self, X: pd.DataFrame, decide: bool = True) -> tuple[Any, np.ndarray | None]:
        """Return the scores or the numbers, and the classes that ``predict`` chose, if it did.

        Unless it is to `decide`, a classifier that has scores is not asked for classes too.
        """
        X = self._library.for_predict(X)
        if self._labels is None:
            return self.estimator.predict(X), None
        scores = self._scores(X, len(self._labels))
        if scores is not None and not decide:
            return scores, None
        predicted = self.estimator.predict(X)
        decisions = self._indexes(predicted) if np.size(predicted) == len(X) else None
        if scores is None:
            scores = predicted if decisions is None else decisions
        return scores, decisions

    def _as_given(self, y: np.ndarray) -> np.ndarray:
        return y if self._labels is None else self._labels[y]

    def _scores(self, X: pd.DataFrame, n_classes: int) -> np.ndarray | None:
        """Return a column for each of the dataset's classes, also those that it has not seen."""
        seen = self._indexes(getattr(self.estimator, "classes_", [None]))
        if seen is None:
            return None
        scores = np.zeros((len(X), n_classes))
        if hasattr(self.estimator, "predict_proba"):
            scores[:, seen] = np.asarray(self.estimator.predict_proba(X))[:, : len(seen)]
            return scores
        if not hasattr(self.estimator, "decision_function"):
            return None
        margins = np.asarray(self.estimator.decision_function(X))
        margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        if margins.shape[1] != len(seen):  # one for each pair of classes
            return None
        scores[:, seen] = 0.5 + np.arctan(margins) / np.pi  # the same order, from 0 to 1
        return scores[:, 1] if n_classes == 2 else scores

    def _indexes(self, labels: Any) -> np.ndarray | None:
        """Return the class index of each label, or None if not all are labels."""
        assert self._labels is not None
        given = self._labels.tolist()
        index = {key: place for place, label in enumerate(given) for key in (str(label), label)}
        codes, distinct = pd.factorize(np.ravel(labels), use_na_sentinel=False)
        if not all(label in index for label in distinct.tolist()):
            return None
        return np.array([index[label] for label in distinct.tolist()])[codes]
