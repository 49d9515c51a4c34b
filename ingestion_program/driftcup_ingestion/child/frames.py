"""Turning a batch's buffers into the DataFrame that a model receives."""

from inspect import signature
from typing import Any, List, Optional, Sequence
from urllib.parse import unquote

import numpy as np
import pandas as pd
from pandas.api.types import CategoricalDtype, union_categoricals

from .wire import STABLE_CODES

_FROM_CODES_TAKES_DTYPE = "dtype" in signature(pd.Categorical.from_codes).parameters  # 0.24 on


class Vocabulary:
    """The child's copy of one text column's lasting categories."""

    def __init__(self, escaped: bool) -> None:
        self._escaped = escaped
        self._lasting: List[str] = []

    def categorical(self, codes: np.ndarray, text: str) -> pd.Categorical:
        """Build a column from its codes, where 0 is missing, and the lines of its new values."""
        new = text.split("\n")
        new.pop()
        if self._escaped and "%" in text:
            new = [unquote(value) for value in new]
        values = np.empty(len(self._lasting) + len(new), dtype=object)
        values[:] = self._lasting + new
        self._lasting += new[: STABLE_CODES - len(self._lasting)]
        # The values are known to differ; pandas' own check of that would double the cost.
        dtype = CategoricalDtype._from_fastpath(pd.Index(values, dtype=object), False)
        if _FROM_CODES_TAKES_DTYPE:
            return pd.Categorical.from_codes(codes - 1, dtype=dtype)
        return pd.Categorical.from_codes(codes - 1, dtype.categories)


class FrameBuilder:
    """Builds the frames of one dataset, batch after batch."""

    def __init__(self, kinds: Sequence[str], names: Optional[List[str]], escaped: bool) -> None:
        self._names = names
        self._vocabularies = [
            None if kind in ("Time", "Numerical") else Vocabulary(escaped) for kind in kinds
        ]

    def build(self, buffers: Sequence[Any]) -> pd.DataFrame:
        """Return the frame held in `buffers`, which are laid out as in a ``ParsedBatch``."""
        rest = iter(buffers)
        columns: List[Any] = []
        for vocabulary in self._vocabularies:
            if vocabulary is None:
                columns.append(np.frombuffer(next(rest), np.float64))
            else:
                codes = np.frombuffer(next(rest), np.int32)
                columns.append(vocabulary.categorical(codes, str(next(rest), "utf-8")))
        return self._frame(columns)

    def join(self, frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
        """Put batches end to end, keeping text columns categorical."""
        if len(frames) == 1:
            return frames[0]
        columns = []
        for position, vocabulary in enumerate(self._vocabularies):
            parts = [frame.iloc[:, position].values for frame in frames]
            columns.append(union_categoricals(parts) if vocabulary else np.concatenate(parts))
        return self._frame(columns)

    def _frame(self, columns: List[Any]) -> pd.DataFrame:
        frame = pd.DataFrame(dict(enumerate(columns)))
        frame.columns = self._names or pd.RangeIndex(len(columns))
        return frame
