"""The adaptive strategy, with a search that has a third of the time, and the constructed features.

Its pipelines get the differences and equalities that help on the training rows, and each time's
hour and weekday. None of those depends on a label or on a batch, so they hold when one is refitted.
"""

from dataclasses import replace

import numpy as np
import sample

from driftcup_learner.search import auto_sklearn, preprocessing


class Model(sample.Model):
    def fit(self, X, y):
        self.history.add(self.read(X), self.history.objective.encode(y))
        constructed = replace(self.strategy.construct(self.history.rows), centred=())
        times = self.history.layout.times

        def more(X):
            calendar = [X[:, times] % 86_400, (X[:, times] // 86_400 + 3) % 7]
            return np.column_stack([*calendar, constructed.columns(X, constructed.medians(X))])

        class Richer(preprocessing.Encoder):
            def __init__(self, layout, X):
                super().__init__(layout, X)
                self.categorical += [False] * more(X[:1]).shape[1]

            def transform(self, X):
                return np.column_stack([super().transform(X), more(X)]).astype(np.float32)

        auto_sklearn.Encoder = Richer
        self.strategy.tuning = replace(self.strategy.tuning, search_share=1 / 3)
        self.strategy.start()
