"""`--set learner=lightgbm` or `trees`, refitted on the last `--set keep=3` batches or on `all`."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor


class Model:
    def __init__(self, info):
        self.info, self.batches = info, []

    def fit(self, X, y):
        keep = self.info.params["keep"]
        self.batches = [*self.batches, (X, y)][0 if keep == "all" else -keep :]

    update = fit

    def predict(self, X):
        frames, labels = zip(*self.batches)
        table, y = self.encode(pd.concat([*frames, X], ignore_index=True)), np.concatenate(labels)
        train, test, n_classes = table[: len(y)], table[len(y) :], self.info.n_classes
        if not n_classes:
            return self.learner().fit(train, y).predict(test)
        probabilities, classes = np.zeros((len(X), n_classes)), np.unique(y)
        known = self.learner().fit(train, y).predict_proba(test) if len(classes) > 1 else 1
        probabilities[:, classes] = known
        return probabilities

    def encode(self, table):
        """Add each time's hour and weekday, and give the trees numbers without gaps."""
        columns = []
        for (_, column), kind in zip(table.items(), self.info.feature_types):
            columns.append(column if column.dtype == float else column.astype("category"))
            if kind == "Time":
                columns += [column // 3600 % 24, (column // 86_400 + 3) % 7]
        if self.info.params["learner"] == "trees":
            columns = [c.fillna(-999) if c.dtype == float else c.cat.codes for c in columns]
        return pd.concat(columns, axis=1, ignore_index=True)

    def learner(self):
        settings = {"n_jobs": self.info.cores, "random_state": self.info.seed}
        if self.info.params["learner"] == "lightgbm":
            kind = LGBMClassifier if self.info.n_classes else LGBMRegressor
            return kind(reg_lambda=1, verbose=-1, **settings)
        if self.info.n_classes:
            return ExtraTreesClassifier(100, min_samples_leaf=2, **settings)
        return ExtraTreesRegressor(60, min_samples_leaf=2, max_features=0.5, **settings)
