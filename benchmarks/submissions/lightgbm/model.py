"""LightGBM with its defaults, fitted again on `--set keep=last` batch or on `all` of them."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier


class Model:
    def __init__(self, info):
        self.info, self.batches = info, []

    def fit(self, X, y):
        kept = self.batches if self.info.params.get("keep") == "all" else []
        self.batches = [*kept, (X, y)]
        frames, labels = zip(*self.batches)
        table = pd.concat(frames).astype(dict.fromkeys(X.select_dtypes("category"), "category"))
        self.model = self.learn(table, np.concatenate(labels))

    update = fit

    def learn(self, X, y):
        settings = {"random_state": self.info.seed, "n_jobs": self.info.cores, "verbose": -1}
        return LGBMClassifier(**settings).fit(X, y)

    def predict(self, X):
        probabilities = np.zeros((len(X), self.info.n_classes))
        classes = self.model.classes_
        probabilities[:, classes] = self.model.predict_proba(X)[:, : len(classes)]
        return probabilities
