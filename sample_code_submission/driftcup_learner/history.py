"""The labelled rows seen so far, as one compact matrix of numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .objectives import task_for

ITEMS_PER_LIST = 3
LABEL_CHANGES = 20
MAX_CELLS = 100_000_000
CELLS_AT_ONCE = 12_000_000


class Layout:
    """Turns frames into matrices, and knows what each matrix column holds.

    Text becomes a *key*, a hash that is the same in every batch and needs no dictionary. A
    Multi-value column becomes its length and the keys of its first items. NaN is missing.

    Attributes
    ----------
    numbers, times, keys
        The matrix columns of each sort.
    lists
        For each Multi-value column, the matrix columns of its items.
    """

    def __init__(self, feature_types: Sequence[str]) -> None:
        self._kinds = list(feature_types)
        self.numbers: list[int] = []
        self.times: list[int] = []
        self.keys: list[int] = []
        self.lists: list[list[int]] = []
        self.width = 0
        for kind in self._kinds:
            {"Time": self.times, "Categorical": self.keys}.get(kind, self.numbers).append(
                self.width
            )
            self.width += 1
            if kind == "Multi-value":
                self.lists.append(list(range(self.width, self.width + ITEMS_PER_LIST)))
                self.width += ITEMS_PER_LIST

    def matrix(self, X: pd.DataFrame) -> np.ndarray:
        """Return a frame's rows as float64."""
        matrix, place = np.empty((len(X), self.width)), 0
        for position, kind in enumerate(self._kinds):
            block = _as_numbers(X.iloc[:, position], kind)
            matrix[:, place : place + block.shape[1]] = block
            place += block.shape[1]
        return matrix


def _as_numbers(column: pd.Series, kind: str) -> np.ndarray:
    if kind in ("Time", "Numerical"):
        values = column.to_numpy(float)[:, None]
        return np.where(np.isfinite(values), values, np.nan).clip(-1e30, 1e30)
    texts = np.asarray(column.cat.categories, dtype=object)
    table = _keys(texts)[:, None] if kind == "Categorical" else _split(texts)
    missing = np.full((1, table.shape[1]), np.nan)  # the row that code -1 picks
    return np.vstack([table, missing])[column.cat.codes.to_numpy()]


def _keys(texts: np.ndarray) -> np.ndarray:
    hashes = pd.util.hash_array(texts, categorize=False)
    return (hashes >> np.uint64(12)).astype(float)  # 52 bits, which a float64 holds exactly


def _split(texts: np.ndarray) -> np.ndarray:
    if not len(texts):
        return np.empty((0, 1 + ITEMS_PER_LIST))
    lengths = np.array([text.count(",") + 1 for text in texts])
    items = np.array(",".join(texts).split(","), dtype=object)
    table = np.full((len(texts), 1 + ITEMS_PER_LIST), np.nan)
    table[:, 0] = lengths
    starts = np.cumsum(lengths) - lengths
    for place in range(ITEMS_PER_LIST):
        has = lengths > place
        table[has, 1 + place] = _keys(items[starts[has] + place])
    return table


@dataclass(frozen=True)
class Rows:
    """Labelled rows in time order, with each one's batch number. Slicing gives `Rows` again."""

    X: np.ndarray
    y: np.ndarray
    batch: np.ndarray

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, which: Any) -> Rows:
        return Rows(self.X[which], self.y[which], self.batch[which])

    def __add__(self, later: Rows) -> Rows:
        pairs = ((self.X, later.X), (self.y, later.y), (self.batch, later.batch))
        return Rows(*map(np.concatenate, pairs))

    def thinned(self, at_most: float) -> Rows:
        """Return all rows, or a sample in time order if there are more than `at_most`."""
        return self[sample_of(len(self), at_most)]


def sample_of(count: int, at_most: float) -> slice | np.ndarray:
    """Return an index that picks `at_most` of `count` rows, in order; all, if there are fewer."""
    if count <= at_most:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(count, int(at_most), replace=False))


def in_pieces(function: Callable[[np.ndarray], np.ndarray], X: np.ndarray) -> np.ndarray:
    """Apply a function of rows a piece at a time, since it may make several copies of them."""
    step = 1 + CELLS_AT_ONCE // X.shape[1]
    if len(X) <= step:
        return function(X)
    first = function(X[:step])
    whole = np.empty((len(X), *first.shape[1:]), first.dtype)
    whole[:step] = first
    for start in range(step, len(X), step):
        whole[start : start + step] = function(X[start : start + step])
    return whole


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

    def __init__(self, info: Any) -> None:
        self.layout = Layout(info.feature_types)
        self.n_classes, self.task = info.n_classes, task_for(info.n_classes, info.metric)
        cells = min(MAX_CELLS, info.memory_limit * 2**20 // 80)
        self.capacity = max(1000, cells // self.layout.width)
        none = np.empty(0, dtype=int)
        self.rows = self.latest = Rows(np.empty((0, self.layout.width)), none, none)
        self.seen = self._batches = 0

    def add(self, X: np.ndarray, y: np.ndarray, batch: np.ndarray | None = None) -> None:
        """Append a batch, forgetting the oldest rows if there is no room.

        Rows whose labels came late bring the number of the `batch` that each was part of.
        """
        new = Rows(X, y, np.full(len(y), self._batches) if batch is None else batch)[
            -self.capacity :
        ]
        old = self.rows[max(0, len(self.rows) + len(new) - self.capacity) :]
        self.rows = old + new
        self.latest = self.rows[-len(new) :]
        self.seen += len(y)
        self._batches += 1

    def rows_to_hold_out(self) -> int:
        """Return how many of the newest rows should judge a search: a third of the newest batch.

        Where labels come in long runs that can be a single class, so it grows until the label has
        changed `LABEL_CHANGES` times, up to a third of all rows.
        """
        changes = np.flatnonzero(np.diff(self.rows.y))
        wanted = len(self.rows) - (changes[-LABEL_CHANGES] if len(changes) >= LABEL_CHANGES else 0)
        return int(max(1, len(self.latest) // 3, min(wanted, len(self.rows) // 3)))

    def prior(self, rows: int) -> np.ndarray:
        """Return the class shares, or the mean amount, as a prediction for `rows` rows."""
        return np.tile(self.task.prior(self.rows.y), (rows, 1))
