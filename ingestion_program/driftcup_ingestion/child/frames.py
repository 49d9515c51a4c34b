"""Turning a batch's buffers into the DataFrame that a model receives."""

from typing import Any, Dict, List, NamedTuple, Optional, Sequence
from urllib.parse import unquote

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from .exceptions import own_work
from .memory import give_back
from .wire import STABLE_CODES

try:
    from pandas.api.internals import create_dataframe_from_blocks
except ImportError:  # before pandas 3
    create_dataframe_from_blocks = None


class Coded(NamedTuple):
    """A text column: each row's position in `values`, or -1 if it is missing."""

    codes: np.ndarray
    values: np.ndarray


class Vocabulary:
    """The child's copy of one text column's lasting categories, and their `order` if it has one."""

    def __init__(self, escaped: bool, order: Optional[List[str]] = None) -> None:
        self._order = order
        self._escaped = escaped
        self._lasting = np.empty(0, dtype=object)
        # Batches that bring no new value share one index, which pandas then checks only once.
        self._index = pd.Index(self._lasting, dtype=object)

    def decode(self, codes: np.ndarray, lines: Any) -> Coded:
        """Return a column, from its codes and the lines of its new values."""
        text = str(lines, "utf-8")
        new = text.split("\n")
        new.pop()
        if not new:
            return Coded(codes, self._lasting)
        if self._escaped and "%" in text:
            new = [unquote(value) for value in new]
        known = len(self._lasting)
        values = np.empty(known + len(new), dtype=object)
        values[:known] = self._lasting
        values[known:] = new
        if known < STABLE_CODES:
            self._lasting = values[:STABLE_CODES].copy()
            self._index = pd.Index(self._lasting, dtype=object)
        return Coded(codes, values)

    def categorical(self, column: Coded) -> pd.Categorical:
        """Return the column that was decoded last, as a model gets it."""
        all_last = len(column.values) == len(self._index)
        index = self._index if all_last else pd.Index(column.values, dtype=object, copy=False)
        return self._in_order(pd.Categorical.from_codes(column.codes, index))

    def join(self, pieces: Sequence[pd.Categorical]) -> pd.Categorical:
        """Put pieces of the column end to end."""
        joined = union_categoricals(list(pieces), ignore_order=True)
        categories = pd.Index(joined.categories, dtype=object)  # pandas 3 has made them str
        return self._in_order(pd.Categorical.from_codes(joined.codes, categories))

    def _in_order(self, column: pd.Categorical) -> pd.Categorical:
        if self._order is None:
            return column
        categories = pd.Index([*self._order, *column.categories], dtype=object).unique()
        return column.set_categories(categories, ordered=True)


class FrameBuilder:
    """Builds the frames of one dataset, batch after batch."""

    def __init__(
        self,
        kinds: Sequence[str],
        names: Optional[List[str]],
        escaped: bool,
        category_order: Optional[Dict[str, List[str]]] = None,
    ) -> None:
        self._names = names
        orders = [(category_order or {}).get(name) for name in names or [""] * len(kinds)]
        self._vocabularies = [
            None if kind in ("Time", "Numerical") else Vocabulary(escaped, order)
            for kind, order in zip(kinds, orders)
        ]

    def decode(self, buffers: List[Any]) -> List[Any]:
        """Use up a ``ParsedBatch``'s buffers. Return each column as floats, or as `Coded`."""
        buffers.reverse()
        return [
            words.decode(buffers.pop(), buffers.pop()) if words else buffers.pop()
            for words in self._vocabularies
        ]

    @own_work()
    def build(self, buffers: List[Any]) -> pd.DataFrame:
        """Use up a ``ParsedBatch``'s buffers, and return its frame."""
        columns = [
            words.categorical(column) if words else column
            for words, column in zip(self._vocabularies, self.decode(buffers))
        ]
        size = 8 * len(columns) * len(columns[0])
        give_back(size)
        frame = self._frame(columns)
        give_back(size)
        return frame

    @own_work()
    def join(self, frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
        """Put batches end to end, keeping text columns categorical."""
        if len(frames) == 1:
            return frames[0]
        parts = zip(*([column.values for _, column in frame.items()] for frame in frames))
        return self._frame(
            [
                words.join(pieces) if words else np.concatenate(pieces)
                for words, pieces in zip(self._vocabularies, parts)
            ]
        )

    def _frame(self, columns: List[Any]) -> pd.DataFrame:
        names = pd.Index(self._names) if self._names else pd.RangeIndex(len(columns))
        if not create_dataframe_from_blocks:
            frame = pd.DataFrame(dict(enumerate(columns)))
            frame.columns = names
            return frame
        # The same frame, without a second copy of the batch in memory.
        rows = len(columns[0])
        is_text = np.array([bool(v) for v in self._vocabularies])
        blocks = [(columns[place], np.array([place])) for place in np.flatnonzero(is_text)]
        places = np.flatnonzero(~is_text)
        if len(places):
            numbers = np.empty((len(places), rows))
            freed = 0
            for line, place in zip(numbers, places):
                line[:] = columns[place]
                columns[place] = None
                freed = give_back(freed + line.nbytes)
            blocks.append((numbers, places))
        return create_dataframe_from_blocks(blocks, pd.RangeIndex(rows), names)
