"""The quick models by which a sample is judged."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import lightgbm
import numpy as np

from ..uncertainty import mean_of_stretches
from .features import Encoder, SampleColumns
from .objectives import ClassObjective, NumberObjective, Objective
from .sampling import Sample

Model = Callable[[np.ndarray], np.ndarray]  # from row numbers to probabilities, or numbers
ROUNDS = 80  # at most
TREES = 250  # at most; with many classes, a round has a tree for each
LEAST_CHANGE = 0.02  # by which knowing the period must lower the loss
RULE_PERIODS = 4  # how many periods' worth of rows that test learns from
RULE_BLOCKS = 12  # in a period; every third is held out


class Models:
    """Fits LightGBM to some of a sample's rows.

    Nothing depends on the clock or on the number of cores, so an inspection repeats exactly.
    """

    def __init__(self, sample: Sample, n_classes: int | None, metric: str) -> None:
        self._sample = sample
        self._columns = SampleColumns(sample)
        self._objective: Objective = (
            ClassObjective(sample.y, n_classes, metric)
            if n_classes
            else NumberObjective(sample.y, metric)
        )

    def fit(self, rows: np.ndarray) -> Model:
        """Return trees that have learnt from these rows."""
        encoder = Encoder(self._columns, rows, self._objective.for_encoding(rows))
        predict = self._boost(encoder.training(), rows)
        return lambda others: predict(encoder.transform(others))

    def constant(self, rows: np.ndarray) -> Model:
        """Return the best constant prediction for these rows."""
        prior = self._objective.constant(rows)
        return lambda others: np.tile(prior, (len(others), 1))

    def answer(self, predictions: np.ndarray) -> np.ndarray:
        """Return what a submission would hand in for these predictions."""
        return self._objective.answer(predictions)

    def rule_moves(self, clocks: Sequence[int], seed: int) -> bool:
        """Tell whether knowing a row's period helps to predict its label, beyond its features.

        Where only the features move it cannot help, however far they go. The `clocks` are hidden.
        Whole runs of rows are held out, or the period would help to find a row's neighbours.
        """
        sample = self._sample
        rng = np.random.default_rng(seed)
        count = RULE_PERIODS * np.bincount(sample.period).max()
        chosen = np.sort(rng.permutation(len(sample.y))[: 2 * count])
        block = sample.blocks(RULE_BLOCKS)
        is_test = block[chosen] % 3 == 1
        test = chosen[is_test]
        train = chosen[~is_test]
        # Runs of these rows are held out in their turn, and each is to have a mix of periods.
        train = train[np.argsort(rng.permutation(block.max() + 1)[block[train]], kind="stable")]
        if min(len(train), len(test)) < 20:
            return False
        encoder = Encoder(SampleColumns(sample, clocks), train, self._objective.for_encoding(train))
        X = encoder.training(), encoder.transform(test)
        periods = sample.period[train], sample.period[test]
        losses = []
        # The other model gets shuffled periods, so that both draw the same columns for each tree.
        for told in (map(rng.permutation, periods), periods):
            X_train, X_test = map(np.column_stack, zip(X, told))
            predict = self._boost(X_train, train, leaves=31)
            losses.append(self._objective.losses(predict(X_test), test))
        held = len(np.bincount(sample.period)) * RULE_BLOCKS // 3
        sums = np.bincount(block[test] // 3, losses[0] - losses[1], held)
        gain = mean_of_stretches(sums.reshape(-1, RULE_BLOCKS // 3) * held / len(test))
        return bool(gain.mean > max(gain.least_lead(), LEAST_CHANGE * losses[0].mean(), 1e-4))

    def _boost(self, X: np.ndarray, rows: np.ndarray, leaves: int = 15) -> Model:
        """Boost until a fifth of the rows, held out in five stretches, is predicted no better."""
        columns, y, objective = self._objective.for_boosting(rows)
        X = X[~np.isnan(y)]
        y = y[~np.isnan(y)]
        constant = self.constant(rows)
        held = np.arange(len(y)) * 25 // len(y) % 5 == 2
        if not np.ptp(y) or not held.any() or not X.shape[1]:
            return constant
        rounds = int(np.clip(TREES / len(columns), 10, ROUNDS))
        params = {
            **objective,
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
            predictions = np.zeros_like(constant(X))
            output = np.asarray(booster.predict(X, num_threads=1))
            predictions[:, columns] = self._objective.from_trees(output)
            return predictions

        return predict
