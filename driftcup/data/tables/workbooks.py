"""Reading a sheet of an Excel or OpenDocument workbook: its cells' values, not their looks."""

from __future__ import annotations

import re
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from driftcup_ingestion import DataError, UsageError, printable

from ..options import TableOptions
from .headers import merit, numbered, refuse_data_as_header
from .raw_table import RawTable, same_name
from .spool import text_schema

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HEAD_ROWS = 200


def open_workbook(path: Path, target: str, options: TableOptions) -> RawTable:
    """Open the chosen sheet, or the only one that has anything in it."""
    try:
        name, cells = _sheet(CalamineWorkbook.from_path(str(path)), path.name, options.sheet)
    except (UsageError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        raise DataError(
            f"{path.name} cannot be read as a workbook ({printable(str(error), 200)}); open it, "
            "and save it as .xlsx without a password, or as CSV"
        ) from None
    label = f"{path.name}, sheet {name!r}"
    head = [[*map(_text, row)] for row in cells[:HEAD_ROWS]]
    text_schema(len(head[0]) if head else 0, label)
    skip = 0
    names = numbered(len(head[0]))
    if not options.no_header:
        # A title fills one cell, even if that is the target's name.
        merits = [merit([cell for cell in row if cell], True, target) for row in head]
        skip = 1 + merits.index(max(merits))
        names = head[skip - 1]
        refuse_data_as_header(names, head[: skip - 1] + head[skip:], target, label)
    rows = cells[skip:]

    def column(index: int) -> pa.ChunkedArray:
        values = [row[index] for row in rows if row[index] != ""]
        numbers = [_as_number(value, options.decimal) for value in values]
        if all(type(number) is float for number in numbers) and any(
            type(v) is float and v % 1 for v in values
        ):
            known = iter(numbers)
            return pa.chunked_array([[None if row[index] == "" else next(known) for row in rows]])
        return pa.chunked_array([[_text(row[index]) for row in rows]], pa.string())

    # A number that is stored as text may have either decimal mark, as between tabs.
    table = RawTable(label, names, column, np.arange(len(rows)) + skip + 1, "\t")
    if blank := [
        name for i, name in enumerate(names) if name and all(row[i] in ("", 0) for row in rows)
    ]:
        table.notes.append(
            f"only zeros or nothing in {', '.join(blank[:9])}; formulas have no values until the "
            "workbook has been opened and saved"
        )
    if skip > 1:
        table.notes.append(f"the header is in row {skip}; the rows above it are skipped")
    return table


def _sheet(book: CalamineWorkbook, label: str, wanted: str | None) -> tuple[str, list[list[Any]]]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted:
        names = [sheet.name for sheet in sheets if same_name(sheet.name, wanted)]
        if not names and wanted.isdecimal() and int(wanted):
            names = [sheet.name for sheet in sheets[int(wanted) - 1 : int(wanted)]]
    else:
        shown = (sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible)
        if not (names := [name for name in shown if book.get_sheet_by_name(name).height]):
            raise DataError(f"{label} is empty; give a table with a header and rows")
    if len(names) != 1:
        listing = printable(", ".join(repr(sheet.name) for sheet in sheets), 1000)
        fault = f"no sheet {wanted!r}" if wanted else "several sheets"
        raise UsageError(f"{label} has {fault}; choose one of {listing} with --sheet")
    return names[0], book.get_sheet_by_name(names[0]).to_python(skip_empty_area=False)


def _as_number(value: Any, decimal: str) -> Any:
    """Among real numbers, read one that was typed as text with the decimal mark that is given."""
    if decimal and isinstance(value, str) and re.fullmatch(rf"-?\d+(\{decimal}\d+)?", value):
        return float(value.replace(",", "."))
    return value


def _text(value: object) -> str:
    """Spell a cell as a clean CSV would. One with an error, such as #DIV/0!, comes to us empty."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e21:
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)
