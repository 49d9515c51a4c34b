"""A table's column once its kind is known."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from driftcup_ingestion import TEXT_KINDS

from .dates import from_excel


@dataclass(frozen=True)
class Column:
    """A converted column: numbers for Time and Numerical, otherwise text.

    Text is dictionary-encoded, and so are a text file's numbers where that saves memory.

    Attributes
    ----------
    categories, is_ordered
        The categories that the table declares, in its order, and whether that order has a meaning.
    original
        The column as a typed table has it, under its own name, where that is asked for.
    """

    name: str
    kind: str
    values: pa.Array
    is_date: bool = False
    note: str = ""
    categories: pa.Array | None = None
    is_ordered: bool = False
    original: pd.Series | None = None

    def missing(self) -> np.ndarray:
        """Tell which rows have no value."""
        return self.values.is_null().to_numpy(zero_copy_only=False)

    def numbers(self) -> np.ndarray:
        """Return a Time or Numerical column's values, with NaN where there is none."""
        return self.plain().to_numpy(zero_copy_only=False)

    def plain(self, rows: np.ndarray | None = None) -> pa.Array:
        """Return all rows or some, with numbers as plain floats."""
        values = self.values if rows is None else self.values.take(rows)
        if self.kind in TEXT_KINDS:
            return values
        numbers = values.dictionary_decode() if self._has_coded_numbers() else values
        return numbers.cast(pa.float64(), safe=False)

    def for_writing(self) -> pa.Array:
        """Return the values. A number that repeats is spelt here once, not in every row."""
        if not self._has_coded_numbers():
            return self.values if pa.types.is_int64(self.values.type) else self.plain()
        spelt = self.values.dictionary.cast(pa.string())
        return pa.DictionaryArray.from_arrays(self.values.indices, spelt, safe=False)

    def declared(self) -> list[str]:
        """List the declared categories."""
        return [] if self.categories is None else self.categories.to_pylist()

    def _has_coded_numbers(self) -> bool:
        return self.kind not in TEXT_KINDS and pa.types.is_dictionary(self.values.type)

    def as_excel_days(self) -> Column:
        """Take a column of numbers for Excel's serial days."""
        seconds = pa.array(from_excel(self.numbers()), mask=self.missing())
        return replace(self, values=seconds, is_date=True, note="read as Excel's serial days")
