"""Prediction intervals from the errors that the ensemble has made on rows that it had not seen."""

from __future__ import annotations

import numpy as np

from ..rows import sample_of

RECENT_ERRORS = 500  # that give the present size of errors
ROWS_PER_KNOT = 100
KEPT_RATIOS = 4000
LEAST_SIZE = 0.1  # of the mean error, wherever the predictions lie


class Intervals:
    """Conformal intervals whose width follows the newest errors, and the prediction's own size.

    Each error is divided by the size that was expected of it before its label came. So the ratios
    hold the surprises of earlier drifts too, and the intervals allow for more like them.
    """

    def __init__(self) -> None:
        self._recent = np.empty((0, 2))  # predictions, and their absolute errors
        self._ratios = np.empty(0)
        self._knots = np.empty((0, 2))

    def record(self, predictions: np.ndarray, y: np.ndarray) -> None:
        """Take in the predictions that were made for some rows, with their labels."""
        new = np.column_stack([predictions, np.abs(predictions - y)])
        new = new[sample_of(len(new), RECENT_ERRORS)]
        self._recent = np.vstack([self._recent, new])[-RECENT_ERRORS:]
        ordered = self._recent[np.argsort(self._recent[:, 0], kind="stable")]
        parts = np.array_split(ordered, max(1, len(ordered) // ROWS_PER_KNOT))
        knots = np.array([part.mean(axis=0) for part in parts])
        knots[:, 1] = knots[:, 1].clip(max(1e-12, LEAST_SIZE * ordered[:, 1].mean()))
        expected = np.interp(new[:, 0], *(self._knots if len(self._knots) else knots).T)
        self._ratios = np.append(self._ratios, new[:, 1] / expected)[-KEPT_RATIOS:]
        self._knots = knots

    def margins(self, predictions: np.ndarray, coverage: float) -> np.ndarray:
        """Return half the width of each prediction's interval."""
        # Ratios from when the errors were falling must not make it narrower than the newest need.
        newest = self._recent[:, 1] / np.interp(self._recent[:, 0], *self._knots.T)
        ratio = max(_bound(self._ratios, coverage), _bound(newest, coverage))
        return ratio * np.interp(predictions, *self._knots.T)


def _bound(values: np.ndarray, coverage: float) -> float:
    """Return what another value like these stays under, with that probability."""
    rank = min(len(values), int(np.ceil(coverage * (len(values) + 1)))) - 1
    return float(np.partition(values, rank)[rank])
