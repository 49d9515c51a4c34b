"""What CatBoost, XGBoost and river need before they take text, missing values and any labels."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from .river_models import RiverEstimator
from .structure import comes_from, is_a, parts


class Library:
    """Clones an estimator for one fit, and adapts the rows to it. Most need nothing."""

    def __init__(self, estimator: Any) -> None:
        from sklearn.base import clone

        self.estimator = clone(estimator)

    def for_fit(self, X: pd.DataFrame) -> pd.DataFrame:
        """Set the clone up for these rows, and return them as it takes them."""
        return X

    def for_predict(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return later rows as the clone takes them."""
        return X

    def labels(self, own: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Return the label to give each class, given its `own` and which are `present`."""
        return own


class XGBoost(Library):
    """It must be told of categories, refuses new ones, and takes only the labels 0, 1, 2, ..."""

    def for_fit(self, X: pd.DataFrame) -> pd.DataFrame:
        self._dtypes = {name: kind for name, kind in X.dtypes.items() if kind == "category"}
        for booster in _from("xgboost", self.estimator):
            if self._dtypes and booster.tree_method != "exact":
                booster.set_params(enable_categorical=True)
        return X

    def for_predict(self, X: pd.DataFrame) -> pd.DataFrame:
        X = X.copy(deep=False)
        for name, kind in self._dtypes.items():
            X[name] = X[name].cat.set_categories(kind.categories)
        return X

    def labels(self, own: np.ndarray, present: np.ndarray) -> np.ndarray:
        if not is_a("classifier", self.estimator) or set(own[present]) == set(range(len(present))):
            return own
        labels = np.full(len(own), -1)
        labels[present] = np.arange(len(present))
        return labels


class CatBoost(Library):
    """It must be told which columns are text, and refuses missing values in those."""

    def __init__(self, estimator: Any) -> None:
        try:
            super().__init__(estimator)
        except RuntimeError:  # scikit-learn cannot clone one that was given a list of columns
            self.estimator = copy.deepcopy(estimator)

    def for_fit(self, X: pd.DataFrame) -> pd.DataFrame:
        is_pipeline = any(hasattr(part, "steps") for part in parts(self.estimator))
        text = [place for place, (_, column) in enumerate(X.items()) if _is_text(column)]
        self._text = [] if is_pipeline else text
        for booster in _from("catboost", self.estimator):
            given = booster.get_params()
            if given.keys().isdisjoint({"cat_features", "text_features"}) and self._text:
                booster.set_params(cat_features=tuple(self._text))
            if given.keys().isdisjoint({"train_dir", "allow_writing_files"}):
                booster.set_params(allow_writing_files=False)
        return self.for_predict(X)

    def for_predict(self, X: pd.DataFrame) -> pd.DataFrame:
        X = X.copy(deep=False)
        for place in self._text:
            column = X.iloc[:, place].astype(object)
            X.isetitem(place, column.where(column.notna(), "nan").map(str).astype(object))
        return X


class River(Library):
    """Its classifiers for two classes take only False and True."""

    def labels(self, own: np.ndarray, present: np.ndarray) -> np.ndarray:
        return np.array([False, True]) if len(own) == 2 else own


def clone_for_fit(estimator: Any) -> Library:
    """Return a fresh copy of an estimator, with what its library needs."""
    if isinstance(estimator, RiverEstimator):
        return River(estimator)
    if _from("catboost", estimator):
        return CatBoost(estimator)
    return XGBoost(estimator) if _from("xgboost", estimator) else Library(estimator)


def _from(package: str, estimator: Any) -> list[Any]:
    return [part for part in parts(estimator) if comes_from(package, part)]


def _is_text(column: pd.Series) -> bool:
    """Tell text from the numbers and dates that a column of objects can hold too."""
    held = infer_dtype(column)
    is_empty = held == "empty" or (column.dtype == object and column.isna().all())
    is_flag = held == "boolean" and column.dtype == object
    return is_empty or is_flag or held in ("categorical", "string", "mixed", "mixed-integer")
