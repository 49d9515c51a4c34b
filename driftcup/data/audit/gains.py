"""Measuring what a suspect is worth, by models with it and without it, on held-out rows."""

from __future__ import annotations

import numpy as np

from .own_row import OwnRow, folds, ridge, standardised
from .suspects import LATER_ROW, OVERWHELMING, Suspect

LEAST_GAIN = 0.03
LEAST_ERRORS = 4  # standard errors; half as many will do for an overwhelming gain
STRETCHES = 30  # of time, since the errors of neighbouring rows hang together
BETTER = 2  # how many times as much as the earlier rows
TREES = {
    **{"objective": "l2", "learning_rate": 0.2, "num_leaves": 15, "max_bin": 63},
    **{"lambda_l2": 10, "num_threads": 1, "force_col_wise": True, "verbose": -1},
}
ROUNDS = 25
COPY = 0.99  # an echo that removes so much is a copy of the label, and needs no further trial


class Gains:
    """Tries suspects on one sample."""

    def __init__(self, own: OwnRow) -> None:
        self._own = own
        self._expected: dict[bytes, np.ndarray] = {}

    def of(self, suspect: Suspect) -> float:
        """Return the share of a fair model's squared error that it removes; 0 if it is no leak."""
        if suspect.reach and suspect.share > COPY * suspect.reach:
            return suspect.share
        rows = suspect.rows
        own = self._own
        if (key := rows.tobytes()) not in self._expected:
            self._expected[key] = self._predict(own.predictors[:, rows], rows)
        judged = slice(None if suspect.reach is None else 1)  # an echo is of the first target

        def errors(*lines: np.ndarray) -> np.ndarray:
            predictions = self._predict(np.vstack([suspect.neutral, *lines]), rows)
            return ((own.targets[:, rows] - predictions)[judged] ** 2).sum(axis=0)

        def is_one_sided(known: np.ndarray) -> bool:
            """Tell whether, beside what is `known`, later rows add far more than earlier ones."""
            both = errors(known, suspect.fair, suspect.unfair).sum()
            from_later = errors(known, suspect.fair).sum() - both
            return bool(from_later > BETTER * (errors(known, suspect.unfair).sum() - both))

        expected = self._expected[key]
        fair = errors(expected)
        if len(suspect.fair):  # lines that are of no use would only make a model worse
            fair = min(fair, errors(expected, suspect.fair), key=np.sum)
        unfair = errors(expected, suspect.fair, suspect.unfair)
        gain = float(1 - unfair.sum() / (fair.sum() + 1e-12))
        certainty = _standard_errors(fair[np.argsort(rows)], unfair[np.argsort(rows)])
        if gain > OVERWHELMING:
            is_leak = certainty > LEAST_ERRORS / 2
        else:
            is_leak = not suspect.reach and gain > LEAST_GAIN and certainty > LEAST_ERRORS
            is_leak = is_leak and is_one_sided(expected)
        # A row with lags of a sensor has its past already, so the column is tried alone as well.
        if is_leak and suspect.kind == LATER_ROW and not suspect.reach:
            is_leak = is_one_sided(expected[:0])
        return gain * (suspect.reach or 1) if is_leak else 0.0

    def _predict(self, lines: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Predict each fold from the other, by a linear model and trees on what that leaves."""
        import lightgbm  # which is slow to import, and most tables have no suspect

        targets = self._own.targets[:, rows]
        known = np.isfinite(lines)
        means = np.nansum(lines, axis=1, keepdims=True) / np.maximum(1, known.sum(1, keepdims=True))
        linear = np.vstack([standardised(np.where(known, lines, means)), np.ones(len(rows))])
        predictions = np.empty_like(targets)
        fold = folds(len(rows))[np.argsort(np.argsort(rows))]
        for test in (fold, ~fold):
            fitted = ridge(linear[:, ~test], targets[:, ~test]) @ linear
            for place, left in enumerate(targets - fitted):
                data = lightgbm.Dataset(lines[:, ~test].T.copy(), left[~test])
                trees = lightgbm.train(TREES, data, ROUNDS)
                added = trees.predict(lines[:, test].T.copy(), num_threads=1)
                predictions[place, test] = fitted[place, test] + added
        return predictions


def _standard_errors(before: np.ndarray, after: np.ndarray) -> float:
    """Return by how many standard errors the rows' errors fell, judged over stretches of time.

    The fall is taken as a share too, so that one wild stretch cannot hide all the others.
    """
    old, new = ([part.sum() for part in np.array_split(e, STRETCHES)] for e in (before, after))
    falls = np.array([np.subtract(old, new), np.subtract(old, new) / (np.add(old, new) + 1e-12)])
    noise = falls.std(axis=1, ddof=1) / np.sqrt(STRETCHES)
    return float((falls.mean(axis=1) / (noise + 1e-12)).max())
