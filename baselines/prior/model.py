"""The class prior: every row gets the class shares seen so far. The score to beat first."""

from typing import Any

import numpy as np
import pandas as pd


class Model:
    def __init__(self, info: Any) -> None:
        self.counts = np.zeros(info.n_classes)

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        self.update(X, y)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.tile(self.counts / self.counts.sum(), (len(X), 1))

    def update(self, X: pd.DataFrame, y: np.ndarray) -> None:
        self.counts += np.bincount(y, minlength=len(self.counts))
