"""river's adaptive random forest with its defaults, learning row by row once labels arrive."""

import numpy as np
from river.forest import ARFClassifier


def records(X):
    """Rows as dictionaries, with categories as text and without the missing values."""
    return [{k: v for k, v in row.items() if v == v} for row in X.astype(object).to_dict("records")]


class Model:
    def __init__(self, info):
        self.n_classes, self.seed = info.n_classes, info.seed

    def fit(self, X, y):
        nominal = list(X.select_dtypes("category"))
        self.forest = ARFClassifier(nominal_attributes=nominal or None, seed=self.seed)
        self.update(X, y)

    def update(self, X, y):
        for row, label in zip(records(X), y.tolist()):
            self.forest.learn_one(row, label)

    def predict(self, X):
        votes = map(self.forest.predict_proba_one, records(X))
        return np.array([[vote.get(k, 0.0) for k in range(self.n_classes)] for vote in votes])
