"""A table's column once its kind is known."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from driftcup_ingestion import TEXT_KINDS

from .dates import DAY, from_excel, unix_unit

MOST_CLOCK_CHANGES = 4  # in a year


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
    zone
        For dates with a time zone: gives the seconds that some rows' clocks are ahead of UTC.
    """

    name: str
    kind: str
    values: pa.Array
    is_date: bool = False
    note: str = ""
    categories: pa.Array | None = None
    is_ordered: bool = False
    original: pd.Series | None = None
    zone: Callable[[np.ndarray], np.ndarray] | None = None

    def missing(self) -> np.ndarray:
        """Tell which rows have no value."""
        return self.values.is_null().to_numpy(zero_copy_only=False)

    def numbers(self, rows: np.ndarray | None = None) -> np.ndarray:
        """Return a Time or Numerical column's values, or some, with NaN where there is none."""
        return self.plain(rows).to_numpy(zero_copy_only=False)

    def utc_offsets(self, rows: np.ndarray) -> np.ndarray:
        """Return how many seconds the local clock is ahead of UTC, for rows in time order.

        Rows from all over the world have no one local clock, and go by UTC.
        """
        if self.zone:
            offsets = self.zone(rows)
            years = np.ptp(self.numbers(rows[[0, -1]])) / (365 * DAY)
            if np.count_nonzero(np.diff(offsets)) <= MOST_CLOCK_CHANGES * (1 + years):
                return offsets
        return np.zeros(len(rows))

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

    def as_unix_times(self) -> Column:
        """Take a column of numbers for Unix times, in the unit that their size shows."""
        numbers = self.numbers()
        unit, per_second = unix_unit(numbers)
        if per_second == 1:
            return replace(self, is_date=True)
        seconds = pa.array(numbers / per_second, mask=self.missing())
        return replace(self, values=seconds, is_date=True, note=f"read as Unix time in {unit}")
