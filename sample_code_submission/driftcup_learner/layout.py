"""How a frame's columns are laid out in a matrix of numbers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

ITEMS_PER_LIST = 3
FEW_ROWS = 50  # up to here, taking a frame apart into columns costs more than its values do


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
        if len(X) <= FEW_ROWS:
            return self._from_values(X.to_numpy(object))
        matrix = np.empty((len(X), self.width))
        place = 0
        for position, kind in enumerate(self._kinds):
            block = _as_numbers(X.iloc[:, position], kind)
            matrix[:, place : place + block.shape[1]] = block
            place += block.shape[1]
        return matrix

    def _from_values(self, values: np.ndarray) -> np.ndarray:
        """Convert all columns of a kind at once, without a look at the categories not in use."""
        kinds = np.array(self._kinds)
        is_list = kinds == "Multi-value"
        is_category = kinds == "Categorical"
        is_number = ~(is_list | is_category)
        places = np.array(sorted(self.numbers + self.times + self.keys))
        matrix = np.full((len(values), self.width), np.nan)
        matrix[:, places[is_number]] = _finite(values[:, is_number].astype(float))
        if self.keys:
            rows, columns = np.nonzero(pd.notna(values) & is_category)
            matrix[rows, places[columns]] = _keys(values[rows, columns])
        if self.lists:
            rows, columns = np.nonzero(pd.notna(values) & is_list)
            spans = places[columns, None] + np.arange(1 + ITEMS_PER_LIST)
            matrix[rows[:, None], spans] = _split(values[rows, columns])
        return matrix


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan).clip(-1e30, 1e30)


def _as_numbers(column: pd.Series, kind: str) -> np.ndarray:
    if kind in ("Time", "Numerical"):
        return _finite(column.to_numpy(float)[:, None])
    if len(column.cat.categories) > len(column):  # a step has the categories of all before it
        column = column.cat.remove_unused_categories()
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
