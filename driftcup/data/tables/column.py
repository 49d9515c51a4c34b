"""A table's column once its kind is known."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from driftcup_ingestion import TEXT_KINDS

from .dates import from_excel


@dataclass(frozen=True)
class Column:
    """A converted column: float64 for Time and Numerical, otherwise text.

    Text is dictionary-encoded, and so are numbers that repeat enough for that to save memory.
    """

    name: str
    kind: str
    values: pa.Array
    is_date: bool = False
    note: str = ""

    def missing(self) -> np.ndarray:
        """Tell which rows have no value."""
        return self.values.is_null().to_numpy(zero_copy_only=False)

    def numbers(self) -> np.ndarray:
        """Return a Time or Numerical column's values, with NaN where there is none."""
        return self.plain().to_numpy(zero_copy_only=False)

    def plain(self, rows: np.ndarray | None = None) -> pa.Array:
        """Return all rows or some, with numbers as plain floats."""
        values = self.values if rows is None else self.values.take(rows)
        return values.dictionary_decode() if self._has_coded_numbers() else values

    def for_writing(self) -> pa.Array:
        """Return the values. A number that repeats is spelt here once, not in every row."""
        if not self._has_coded_numbers():
            return self.values
        spelt = self.values.dictionary.cast(pa.string())
        return pa.DictionaryArray.from_arrays(self.values.indices, spelt, safe=False)

    def _has_coded_numbers(self) -> bool:
        return self.kind not in TEXT_KINDS and pa.types.is_dictionary(self.values.type)

    def as_excel_days(self) -> Column:
        """Take a column of numbers for Excel's serial days."""
        seconds = pa.array(from_excel(self.numbers()), mask=self.missing())
        return replace(self, values=seconds, is_date=True, note="read as Excel's serial days")
