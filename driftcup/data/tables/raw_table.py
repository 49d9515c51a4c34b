"""An organiser's table once it is open, whatever its format."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

MAX_COLUMNS = 20_000
LONG_ROWS = 250_000  # up to here a table takes too little time and memory to need care
_UNSEEN = str.maketrans("\xa0\u2007\u2009\u202f", "    ", "\xad\u200b\u200e\u200f\u2060\ufeff")
SAMPLE_ROWS = 5000
SAMPLE_COLUMNS = 500


@dataclass
class RawTable:
    """An open table, whose columns are still as the file has them.

    Attributes
    ----------
    row_numbers
        Each row's number in the file, as a spreadsheet would count it, or its DataFrame's index.
    delimiter
        Empty unless the table is delimited text, where the spelling of numbers is in doubt.
    levels
        For the columns that the file declares categorical, their values in its order.
    flags
        The boolean columns that count as 0 and 1, unless they are given another kind.
    kinds, patterns
        The kinds that the file declares, and the ``strftime`` patterns of its dates.
    sample
        The first cells of the first columns, where reading a column costs more than keeping them.
    """

    label: str
    names: list[str]
    column: Callable[[int], pa.ChunkedArray]
    row_numbers: np.ndarray
    delimiter: str = ""
    levels: dict[int, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    flags: set[int] = field(default_factory=set)
    unnamed: set[int] = field(default_factory=set)
    kinds: dict[int, str] = field(default_factory=dict)
    patterns: dict[int, str] = field(default_factory=dict)
    sample: list[pa.ChunkedArray] = field(default_factory=list)


def same_name(one: str, other: str) -> bool:
    """Compare column names, ignoring case and stray spaces."""
    return tidy(one).casefold().split() == tidy(other).casefold().split()


def tidy(text: str) -> str:
    """Spell alike what looks alike: accents in one piece, plain spaces, and nothing invisible."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_UNSEEN).strip()
