"""The labelled rows seen so far."""

from __future__ import annotations

import numpy as np

from .info import Info
from .layout import Layout
from .objectives import objective_for
from .rows import Rows

LABEL_CHANGES = 20
MAX_CELLS = 100_000_000


class History:
    """The newest rows, up to `MAX_CELLS` values or a tenth of the memory limit.

    Attributes
    ----------
    rows
        All rows that are kept.
    latest
        The rows that were added last: the newest batch, or those whose labels have just come.
    seen
        How many rows have been added, forgotten ones included.
    """

    def __init__(self, info: Info) -> None:
        self.layout = Layout(info.feature_types)
        self.objective = objective_for(info.n_classes, info.metric)
        self._cells = min(MAX_CELLS, info.memory_limit * 2**20 // 80)
        none = np.empty(0, dtype=int)
        self.rows = Rows(np.empty((0, self.layout.width)), none, none)
        self.latest = self.rows
        self.seen = 0
        self._batches = 0

    @property
    def capacity(self) -> int:
        """How many rows can be kept."""
        return max(1000, self._cells // self.layout.width)

    def add(
        self,
        X: np.ndarray,
        y: np.ndarray,
        batch: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> None:
        """Append a batch, forgetting the oldest rows if there is no room.

        Rows whose labels came late bring the number of the `batch` that each was part of.
        """
        if batch is None:
            batch = np.full(len(y), self._batches)
        new = Rows(X, y, batch, weights)[-self.capacity :]
        old = self.rows[max(0, len(self.rows) + len(new) - self.capacity) :]
        self.rows = Rows.concatenate([old, new] if len(old) else [new])
        self.latest = self.rows[-len(new) :]
        self.seen += len(y)
        self._batches += 1

    def rows_to_hold_out(self) -> int:
        """Return how many of the newest rows validate a search: a third of the newest batch.

        If labels come in long runs, those rows may all be of one class. So more are taken, until
        the label has changed `LABEL_CHANGES` times among them, up to a third of all rows.
        """
        changes = np.flatnonzero(np.diff(self.rows.y))
        wanted = len(self.rows) - (changes[-LABEL_CHANGES] if len(changes) >= LABEL_CHANGES else 0)
        return int(max(1, len(self.latest) // 3, min(wanted, len(self.rows) // 3)))

    def prior(self, rows: int) -> np.ndarray:
        """Return the class shares, or the target's mean, as a prediction for `rows` rows."""
        return np.tile(self.objective.prior(self.rows.y), (rows, 1))
