"""Quick experiments, by which the adaptive strategy decides which rows and features to keep."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..info import Info, is_stepped
from ..layout import Layout
from ..objectives import ClassificationObjective, Objective, objective_for
from ..rows import Rows
from .features import ConstructedFeatures, Features
from .fitting import Chain, Fitting, Predictor
from .learners import boosting, importances, learn
from .tuning import Tuning


class Experiments:
    """Fits small models on a sample of rows, each in about `seconds`.

    Attributes
    ----------
    n_rows
        The size of that sample.
    """

    def __init__(self, info: Info, layout: Layout, seconds: float, tuning: Tuning) -> None:
        self._info = info
        self._layout = layout
        self._seconds = seconds
        self._tuning = tuning
        self._objective = objective_for(info.n_classes, info.metric)
        slowdown = max(1, self._objective.width / tuning.classes_per_cost)
        rows = tuning.experiment_cells_per_second * seconds / slowdown / layout.width
        self.n_rows = int(np.clip(rows, tuning.min_experiment_rows, tuning.max_experiment_rows))

    def fit(
        self,
        rows: Rows,
        learner: Callable[[Fitting], Predictor] = boosting,
        constructed: ConstructedFeatures | None = None,
    ) -> Predictor:
        """Return a function from a batch's matrix to predictions."""
        features, fitting = self._encode(rows, constructed or ConstructedFeatures())
        predict = learn(learner, fitting)
        del features.train
        if is_stepped(self._info):  # a batch's own medians will not be known in time
            return Chain(features.centred_on(rows.X[rows.batch == rows.batch[-1]]), predict)
        return Chain(features.transform, predict)

    def losses(self, predict: Predictor, rows: Rows) -> np.ndarray:
        """Return a model's losses on `rows`, in the sense of the dataset's metric."""
        return self._objective.row_losses(rows.y, predict(rows.X))

    def tells_apart(self, old: Rows, new: Rows) -> bool:
        """Tell whether the numerical columns alone show which of two periods a row is from."""
        numbers = self._layout.numbers
        if not numbers:
            return False
        count = min(len(old), len(new), self.n_rows // 2)
        X = np.vstack([rows.thinned(count).X[:, numbers] for rows in (old, new)])
        period = np.repeat([0, 1], count)
        predict = boosting(self._fitting(X[::2], period[::2], ClassificationObjective(2)))
        accuracy = np.mean(predict(X[1::2]).argmax(axis=1) == period[1::2])
        return bool(accuracy > self._tuning.separable_accuracy)

    def choose_constructed(
        self, train: Rows, validation: Rows, credit: dict[str, float]
    ) -> ConstructedFeatures:
        """Try each family of features, add its gain to its `credit`, and keep those above zero."""
        tuning = self._tuning
        chosen = ConstructedFeatures()
        is_too_small = len(train) < tuning.min_rows_to_construct
        if not self._layout.numbers or is_too_small or len(np.unique(train.y)) < 2:
            return chosen
        validation = validation.thinned(self.n_rows)
        best = self.losses(self.fit(train), validation)
        for name, family in self._families(train, validation).items():
            candidate = replace(chosen, **family)
            found = self.losses(self.fit(train, constructed=candidate), validation)
            gains = (best - found) / (best.mean() + found.mean() + tuning.gain_loss_floor)
            gain = gains.mean() - tuning.gain_standard_errors * gains.std() / len(gains) ** 0.5
            credit[name] = tuning.gain_memory * credit.get(name, 0) + gain
            if credit[name] > 0:
                chosen = candidate
                best = found
        return chosen

    def _families(self, train: Rows, validation: Rows) -> dict[str, dict[str, Any]]:
        """Return the families of features to try, each as arguments of `ConstructedFeatures`."""
        both = train.thinned(self.n_rows) + validation
        pairs = self._useful_differences(both)
        often = self._tuning.min_equal_share
        equal = [(a, b) for a, b in pairs if np.mean(both.X[:, a] == both.X[:, b]) > often]
        families: dict[str, dict[str, Any]] = {"pairs": {"differences": pairs, "equalities": equal}}
        # Where the classes' shares change, a batch's median follows them, and is no baseline.
        if not self._class_mix_changes(np.concatenate([train.y, validation.y])):
            families["centred"] = {"centred": self._layout.numbers}
        return families

    def _class_mix_changes(self, labels: np.ndarray) -> bool:
        """Tell whether some period of these labels has very different classes from the rest."""
        periods = np.array_split(labels, self._tuning.class_mix_periods)
        shares = np.array([self._objective.prior(y) for y in periods])
        distances = np.abs(shares - shares.mean(axis=0)).sum(axis=1) / 2  # total variation
        is_far = distances.max() > self._tuning.max_class_mix_change
        return self._objective.width > 1 and bool(is_far)

    def _useful_differences(self, rows: Rows) -> tuple[tuple[int, int], ...]:
        """Offer trees every difference of two columns, and return the pairs that they use most."""
        tuning = self._tuning
        width = self._layout.width
        pairs = list(itertools.combinations(self._layout.numbers[: tuning.max_columns_to_pair], 2))
        fewer = rows.thinned(self.n_rows * width / (width + len(pairs) * tuning.difference_cost))
        if not pairs or not np.ptp(fewer.y):
            return ()
        _, fitting = self._encode(fewer, ConstructedFeatures(pairs))
        gains = importances(fitting)[-len(pairs) :]
        most_used = np.argsort(-gains)[: tuning.kept_differences]
        return tuple(pairs[index] for index in most_used if gains[index])

    def _encode(self, rows: Rows, constructed: ConstructedFeatures) -> tuple[Features, Fitting]:
        rows = rows.thinned(self.n_rows)
        features = Features(
            self._layout, rows, rows.X[:0], constructed, self._objective, self._tuning
        )
        fitting = self._fitting(features.train, rows.y, self._objective)
        return features, replace(fitting, weights=rows.relative_weights())

    def _fitting(self, X: np.ndarray, y: np.ndarray, objective: Objective) -> Fitting:
        return Fitting(
            X=X,
            y=y,
            weights=np.ones(len(y)),
            steadiness=np.ones(X.shape[1]),
            objective=objective,
            deadline=time.monotonic() + self._seconds,
            n_to_predict=0,
            seed=self._info.seed,
            cores=self._info.cores,
            tuning=self._tuning,
            boosting=self._tuning.experiment_boosting,
        )
