"""Copying an .xlsx file into a form that calamine reads safely.

calamine refuses zips with harmless flaws that Excel and zipfile take. It also holds a sheet as a
full grid, so one stray cell in the last row would cost gigabytes. In the copy, a cell that lies far
from all the others is left out.
"""

from __future__ import annotations

import re
import zipfile
from pathlib import Path

import numpy as np

from driftcup_ingestion import DataError, open_entries, safe_entries

MAX_BYTES = 4 << 30
MAX_FILES = 20_000
SMALL_GRID = 1_000_000  # cells; one of this size costs little, however empty it is
MOST_STRAYS = 20
# So many empty rows, or columns, part a stray cell from the table.
FAR_ROWS = 10_000
FAR_COLUMNS = 200
# A cell that has content, with its column and its row.
_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]{1,3})(\d{1,7})["'][^>]*(?<!/)>.*?</(?:\w+:)?c>""", re.S
)


def copy_safely(path: Path, copy: Path) -> list[str]:
    """Write the copy. Return the cells that it leaves out, such as ``BZ1048576``."""
    strays = []
    with open_entries(path) as entries, zipfile.ZipFile(copy, "w") as book:
        for name, entry in safe_entries(entries, MAX_BYTES, MAX_FILES).items():
            with entry.open() as file:
                content = file.read()
            if name.parent.name == "worksheets":
                far = _far_cells(content, path.name)
                content = _without(content, far) if far else content
                strays += sorted((column + row).decode() for column, row in far)
            book.writestr(str(name), content)
    return strays


def _without(sheet: bytes, cells: set[tuple[bytes, bytes]]) -> bytes:
    return _CELL.sub(lambda cell: b"" if cell.groups() in cells else cell[0], sheet)


def _far_cells(sheet: bytes, label: str) -> set[tuple[bytes, bytes]]:
    cells = _CELL.findall(sheet)
    if not cells:
        return set()
    letters = {column: _number(column) for column in {column for column, _ in cells}}
    rows = np.array([int(row) for _, row in cells])
    columns = np.array([letters[column] for column, _ in cells])
    is_far = (rows > _end(rows, FAR_ROWS)) | (columns > _end(columns, FAR_COLUMNS))
    if rows.max() * columns.max() <= max(SMALL_GRID, 20 * len(cells)):
        return set()
    if is_far.sum() > MOST_STRAYS:  # then they may be data
        is_far[:] = False
    if rows[~is_far].max() * columns[~is_far].max() > max(20 * SMALL_GRID, 20 * len(cells)):
        last = b"".join(cells[int(np.argmax(rows * columns))]).decode()
        raise DataError(f"{label} has cells far from its table, such as {last}; delete them")
    return {cells[place] for place in np.flatnonzero(is_far)}


def _end(places: np.ndarray, far: int) -> int:
    """Return the last row or column before a long empty stretch."""
    used = np.unique(places)
    before_a_stretch = used[:-1][np.diff(used) > far]
    return int(before_a_stretch[0] if len(before_a_stretch) else used[-1])


def _number(letters: bytes) -> int:
    return sum(26**power * (letter - 64) for power, letter in enumerate(reversed(letters)))
