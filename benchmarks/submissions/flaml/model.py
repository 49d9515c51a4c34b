"""FLAML, searching again on all data for five seconds after each batch."""

import numpy as np
import pandas as pd
from flaml import AutoML


class Model:
    def __init__(self, info):
        self.info, self.X, self.y = info, None, np.empty(0, dtype=int)

    def fit(self, X, y):
        self.X, self.y = pd.concat([self.X, X], ignore_index=True), np.append(self.y, y)
        self.automl = AutoML()
        self.automl.fit(
            self.X.rename(columns=str),
            self.y,
            task="classification",
            metric="roc_auc" if self.info.metric == "auc_metric" else "accuracy",
            time_budget=5,
            n_jobs=self.info.cores,
            seed=self.info.seed,
            verbose=0,
        )

    update = fit

    def predict(self, X):
        probabilities = np.zeros((len(X), self.info.n_classes))
        probabilities[:, np.unique(self.y)] = self.automl.predict_proba(X.rename(columns=str))
        return probabilities
