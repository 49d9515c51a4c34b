"""Quick experiments, by which the adaptive strategy decides what to keep."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..history import Layout, Rows
from ..objectives import Classification, Task, task_for
from .features import Constructed, Features
from .fitting import Chain, Fitting, Predictor
from .learners import importances, learn, quick_boosting

CELLS_PER_SECOND = 400_000
SEPARABLE = 0.95
OTHER_MIX = 0.4  # the share of a stretch's rows that would have to change class
MAX_ROWS = 15_000
MAX_COLUMNS_TO_PAIR = 20
KEPT_DIFFERENCES = 12
MEMORY = 0.7  # what a batch's verdict on a family of features counts for, one batch later


def clearly_lower(losses: np.ndarray, others: np.ndarray, share: float, errors: float) -> bool:
    """Tell whether rows' `losses` are below `others` by a `share` and by some standard `errors`."""
    gains = others - losses
    return bool(gains.mean() > max(share * others.mean(), errors * gains.std() / len(gains) ** 0.5))


class Experiments:
    """Fits small models on a sample of rows, each in about `seconds`."""

    def __init__(self, info: Any, layout: Layout, seconds: float) -> None:
        self._info, self._layout, self._seconds = info, layout, seconds
        self._task = task_for(info.n_classes, info.metric)
        cells = CELLS_PER_SECOND * seconds / max(1, self._task.width / 2)
        self.rows = int(np.clip(cells / layout.width, 300, MAX_ROWS))

    def fit(
        self,
        rows: Rows,
        learner: Callable[[Fitting], Predictor] = quick_boosting,
        constructed: Constructed | None = None,
    ) -> Predictor:
        """Return a function from a batch's matrix to probabilities."""
        features, fitting = self._fitting(rows, constructed or Constructed())
        predict = learn(learner, fitting)
        del features.train
        return Chain(features.transform, predict)

    def losses(self, predict: Predictor, rows: Rows) -> np.ndarray:
        """Return a model's losses on `rows`, in the sense of the dataset's metric."""
        return self._task.row_losses(rows.y, predict(rows.X))

    def tells_apart(self, old: Rows, new: Rows) -> bool:
        """Tell whether the numerical columns alone show which of two periods a row is from."""
        count, numbers = min(len(old), len(new), self.rows // 2), self._layout.numbers
        if not numbers:
            return False
        X = np.vstack([rows.thinned(count).X[:, numbers] for rows in (old, new)])
        period = np.repeat([0, 1], count)
        predict = quick_boosting(self._fitting_for(X[::2], period[::2], Classification(2)))
        return bool(np.mean(predict(X[1::2]).argmax(axis=1) == period[1::2]) > SEPARABLE)

    def choose_constructed(
        self, train: Rows, validation: Rows, credit: dict[str, float]
    ) -> Constructed:
        """Try each family of features, add its gain to its `credit`, and keep those in credit."""
        numbers, validation = self._layout.numbers, validation.thinned(self.rows)

        def losses(constructed: Constructed) -> np.ndarray:
            return self.losses(self.fit(train, constructed=constructed), validation)

        chosen = Constructed()
        if not numbers or len(train) < 500 or len(np.unique(train.y)) < 2:
            return chosen
        best = losses(chosen)
        both = train.thinned(self.rows) + validation
        pairs = self._useful_differences(both)
        equal = [(a, b) for a, b in pairs if np.mean(both.X[:, a] == both.X[:, b]) > 0.01]
        families: dict[str, dict[str, Any]] = {
            "pairs": {"differences": pairs, "equalities": equal},
            "centred": {"centred": numbers},
        }
        if self._mix_changes(np.concatenate([train.y, validation.y])):
            del families["centred"]  # a batch's median would then follow its classes, not a level
        for name, family in families.items():
            candidate = replace(chosen, **family)
            found = losses(candidate)
            gains = (best - found) / (best.mean() + found.mean() + 0.01)
            gain = gains.mean() - gains.std() / len(gains) ** 0.5  # less its standard error
            credit[name] = MEMORY * credit.get(name, 0) + gain
            if credit[name] > 0:
                chosen, best = candidate, found
        return chosen

    def _mix_changes(self, labels: np.ndarray) -> bool:
        """Tell whether some stretch of these labels has quite other classes than the rest."""
        shares = np.array([self._task.prior(y) for y in np.array_split(labels, 10)])
        gaps = np.abs(shares - shares.mean(axis=0)).sum(axis=1) / 2
        return self._task.width > 1 and bool(gaps.max() > OTHER_MIX)

    def _useful_differences(self, rows: Rows) -> tuple[tuple[int, int], ...]:
        """Offer trees every difference of two columns, and see which they use most."""
        pairs = list(itertools.combinations(self._layout.numbers[:MAX_COLUMNS_TO_PAIR], 2))
        fewer = rows.thinned(self.rows * self._layout.width / (self._layout.width + len(pairs) / 2))
        if not pairs or not np.ptp(fewer.y):
            return ()
        _, fitting = self._fitting(fewer, Constructed(pairs))
        gains = importances(fitting)[-len(pairs) :]
        return tuple(
            pairs[index] for index in np.argsort(-gains)[:KEPT_DIFFERENCES] if gains[index]
        )

    def _fitting(self, rows: Rows, constructed: Constructed) -> tuple[Features, Fitting]:
        rows = rows.thinned(self.rows)
        features = Features(self._layout, rows, rows.X[:0], constructed, self._task)
        return features, self._fitting_for(features.train, rows.y, self._task)

    def _fitting_for(self, X: np.ndarray, y: np.ndarray, task: Task) -> Fitting:
        deadline, steady = time.monotonic() + self._seconds, np.ones(X.shape[1])
        return Fitting(
            X, y, np.ones(len(y)), deadline, self._info.seed, self._info.cores, steady, 0, task
        )
