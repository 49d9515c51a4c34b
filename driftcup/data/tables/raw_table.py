"""An organiser's table once it is open, whatever its format."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

MAX_COLUMNS = 20_000
LONG_ROWS = 250_000  # up to here a table takes too little time and memory to need care
_UNSEEN = str.maketrans("\xa0\u2007\u2009\u202f", "    ", "\xad\u200b\u200e\u200f\u2060\ufeff")
SAMPLE_ROWS = 5000
SAMPLE_COLUMNS = 500


@dataclass(frozen=True)
class Notation:
    """How a file spells things, as far as is known.

    Attributes
    ----------
    decimal
        ``.`` or ``,``; empty if unknown.
    dates
        What ``--dates`` takes; empty if unknown.
    """

    decimal: str = ""
    dates: str = ""


@dataclass
class RawTable:
    """An open table, whose columns are still as the file has them.

    Attributes
    ----------
    row_numbers
        Each row's number in the file, as a spreadsheet would count it, or its DataFrame's index.
    untyped
        The columns whose kind must be guessed from their text. All others keep their Arrow type's.
    delimiter
        Empty unless it is delimited text. It hints at the decimal mark.
    levels, kinds, patterns
        What an ARFF file declares: categories, kinds, and the ``strftime`` patterns of dates.
    sample
        The first text cells of the first columns, which show the decimal mark.
    number_cells
        For an untyped column, the cells that are typed as numbers, with NaN for the others.
    original
        For a typed column, what pandas makes of it.
    index
        The columns that pandas has as its index.
    partitions
        The names of the columns that a Parquet folder has as its subfolders.
    last_row
        The cells of the last row that is not blank, where that may be a row of totals.
    notation
        That of an earlier table, which holds where this one leaves its own in doubt.
    """

    label: str
    names: list[str]
    column: Callable[[int], pa.ChunkedArray]
    row_numbers: np.ndarray
    untyped: Container[int] = ()
    delimiter: str = ""
    levels: dict[int, list[str]] = field(default_factory=dict)
    kinds: dict[int, str] = field(default_factory=dict)
    patterns: dict[int, str] = field(default_factory=dict)
    sample: list[pa.ChunkedArray] = field(default_factory=list)
    number_cells: Callable[[int], np.ndarray] | None = None
    original: Callable[[int], pd.Series] | None = None
    index: set[int] = field(default_factory=set)
    unnamed: set[int] = field(default_factory=set)
    partitions: list[str] = field(default_factory=list)
    last_row: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    notation: Notation = field(default_factory=Notation)

    def without(self, rows: Sequence[int]) -> RawTable:
        """Return the table without the rows at these positions."""
        kept = np.delete(np.arange(len(self.row_numbers)), rows)
        numbers = self.number_cells
        original = self.original
        return replace(
            self,
            column=lambda index: self.column(index).take(kept),
            row_numbers=self.row_numbers[kept],
            sample=[cells.take(kept[kept < len(cells)]) for cells in self.sample],
            number_cells=(lambda index: numbers(index)[kept]) if numbers else None,
            original=(lambda index: original(index).take(kept)) if original else None,
        )


def same_name(one: str, other: str) -> bool:
    """Compare column names, ignoring case and stray spaces."""
    return tidy(one).casefold().split() == tidy(other).casefold().split()


def tidy(text: str) -> str:
    """Spell alike what looks alike: accents in one piece, plain spaces, and nothing invisible."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_UNSEEN).strip()
