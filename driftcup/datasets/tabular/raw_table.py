"""An organiser's table once it is open, whatever its format."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa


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


def same_name(one: str, other: str) -> bool:
    """Compare column names, ignoring case and stray spaces."""
    return one.casefold().split() == other.casefold().split()
