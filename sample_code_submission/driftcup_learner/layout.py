"""How a frame's columns are laid out in a matrix of numbers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

ITEMS_PER_LIST = 3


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
            if kind == "Time":
                self.times.append(self.width)
            elif kind == "Categorical":
                self.keys.append(self.width)
            else:
                self.numbers.append(self.width)
            self.width += 1
            if kind == "Multi-value":
                self.lists.append(list(range(self.width, self.width + ITEMS_PER_LIST)))
                self.width += ITEMS_PER_LIST

    def matrix(self, X: pd.DataFrame) -> np.ndarray:
        """Return a frame's rows as float64."""
        matrix = np.empty((len(X), self.width))
        place = 0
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
