"""Turning a batch's buffers into the DataFrame that a model receives."""

from inspect import signature
from sys import getrefcount
from typing import Any, List, NamedTuple, Optional, Sequence
from urllib.parse import unquote

import numpy as np
import pandas as pd
from pandas.api.types import CategoricalDtype, union_categoricals

from .memory import give_back
from .wire import STABLE_CODES, code_type

try:
    from pandas.api.internals import create_dataframe_from_blocks
except ImportError:  # before pandas 3
    create_dataframe_from_blocks = None

SPARE_LENGTH = STABLE_CODES + 1000
_FROM_CODES = signature(pd.Categorical.from_codes).parameters
_UNCHECKED = {"validate": False} if "validate" in _FROM_CODES else {}  # pandas 2.1 on


def _holders(arrays: List[np.ndarray]) -> List[int]:
    """Count the references to each array. Every view of it holds one."""
    return [getrefcount(array) for array in arrays]


(_UNHELD,) = _holders([np.empty(0)])


class Coded(NamedTuple):
    """A text column: each row's position in `values`, or -1 if it is missing."""

    codes: np.ndarray
    values: np.ndarray

    def categorical(self) -> pd.Categorical:
        """Return it as a model gets it."""
        # The values are known to differ; pandas' own check of that would double the cost.
        dtype = CategoricalDtype._from_fastpath(pd.Index._simple_new(self.values), False)
        if "dtype" in _FROM_CODES:  # pandas 0.24 on
            return pd.Categorical.from_codes(self.codes, dtype=dtype, **_UNCHECKED)
        return pd.Categorical.from_codes(self.codes, dtype.categories)


class Vocabulary:
    """The child's copy of one text column's lasting categories."""

    def __init__(self, escaped: bool) -> None:
        self._escaped = escaped
        # Batches share the first `_count` of these, so a small one does not copy them all.
        self._lasting, self._count = np.empty(0, dtype=object), 0
        # The same with room for a few passing values. Each is used again once no batch holds it.
        self._spares: List[np.ndarray] = []

    def decode(self, codes: Any, lines: Any) -> Coded:
        """Return a column, from the buffers of its codes and of its new values."""
        text = str(lines, "utf-8")
        new = text.split("\n")
        new.pop()
        if self._escaped and "%" in text:
            new = [unquote(value) for value in new]
        old, total = self._count, self._count + len(new)
        self._count = min(total, STABLE_CODES)
        if self._count > len(self._lasting):
            self._lasting = np.append(self._lasting[:old], np.empty(self._count, dtype=object))
        self._lasting[old : self._count] = new[: self._count - old]
        values = self._lasting[: self._count]
        if total > self._count:
            values = self._with_room(total)
            values[self._count :] = new[self._count - old :]
        return Coded(np.frombuffer(codes, code_type(total)), values)

    def _with_room(self, total: int) -> np.ndarray:
        """Return an array of this length that starts with all the lasting values."""
        is_small, holders = total <= SPARE_LENGTH, _holders(self._spares)
        if is_small and _UNHELD in holders:
            return self._spares[holders.index(_UNHELD)][:total]
        values = np.empty(max(total, SPARE_LENGTH), dtype=object)
        values[:STABLE_CODES] = self._lasting[:STABLE_CODES]
        if is_small:
            self._spares = [values, *self._spares[:2]]
        return values[:total]


class FrameBuilder:
    """Builds the frames of one dataset, batch after batch."""

    def __init__(self, kinds: Sequence[str], names: Optional[List[str]], escaped: bool) -> None:
        self._names = names
        self._vocabularies = [
            None if kind in ("Time", "Numerical") else Vocabulary(escaped) for kind in kinds
        ]

    def decode(self, buffers: List[Any]) -> List[Any]:
        """Use up a ``ParsedBatch``'s buffers. Return each column as floats, or as `Coded`."""
        buffers.reverse()
        return [
            words.decode(buffers.pop(), buffers.pop()) if words else np.frombuffer(buffers.pop())
            for words in self._vocabularies
        ]

    def build(self, buffers: List[Any]) -> pd.DataFrame:
        """Use up a ``ParsedBatch``'s buffers, and return its frame."""
        columns = [c.categorical() if isinstance(c, Coded) else c for c in self.decode(buffers)]
        size = 8 * len(columns) * len(columns[0])
        give_back(size)
        frame = self._frame(columns)
        give_back(size)
        return frame

    def join(self, frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
        """Put batches end to end, keeping text columns categorical."""
        if len(frames) == 1:
            return frames[0]
        parts = zip(*([column.values for _, column in frame.items()] for frame in frames))
        return self._frame(
            [
                union_categoricals(list(pieces)) if words else np.concatenate(pieces)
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
        rows, is_text = len(columns[0]), np.array([bool(v) for v in self._vocabularies])
        blocks = [(columns[place], np.array([place])) for place in np.flatnonzero(is_text)]
        places = np.flatnonzero(~is_text)
        if len(places):
            numbers, freed = np.empty((len(places), rows)), 0
            for line, place in zip(numbers, places):
                line[:], columns[place] = columns[place], None
                freed = give_back(freed + line.nbytes)
            blocks.append((numbers, places))
        return create_dataframe_from_blocks(blocks, pd.RangeIndex(rows), names)
