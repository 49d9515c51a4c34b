"""A model of river's, which learns row by row, behind the methods of an estimator."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .structure import comes_from

MOST_DENSE = 30  # categories of a column that every row has a 0 or a 1 for


class RiverEstimator:
    """Feeds a clone of `model` its rows as dicts, which leave missing values out.

    Text is passed as it is. If the model refuses that, text is one-hot encoded, except in the
    columns that the model names, since a step such as ``Discard`` must still find those.
    """

    classes_: list[Any]

    def __init__(self, model: Any) -> None:
        from river import base

        self.model = model
        self._estimator_type = "regressor" if isinstance(model, base.Regressor) else "classifier"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the model's parameters that may be names of columns."""
        return {"names": set(_names_in(self.model.clone(), set()))}

    def __sklearn_clone__(self) -> RiverEstimator:
        return RiverEstimator(self.model)

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Start again, from these rows."""
        try:
            self._start({}, X, y)
        except TypeError:  # it did arithmetic on text
            text = X.select_dtypes(["category", "object", "string"])
            named = self.get_params()["names"]
            common = {
                name: text[name].value_counts().index[:MOST_DENSE].tolist()
                for name in text
                if name not in named
            }
            self._start(common, X, y)

    def partial_fit(self, X: pd.DataFrame, y: np.ndarray, classes: object = None) -> None:
        """Learn from these rows too."""
        if not hasattr(self, "classes_"):
            self.fit(X, y)
            return
        if self._estimator_type == "classifier":
            self.classes_ = list(dict.fromkeys([*self.classes_, *y.tolist()]))
        for row, label in zip(self._rows(X), y.tolist()):
            self.model.learn_one(row, label)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Return the model's own answer for each row."""
        answers = [self.model.predict_one(row) for row in self._rows(X)]
        return np.array([self.classes_[0] if one is None else one for one in answers])

    @property
    def predict_proba(self) -> Any:
        """The method that gives probabilities, if the model has any."""
        try:
            self.model.predict_proba_one(self._example)
        except NotImplementedError:
            raise AttributeError("predict_proba") from None
        return self._probabilities

    def _probabilities(self, X: pd.DataFrame) -> np.ndarray:
        answers = (self.model.predict_proba_one(row) for row in self._rows(X))
        return np.array([[one.get(label, 0.0) for label in self.classes_] for one in answers])

    def _start(self, one_hot: dict[Any, list[Any]], X: pd.DataFrame, y: np.ndarray) -> None:
        self.model = self.model.clone()
        self._one_hot = one_hot
        self._example = next(self._rows(X[:1]))
        self.classes_ = []
        self.partial_fit(X, y)

    def _rows(self, X: pd.DataFrame) -> Iterator[dict[Any, Any]]:
        zeros = {f"{name}={value}": 0.0 for name, some in self._one_hot.items() for value in some}
        for values, present in zip(X.itertuples(index=False, name=None), X.notna().to_numpy()):
            row = {name: value for name, value, known in zip(X.columns, values, present) if known}
            ones = {f"{name}={row.pop(name)}": 1.0 for name in self._one_hot if name in row}
            yield {**row, **zeros, **ones}


def _names_in(value: Any, seen: set[int]) -> Iterator[str]:
    """Yield each string that a model holds, in any of its steps."""
    if isinstance(value, str):
        yield value
    elif id(value) not in seen:
        seen.add(id(value))
        held = getattr(value, "__dict__", value) if comes_from("river", value) else value
        parts = [*held, *held.values()] if isinstance(held, dict) else held
        for part in parts if isinstance(parts, (list, tuple, set)) else ():
            yield from _names_in(part, seen)
