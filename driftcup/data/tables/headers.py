"""Finding a table's header among its first rows, and telling when it has none."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftcup_ingestion import DataError

from .raw_table import RawTable, same_name, tidy

Row = Sequence[str]
NO_HEADER = "pass --no-header, and name columns by their numbers from 1"
_VALUE = re.compile(r"[+-]?[.,]?\d[\d.,:/ TeE+-]*")  # a number or a date


def numbered(width: int) -> list[str]:
    """Name the columns of a table that has no header."""
    return [f"column{number + 1}" for number in range(width)]


def merit(row: Row, fits: bool, target: str) -> tuple[bool, bool, int]:
    """Rate a row as the header. Of rows with equal merit, the first should win.

    A later row may hold the target's name as a label, so one that is good enough gains nothing by
    having more cells.
    """
    filled = sum(bool(cell.strip()) for cell in row)
    named = len(row) > 1 and any(same_name(cell, target) for cell in row)
    return named, fits, 0 if named and fits else filled


def looks_like_values(header: Row) -> bool:
    """Tell whether any of these names are numbers, and not as years or positions count up."""
    numbers = [cell for cell in map(str.strip, header) if _VALUE.fullmatch(cell)]
    whole = [int(cell) for cell in numbers if cell.isdecimal() and len(cell) < 20]
    return bool(numbers) and not (1 < len(whole) == len(numbers) and whole == sorted(set(whole)))


def refuse_data_as_header(header: Row, rows: Sequence[Row], target: str, label: str) -> None:
    """Stop if the row that names the target is itself like the `rows` around it."""
    rows = [row for row in rows if len(row) == len(header) and list(row) != list(header)]
    recurs = [any(row[i].strip() == name.strip() for row in rows) for i, name in enumerate(header)]
    is_value = [bool(_VALUE.fullmatch(name.strip())) for name in header]
    is_label = any(
        same_name(name, target) and (recurs[i] or is_value[i]) for i, name in enumerate(header)
    )
    if is_label and (looks_like_values(header) or (all(recurs) and not all(is_value))):
        raise DataError(
            f"{label} seems to have no header: the row that holds {target!r} looks like the others "
            f"({', '.join(header)[:80]!r}); {NO_HEADER}. If it is a header, give it names"
        )


class RepeatedHeaders:
    """Finds the header again among the rows, as in exports that were joined end to end."""

    def __init__(self, names: Row) -> None:
        self._names = [_bare(name) for name in names]
        # A second file may start with a byte order mark, and quotes after that are not removed.
        marked = [f"\ufeff{names[0]}", f'\ufeff"{names[0]}"']
        self._spellings = pa.array([*names, *(f" {name}" for name in names), *marked])
        self._found: dict[int, list[str]] = {}
        self._count = 0

    def look_through(self, piece: pa.RecordBatch) -> None:
        """Take the next rows, as text."""
        rows = np.arange(len(piece))
        for cells in piece.columns:
            if len(rows):
                is_name = pc.is_in(cells.take(rows), self._spellings)
                rows = rows[is_name.to_numpy(zero_copy_only=False)]
        for row in rows.tolist():
            found = [_bare(cells[row].as_py()) for cells in piece.columns]
            if sorted(found) == sorted(self._names):
                self._found[self._count + row] = found
        self._count += len(piece)

    def left_out_of(self, table: RawTable) -> RawTable:
        """Return the table without them. Stop at one whose columns are in another order."""
        if not self._found or all(map(_VALUE.fullmatch, self._names)):  # such a row may be data
            return table
        for row, found in self._found.items():
            if found != self._names:
                raise DataError(
                    f"{table.label}, row {table.row_numbers[row]}: the header comes again, with "
                    "its columns in another order; give all parts the same order"
                )
        first = table.row_numbers[min(self._found)]
        table.notes.append(f"the header is repeated in row {first}; all repeats are left out")
        return table.without(list(self._found))


def _bare(cell: str) -> str:
    return tidy(cell).strip().strip('"')
