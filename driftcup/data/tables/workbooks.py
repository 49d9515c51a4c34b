"""Reading a sheet of an Excel or OpenDocument workbook: its cells' values, not their looks."""

from __future__ import annotations

import zipfile
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from driftcup_ingestion import DataError, UsageError, printable

from ..options import TableOptions
from .headers import RepeatedHeaders, merit, numbered, refuse_data_as_header
from .raw_table import SAMPLE_COLUMNS, SAMPLE_ROWS, RawTable, same_name
from .spool import text_schema
from .xlsx import copy_safely

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HEAD_ROWS = 200


def open_workbook(path: Path, target: str, options: TableOptions, scratch: Path) -> RawTable:
    """Open the chosen sheet, or the only one that has the target."""
    strays = []
    readable = path
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm") and zipfile.is_zipfile(path):
            readable = scratch / "workbook.xlsx"
            strays = copy_safely(path, readable)
        book = CalamineWorkbook.from_path(str(readable))
        name, cells = _sheet(book, path.name, options.sheet, target)
    except (UsageError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        raise DataError(
            f"{path.name} cannot be read as a workbook ({printable(str(error), 200)}); open it, "
            "and save it as .xlsx without a password, or as CSV"
        ) from None
    label = f"{path.name}, sheet {name!r}"
    head = [[*map(_text, row)] for row in cells[:HEAD_ROWS]]
    schema = text_schema(len(head[0]) if head else 0, label)
    skip = 0
    names = numbered(len(head[0]))
    if not options.no_header:
        # A title fills one cell, even if that is the target's name.
        merits = [merit([cell for cell in row if cell], True, target) for row in head]
        skip = 1 + merits.index(max(merits))
        names = head[skip - 1]
        refuse_data_as_header(names, head[: skip - 1] + head[skip:], target, label)
    rows = cells[skip:]

    texts = [pa.array([_text(row[i]) for row in rows], pa.string()) for i in range(len(names))]

    def number_cells(index: int) -> np.ndarray:
        return np.array(
            [r[index] if type(r[index]) in (int, float) else np.nan for r in rows], float
        )

    table = RawTable(
        label,
        names,
        lambda index: pa.chunked_array([texts[index]]),
        np.arange(len(rows)) + skip + 1,
        untyped=range(len(names)),
        delimiter="\t",  # a number that is stored as text may have either decimal mark, as there
        sample=[
            pa.chunked_array([pc.if_else(np.isnan(number_cells(i)), column, "")[:SAMPLE_ROWS]])
            for i, column in enumerate(texts[:SAMPLE_COLUMNS])
        ],
        number_cells=number_cells,
        last_row=next(([*map(_text, row)] for row in reversed(rows) if any(row)), []),
    )
    if strays:
        table.notes.append(f"cells far from all others are left out: {', '.join(strays[:9])}")
    if blank := [
        name for i, name in enumerate(names) if name and all(row[i] in ("", 0) for row in rows)
    ]:
        table.notes.append(
            f"only zeros or nothing in {', '.join(blank[:9])}; formulas have no values until the "
            "workbook has been opened and saved"
        )
    if skip > 1:
        table.notes.append(f"the header is in row {skip}; the rows above it are skipped")
    repeats = RepeatedHeaders(names)
    repeats.look_through(pa.record_batch(texts, schema=schema))
    return repeats.left_out_of(table)


def _sheet(
    book: CalamineWorkbook, label: str, wanted: str | None, target: str
) -> tuple[str, list[list[Any]]]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted:
        names = [sheet.name for sheet in sheets if same_name(sheet.name, wanted)]
        if not names and wanted.isdecimal() and int(wanted):
            names = [sheet.name for sheet in sheets[int(wanted) - 1 : int(wanted)]]
    else:
        shown = (sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible)
        if not (names := [name for name in shown if book.get_sheet_by_name(name).height]):
            raise DataError(f"{label} is empty; give a table with a header and rows")
        if len(names) > 1:
            names = [name for name in names if _has_column(book.get_sheet_by_name(name), target)]
    if len(names) != 1:
        listing = printable(", ".join(repr(sheet.name) for sheet in sheets), 1000)
        fault = f"no sheet {wanted!r}" if wanted else "several sheets"
        raise UsageError(f"{label} has {fault}; choose one of {listing} with --sheet")
    sheet = book.get_sheet_by_name(names[0])
    return sheet.name, _unmerged(sheet)


def _has_column(sheet: CalamineSheet, name: str) -> bool:
    return any(
        same_name(str(cell), name) for row in sheet.to_python(nrows=HEAD_ROWS) for cell in row
    )


def _unmerged(sheet: CalamineSheet) -> list[list[Any]]:
    """Return the cells. One that is merged downwards stands in each of its rows."""
    cells: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in cells[top + 1 : bottom + 1]:
            row[left : left + 1] = cells[top][left : left + 1]
    return cells


def _text(value: object) -> str:
    """Spell a cell as a clean CSV would. One with an error, such as #DIV/0!, comes to us empty."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e21:
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)
