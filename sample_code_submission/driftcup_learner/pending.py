"""Predictions that wait for their labels, and labels that wait to be learnt from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .history import Rows

Predictions = dict[str, np.ndarray]
MAX_VALUES = 20_000_000
FINAL = ""  # the name of the prediction that was handed in


@dataclass(frozen=True)
class Arrived:
    """Labelled rows, with each one's position in its batch and what was predicted for it."""

    rows: Rows
    positions: np.ndarray
    predictions: Predictions


class Waiting:
    """Pairs labels, however late and in whatever pieces, with the predictions made for their rows.

    The oldest predictions are dropped beyond `MAX_VALUES`, or a twentieth of the memory limit, so
    that memory does not grow with the delay. Their rows are still learnt from.
    """

    def __init__(self, memory_limit: float) -> None:
        self._room = min(MAX_VALUES, memory_limit * 2**20 / 20 / 8)
        self._predicted: dict[int, Predictions] = {}
        self._arrived: list[Arrived] = []

    def predicted(self, batch: int, predictions: Predictions) -> None:
        """Keep the predictions for a batch."""
        self._predicted[batch] = predictions
        while len(self._predicted) > 1 and self._values() > self._room:
            del self._predicted[min(self._predicted)]

    def labelled(
        self, batch: int, positions: np.ndarray, X: np.ndarray, y: np.ndarray, whole: bool
    ) -> None:
        """Take rows of a batch with their labels. If they are the `whole` of it, no more follow."""
        known = self._predicted.pop(batch, {}) if whole else self._predicted.get(batch, {})
        own = known if whole else {name: values[positions] for name, values in known.items()}
        self._arrived.append(Arrived(Rows(X, y, np.full(len(y), batch)), positions, own))

    def take(self) -> tuple[Arrived | None, Arrived | None]:
        """Hand over what has arrived: the rows for which no prediction is kept, and the others."""
        parts, self._arrived = self._arrived, []
        return _joined([p for p in parts if not p.predictions]), _joined(
            [p for p in parts if p.predictions]
        )

    def _values(self) -> int:
        return sum(values.size for kept in self._predicted.values() for values in kept.values())


def _joined(parts: list[Arrived]) -> Arrived | None:
    if len(parts) < 2:
        return parts[0] if parts else None
    X, y, batch = (
        np.concatenate([getattr(p.rows, key) for p in parts]) for key in ("X", "y", "batch")
    )
    shared = [name for name in parts[0].predictions if all(name in p.predictions for p in parts)]
    predictions = {name: np.concatenate([p.predictions[name] for p in parts]) for name in shared}
    return Arrived(Rows(X, y, batch), np.concatenate([p.positions for p in parts]), predictions)
