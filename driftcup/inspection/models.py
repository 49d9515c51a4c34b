"""The quick models by which a sample is judged."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import lightgbm
import numpy as np

from driftcup_learner.adaptive.features import Constructed, Features
from driftcup_learner.history import Layout, Rows
from driftcup_learner.tasks import task_for

from .sampling import Sample

Model = Callable[[np.ndarray], np.ndarray]  # from row numbers to probabilities, or amounts
ROUNDS, TREES = 80, 250  # at most; with many classes, a round has a tree for each
MOST_CLASSES = 30
LEAST_CHANGE, ERRORS = 0.02, 3  # by which knowing the period must lower the loss
RULE_PERIODS = 4  # how many periods' worth of rows that test learns from


class Models:
    """Fits LightGBM, on the sample submission's features, to some of a sample's rows.

    Nothing depends on the clock or on the number of cores, so an inspection repeats exactly.
    """

    def __init__(self, sample: Sample, n_classes: int | None, metric: str) -> None:
        self._sample, self._layout = sample, Layout(sample.kinds)
        self._task = task_for(n_classes, metric)
        self._rows = Rows(self._layout.matrix(sample.X), self._task.encode(sample.y), sample.batch)

    def fit(self, rows: np.ndarray) -> Model:
        """Return trees that have learnt from these rows."""
        features = self._features(self._rows[rows])
        predict = self._boost(features.train, self._rows.y[rows])
        del features.train
        return lambda others: predict(features.transform(self._rows.X[others]))

    def constant(self, rows: np.ndarray) -> Model:
        """Return the class shares, or the mean amount, of these rows."""
        prior = self._task.prior(self._rows.y[rows])
        return lambda others: np.tile(prior, (len(others), 1))

    def answer(self, predictions: np.ndarray) -> np.ndarray:
        """Return what a submission would hand in for these predictions."""
        if self._task.metric == "bac_metric":  # every class counts the same, however rare
            predictions = predictions / (predictions.mean(axis=0) + 1e-3)
            return predictions / predictions.sum(axis=1, keepdims=True)
        return self._task.answer(predictions)

    def rule_moves(self, clocks: Sequence[int], seed: int) -> bool:
        """Tell whether knowing a row's period helps to predict its label, beyond its features.

        Where only the features move it cannot help, however far they go. The `clocks` are hidden.
        """
        sample, rng = self._sample, np.random.default_rng(seed)
        count = RULE_PERIODS * np.bincount(sample.period).max()
        chosen = np.sort(rng.permutation(len(sample.y))[: 2 * count])
        is_test = rng.random(len(chosen)) < 0.35
        train, test = rng.permutation(chosen[~is_test]), chosen[is_test]
        if min(len(train), len(test)) < 20:
            return False
        rows = self._rows[np.concatenate([train, test])]
        widths = [Layout([kind]).width for kind in sample.kinds]
        rows.X[:, np.isin(np.repeat(np.arange(len(widths)), widths), clocks)] = np.nan
        features = self._features(rows[: len(train)])
        X = features.train, features.transform(rows.X[len(train) :])
        periods = sample.period[train], sample.period[test]
        losses = []
        # The other model gets shuffled periods, so that both draw the same columns for each tree.
        for told in (map(rng.permutation, periods), periods):
            learn, judge = map(np.column_stack, zip(X, told))
            predict = self._boost(learn, rows.y[: len(train)], leaves=31)
            losses.append(self._task.squared_losses(rows.y[len(train) :], predict(judge)))
        gains = losses[0] - losses[1]
        noise = ERRORS * gains.std() / len(gains) ** 0.5
        return bool(gains.mean() > max(noise, LEAST_CHANGE * losses[0].mean(), 1e-4))

    def _features(self, rows: Rows) -> Features:
        return Features(self._layout, rows, rows.X[:0], Constructed(), self._task)

    def _boost(self, X: np.ndarray, y: np.ndarray, leaves: int = 15) -> Model:
        """Boost until a fifth of the rows, held out in five stretches, is predicted no better."""
        task, prior = self._task, self._task.prior(y)
        columns = np.sort(np.argsort(-prior, kind="stable")[:MOST_CLASSES])
        columns = np.intersect1d(columns, task.columns(y))
        covered = task.covered(y, columns)
        X, y = X[covered], task.renumber(y[covered], columns)
        held = np.arange(len(y)) * 25 // len(y) % 5 == 2
        if not np.ptp(y) or not held.any() or not X.shape[1]:
            return lambda X: np.tile(prior, (len(X), 1))
        rounds = int(np.clip(TREES / len(columns), 10, ROUNDS))
        params = {
            **task.objective(y),
            "learning_rate": min(0.4, 12 / rounds),
            "num_leaves": leaves,
            "max_bin": 31 if X.shape[1] > 20 else 127,
            "min_data_in_leaf": int(np.clip(len(y) / 25, 2, 20)),
            "min_data_in_bin": 1,
            "lambda_l2": 3.0,
            "feature_fraction": float(np.clip(25 / X.shape[1], 0.3, 1)),
            "early_stopping_round": 10,
            "num_threads": 1,
            "force_col_wise": True,
            "deterministic": True,
            "verbose": -1,
        }
        data = lightgbm.Dataset(X[~held], y[~held])
        booster = lightgbm.train(params, data, rounds, [data.create_valid(X[held], y[held])])

        def predict(X: np.ndarray) -> np.ndarray:
            predictions = np.zeros((len(X), task.width))
            predictions[:, columns] = task.from_booster(
                np.asarray(booster.predict(X, num_threads=1))
            )
            return predictions

        return predict
