"""How a frame's columns are laid out in a matrix of numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Union

import numpy as np
import pandas as pd

from . import words

ITEMS_PER_LIST = 3
FEW_ROWS = 50  # up to here, taking a frame apart into columns costs more than its values do


class Coded(NamedTuple):
    """A text column: its distinct `texts`, and each row's place among them, or -1 for none."""

    codes: np.ndarray
    texts: np.ndarray


Column = Union[np.ndarray, Coded]


class Layout:
    """Turns frames into matrices, and knows what each matrix column holds.

    Text becomes a *key*, a hash that is the same in every batch and needs no dictionary. A
    Multi-value column becomes its length and the keys of its first items. The words of free text
    follow after all other columns. NaN is missing.

    Attributes
    ----------
    numbers, times, keys
        The matrix columns of each sort.
    lists
        For each Multi-value column, the matrix columns of its items.
    words
        For each column of free text, by its position in the frame, the matrix columns of its words.
    sources
        For each matrix column, the position in the frame that it comes from.
    """

    def __init__(self, feature_types: Sequence[str]) -> None:
        self._kinds = list(feature_types)
        self.numbers: list[int] = []
        self.times: list[int] = []
        self.keys: list[int] = []
        self.lists: list[list[int]] = []
        self.words: dict[int, list[int]] = {}
        self.sources: list[int] = []
        for position, kind in enumerate(self._kinds):
            sort = {"Time": self.times, "Categorical": self.keys}.get(kind, self.numbers)
            sort += self._add(position, 1)
            if kind == "Multi-value":
                self.lists.append(self._add(position, ITEMS_PER_LIST))

    @property
    def width(self) -> int:
        """The number of matrix columns."""
        return len(self.sources)

    def add_words(self, slots: Mapping[int, int]) -> None:
        """Make room for words: so many matrix columns, for the columns at these positions."""
        self.words.update({place: self._add(place, count) for place, count in slots.items()})

    def columns(self, X: pd.DataFrame) -> list[Column]:
        """Take apart a frame of floats and categories."""
        if len(X) <= FEW_ROWS:
            return [_of_values(*pair) for pair in zip(X.to_numpy(object).T, self._kinds)]
        return [_of_series(column, kind) for (_, column), kind in zip(X.items(), self._kinds)]

    def matrix(self, X: pd.DataFrame | Sequence[Column]) -> np.ndarray:
        """Return the rows of a frame, or of its `columns`, as float64."""
        columns = self.columns(X) if isinstance(X, pd.DataFrame) else X
        first = columns[0]
        matrix = np.empty((len(first.codes if isinstance(first, Coded) else first), self.width))
        place = 0
        for position, (column, kind) in enumerate(zip(columns, self._kinds)):
            if isinstance(column, Coded):
                texts = column.texts
                table = _keys(texts)[:, None] if kind == "Categorical" else _split(texts)
                matrix[:, place : place + table.shape[1]] = _by_row(table, column.codes)
                place += table.shape[1]
                if slots := self.words.get(position):
                    matrix[:, slots] = _by_row(words.pack(texts, len(slots)), column.codes)
            else:
                matrix[:, place] = _finite(column)
                place += 1
        return matrix

    def _add(self, position: int, count: int) -> list[int]:
        self.sources += [position] * count
        return list(range(self.width - count, self.width))


def free_text(columns: Sequence[Column]) -> dict[int, int]:
    """Return the positions of the columns of free text, and the room that their words need."""
    coded = {place: column for place, column in enumerate(columns) if isinstance(column, Coded)}
    slots = {place: words.slots_for(column.texts) for place, column in coded.items()}
    return {place: count for place, count in slots.items() if count}


def _of_values(values: np.ndarray, kind: str) -> Column:
    if kind in ("Time", "Numerical"):
        return values.astype(float)
    is_text = pd.notna(values)
    return Coded(np.where(is_text, np.cumsum(is_text) - 1, -1), values[is_text])


def _of_series(column: pd.Series, kind: str) -> Column:
    if kind in ("Time", "Numerical"):
        return column.to_numpy(float)
    if len(column.cat.categories) > len(column):  # a step has the categories of all before it
        column = column.cat.remove_unused_categories()
    return Coded(column.cat.codes.to_numpy(), np.asarray(column.cat.categories, dtype=object))


def _by_row(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    missing = np.full((1, table.shape[1]), np.nan)  # the row that code -1 picks
    return np.concatenate([table, missing])[codes]


def _finite(values: np.ndarray) -> np.ndarray:
    if not (np.abs(values) > 1e30).any():
        return values
    return np.where(np.isfinite(values), values, np.nan).clip(-1e30, 1e30)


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
