"""Each entity's rows in time order, and which row comes how long after which."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .entities import Entities
from .sample import AuditSample

MOST_ROWS = 16_384
LEAST_ENTITIES = 16
NO_ROW = -1
RARELY = 0.02


class Series:
    """Some entities' rows, entity after entity. Row numbers here count along `rows`.

    Attributes
    ----------
    rows
        Their places in the sample.
    before, after
        For each, how many rows of its entity come before it and after it in its call.
    """

    def __init__(self, sample: AuditSample, entities: Entities, rows: np.ndarray) -> None:
        self.entities = entities
        self.rows = rows
        self._sample = sample
        self.time = self.rows.astype(float) if sample.time is None else sample.time[self.rows]
        self._entity = entities.codes[self.rows]
        self._call = sample.call[self.rows]
        starts = np.append(True, (np.diff(self._entity) != 0) | (np.diff(self._call) != 0))
        self.before, self.after = places_in_runs(starts)

    @classmethod
    def of(cls, sample: AuditSample, entities: Entities) -> Series:
        """Choose some entities. Rows with the same time stay in the order that a model gets."""
        rows = _some_rows(entities.codes, sample.batch)
        return cls(sample, entities, rows[np.argsort(entities.codes[rows], kind="stable")])

    def counter(self, signals: np.ndarray) -> int | None:
        """Find a line that only rises for each entity, and so orders rows with the same time."""
        starts = np.flatnonzero(self._new_times())
        if len(starts) in (1, len(self.rows)):
            return None
        values = signals[:, self.rows]
        low = np.minimum.reduceat(values, starts, axis=1)
        high = np.maximum.reduceat(values, starts, axis=1)
        falls = (low[:, 1:] < high[:, :-1])[:, np.diff(self._entity[starts]) == 0].sum(axis=1)
        spreads = (high > low).sum(axis=1)
        spreads[falls > RARELY * spreads] = 0
        return int(spreads.argmax()) if spreads.any() else None

    def unshuffled(self, signals: np.ndarray) -> Series:
        """Put rows with the same time in the order in which their columns were likely computed."""
        times = np.cumsum(self._new_times())
        if times[-1] == len(self.rows):
            return self
        line = self.counter(signals)
        counters = [] if line is None else [signals[line, self.rows]]
        order = np.lexsort([self._sample.table_order[self.rows], *counters, times])
        return Series(self._sample, self.entities, self.rows[order])

    def _new_times(self) -> np.ndarray:
        return np.append(True, (np.diff(self._entity) != 0) | (np.diff(self.time) != 0))

    def rows_on(self, lag: int) -> np.ndarray:
        """Return each row's partner so many of its entity's rows later, or else `NO_ROW`."""
        partners = np.arange(len(self.rows)) + lag
        inside = partners.clip(0, len(self.rows) - 1)
        is_found = (inside == partners) & (self._entity[inside] == self._entity)
        return np.where(is_found, partners, NO_ROW)

    def time_on(self, gap: float) -> np.ndarray:
        """Return each row's partner exactly so much later, or else `NO_ROW`."""
        index = pd.MultiIndex.from_arrays([self._entity, self.time])
        firsts = np.flatnonzero(~index.duplicated())
        found = index[firsts].get_indexer(
            pd.MultiIndex.from_arrays([self._entity, self.time + gap])
        )
        return np.where(found < 0, NO_ROW, firsts[found])

    def places_in_entity(self) -> tuple[np.ndarray, np.ndarray]:
        """Return how many rows of its entity come before each row, and how many after it."""
        return places_in_runs(np.append(True, np.diff(self._entity) != 0))

    def pairs(self, partners: np.ndarray) -> np.ndarray:
        """Return two lines of the sample's rows: those that have a partner, and their partners."""
        return np.array([self.rows, self.rows[partners]])[:, partners != NO_ROW]

    def shown(self, partners: np.ndarray) -> np.ndarray:
        """Keep the partners that come in the same call as their row."""
        return np.where(self._call[partners] == self._call, partners, NO_ROW)


def places_in_runs(starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how many rows come before each row in its run, and how many after it."""
    edges = np.flatnonzero(np.append(starts, True))
    run = np.cumsum(starts) - 1
    places = np.arange(len(starts))
    return places - edges[run], edges[run + 1] - 1 - places


def _some_rows(codes: np.ndarray, batch: np.ndarray) -> np.ndarray:
    """Choose whole entities; and if that is still too much, whole batches of theirs."""
    rng = np.random.default_rng(0)
    counts = np.bincount(codes)
    order = rng.permutation(len(counts))
    chosen = np.zeros(len(counts), bool)
    chosen[order[: max(LEAST_ENTITIES, np.sum(counts[order].cumsum() <= MOST_ROWS))]] = True
    rows = np.flatnonzero(chosen[codes])
    turns = rng.permutation(batch.max() + 1)[batch[rows]]
    return np.sort(rows[np.argsort(turns, kind="stable")[:MOST_ROWS]])
