"""Predict the mean label of a row's group. Every label that arrives changes the predictions."""

import numpy as np


class Model:
    def __init__(self, info):
        self.info = info
        self.totals = {}

    def fit(self, X, y):
        self.update(X, y)

    def update(self, X, y):
        targets = y[:, None] if self.info.n_classes is None else np.eye(self.info.n_classes)[y]
        for group, target in zip(groups(X), targets):
            for key in (group, "all"):
                total, count = self.totals.get(key, (0, 0))
                self.totals[key] = (total + target, count + 1)

    def predict(self, X):
        if self.info.batch == self.info.params.get("fail_at"):
            raise ValueError("told to fail")
        total, count = self.totals["all"]
        weight = self.info.params.get("smoothing", 1)
        seen = [self.totals.get(group, (0, 0)) for group in groups(X)]
        means = np.array([(s + weight * total / count) / (n + weight) for s, n in seen]).round(6)
        return means if means.shape[1] > 2 else means[:, -1]


def groups(X):
    """Group by the first categorical column, or else by the first column's size."""
    text = X.select_dtypes("category")
    return [str(value) for value in (text.iloc[:, 0] if text.shape[1] else X.iloc[:, 0] > 0.5)]
