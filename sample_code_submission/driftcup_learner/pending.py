"""Predictions whose labels have not come yet, and labels that have not been learnt from yet."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .rows import Rows

Predictions = dict[str, np.ndarray]  # by the ensemble member's name
ANSWER = ""  # the name of the prediction that was handed in
MAX_VALUES = 20_000_000


@dataclass(frozen=True)
class NewLabels:
    """Labelled rows, with each one's position in its batch and what was predicted for it."""

    rows: Rows
    positions: np.ndarray
    predictions: Predictions


class Pending:
    """Pairs labels, however late and in whatever pieces, with the predictions made for their rows.

    The oldest predictions are dropped beyond `MAX_VALUES`, or a twentieth of the memory limit, so
    that memory does not grow with the delay. Their rows are still learnt from.
    """

    def __init__(self, memory_limit: float) -> None:
        self._room = min(MAX_VALUES, memory_limit * 2**20 / 20 / 8)
        self._predictions: dict[int, Predictions] = {}
        self._labels: list[NewLabels] = []

    def add_predictions(self, batch: int, predictions: Predictions) -> None:
        """Keep the predictions for a batch."""
        self._predictions[batch] = predictions
        while len(self._predictions) > 1 and self._n_values() > self._room:
            del self._predictions[min(self._predictions)]

    def add_labels(
        self, batch: int, positions: np.ndarray, X: np.ndarray, y: np.ndarray, is_whole_batch: bool
    ) -> None:
        """Keep some or all rows of a batch, with their labels."""
        if is_whole_batch:
            predictions = self._predictions.pop(batch, {})
        else:
            of_batch = self._predictions.get(batch, {})
            predictions = {name: values[positions] for name, values in of_batch.items()}
        rows = Rows(X, y, np.full(len(y), batch))
        self._labels.append(NewLabels(rows, positions, predictions))

    def take(self) -> list[NewLabels]:
        """Hand over the labels so far: those whose predictions were dropped, then the others."""
        unpaired = [part for part in self._labels if not part.predictions]
        paired = [part for part in self._labels if part.predictions]
        self._labels = []
        return [joined(parts) for parts in (unpaired, paired) if parts]

    def _n_values(self) -> int:
        return sum(values.size for kept in self._predictions.values() for values in kept.values())


def joined(parts: list[NewLabels]) -> NewLabels:
    """Put labels end to end, with the predictions of the members that all parts have."""
    if len(parts) == 1:
        return parts[0]
    rows = Rows.concatenate([part.rows for part in parts])
    positions = np.concatenate([part.positions for part in parts])
    predictions = {
        name: np.concatenate([part.predictions[name] for part in parts])
        for name in parts[0].predictions
        if all(name in part.predictions for part in parts)
    }
    return NewLabels(rows, positions, predictions)
