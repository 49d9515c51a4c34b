"""A forest that never updates: it has no ``update`` method."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor


def as_numbers(X: pd.DataFrame) -> np.ndarray:
    """Replace categories by their codes, and missing values by -1."""
    columns = [c.cat.codes if c.dtype == "category" else c for _, c in X.items()]
    return np.nan_to_num(np.column_stack(columns), nan=-1).clip(-1e30, 1e30)


class Model:
    def __init__(self, info: Any) -> None:
        self.n_classes = info.n_classes  # None in regression
        kind = RandomForestClassifier if self.n_classes else RandomForestRegressor
        self.forest = kind(50, min_samples_leaf=3, n_jobs=info.cores, random_state=info.seed)

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        self.forest.fit(as_numbers(X), y)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        if not self.n_classes:
            return self.forest.predict(as_numbers(X))
        probabilities = np.zeros((len(X), self.n_classes))  # a class may not have appeared yet
        probabilities[:, self.forest.classes_] = self.forest.predict_proba(as_numbers(X))
        return probabilities
