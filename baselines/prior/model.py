"""The prior: every row gets the class shares, or the mean target, seen so far. Beat this first."""

from typing import Any

import numpy as np
import pandas as pd


class Model:
    def __init__(self, info: Any) -> None:
        self.n_classes = info.n_classes  # None in regression
        self.total, self.rows = np.zeros(self.n_classes or 1), 0

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        self.update(X, y)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.tile(self.total / self.rows, (len(X), 1))

    def update(self, X: pd.DataFrame, y: np.ndarray) -> None:
        self.total += np.bincount(y, minlength=self.n_classes) if self.n_classes else y.sum()
        self.rows += len(y)
