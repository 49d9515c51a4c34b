"""Reading tables that are text: finding the header of a CSV or ARFF file, and parsing its rows."""

from __future__ import annotations

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from fsspec.compression import compr
from fsspec.utils import infer_compression
from pyarrow import csv as arrow_csv

from driftcup_ingestion.errors import DataError

from ...console import Echo
from .raw_table import RawTable, same_name

DELIMITERS = ",;\t|"
HEAD_LINES = 200
MAX_COLUMNS = 20_000
PROGRESS_ROWS = 250_000  # smaller tables take too little time to need progress lines
MAX_LINE = 1 << 20
_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)


def open_text_table(
    path: Path, target: str, encoding: str, delimiter: str | None, scratch: Path, echo: Echo
) -> RawTable:
    """Open a CSV, TSV or ARFF file. Its rows are kept in the folder `scratch`."""
    with io.TextIOWrapper(open_bytes(path), encoding, newline="") as text:
        lines = iter(lambda: text.readline(MAX_LINE), "")
        arff = ".arff" in (suffix.lower() for suffix in path.suffixes[-2:])
        layout = _arff_head(lines, path) if arff else _csv_head(lines, path, target, delimiter)
    return _spool(path, encoding, layout, scratch, echo)


@dataclass
class _Layout:
    """Where a text file's rows start, and how they are spelt."""

    names: list[str]
    skip: int
    delimiter: str
    arff_quote: str = ""
    levels: dict[int, list[str]] = field(default_factory=dict)


def open_bytes(path: Path) -> IO[bytes]:
    """Open a file that may be compressed."""
    compression = infer_compression(path.name)
    if compression == "zip":
        with zipfile.ZipFile(path) as archive:
            names = [n for n in archive.namelist() if not re.search(r"/$|__MACOSX|\.DS_Store", n)]
            if len(names) != 1:
                raise DataError(f"{path.name} holds {len(names)} files; unpack the one to use")
            return archive.open(names[0])
    return compr[compression](path.open("rb"), mode="rb") if compression else path.open("rb")


def _csv_head(lines: Iterable[str], path: Path, target: str, delimiter: str | None) -> _Layout:
    """Find the header: the first row that names the target and is as wide as the rows below."""
    head = list(islice(lines, HEAD_LINES))
    candidates = []
    for mark in delimiter or DELIMITERS:
        reader = csv.reader(head, delimiter=mark, skipinitialspace=mark != " ")
        rows = [(row, reader.line_num) for row in reader if "".join(row).strip()]
        for index, (row, end) in enumerate(rows):
            widths = Counter(len(later) for later, _ in rows[index + 1 : index + 20])
            fits = widths[len(row)] > 0 and len(row) > 1
            named = any(same_name(cell, target) for cell in row) and len(row) > 1
            filled = sum(bool(cell.strip()) for cell in row)
            # A later row may hold the target's name as a label, so of good rows the first wins.
            filled = 0 if named and fits else filled
            candidates.append(((named, fits, filled, -end), _Layout(row, end, mark)))
    if not candidates:
        raise DataError(f"{path.name} is empty; give a table with a header and rows")
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _arff_head(lines: Iterable[str], path: Path) -> _Layout:
    layout = _Layout([], 0, ",", "'")
    lines = iter(lines)
    for line in map(str.strip, lines):
        layout.skip += 1
        if line.lower().startswith("@data"):
            sample = [row for row in islice(lines, HEAD_LINES) if not row.startswith("%")]
            if any(row.lstrip().startswith("{") for row in sample):
                raise DataError(
                    f"{path.name} is sparse ARFF, which is not supported; save it dense"
                )
            layout.arff_quote = '"' if re.search(r'(?m)(^|,)\s*"', "".join(sample)) else "'"
            return layout
        if match := _ATTRIBUTE.match(line):
            if match[2].startswith("{"):
                inside = match[2][1 : match[2].rfind("}")]
                quote = '"' if '"' in inside else "'"
                values = next(csv.reader([inside], quotechar=quote, skipinitialspace=True), [])
                layout.levels[len(layout.names)] = [value.strip() for value in values]
            layout.names.append(match[1].strip("'\""))
    raise DataError(f"{path.name} has no @data line; is it an ARFF file?")


def _spool(path: Path, encoding: str, layout: _Layout, scratch: Path, echo: Echo) -> RawTable:
    """Parse the rows as text into a scratch file, so that they need never all be in memory."""
    width, skipped, ragged = len(layout.names), [], []
    if not 1 < width <= MAX_COLUMNS:
        raise DataError(
            f"{path.name}: expected 2 to {MAX_COLUMNS} columns, found {width}; "
            "if that is wrong, name the separator with --delimiter"
        )

    def on_odd_row(row: Any) -> str:
        comment = layout.arff_quote and row.text.lstrip().startswith("%")
        if comment or not row.text.replace(layout.delimiter, "").strip():
            skipped.append(row.number)
            return "skip"
        ragged.append(row)
        return "error"

    schema = pa.schema([(str(index), pa.string()) for index in range(width)])
    spool, count = str(scratch / "rows.arrow"), 0
    codec = "utf8" if encoding == "utf-8-sig" else encoding
    try:
        with open_bytes(path) as file, pa.ipc.new_file(spool, schema) as writer:
            for piece in arrow_csv.open_csv(
                file,
                arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=8 << 20,
                    skip_rows=layout.skip,
                    column_names=schema.names,
                    encoding=codec,
                ),
                arrow_csv.ParseOptions(
                    delimiter=layout.delimiter,
                    quote_char=layout.arff_quote or '"',
                    escape_char="\\" if layout.arff_quote else False,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_odd_row,
                ),
                arrow_csv.ConvertOptions(column_types=schema),
            ):
                _refuse_swallowed_rows(piece, layout, path, layout.skip + count + len(skipped))
                writer.write_batch(piece)
                count += piece.num_rows
                if count // PROGRESS_ROWS > (count - piece.num_rows) // PROGRESS_ROWS:
                    echo(f"read {count:,} rows")
    except pa.ArrowInvalid as error:
        if ragged:
            raise DataError(
                f"{path.name}, row {ragged[0].number}: expected {width} fields, found "
                f"{ragged[0].actual_columns} in {ragged[0].text[:60]!r}; correct or remove the "
                f"row, and quote any field that holds {layout.delimiter!r}"
            ) from None
        if "Empty CSV" not in str(error) and "skip" not in str(error):
            raise

    def column(index: int) -> pa.ChunkedArray:
        options = pa.ipc.IpcReadOptions(included_fields=[index])
        cells = pa.ipc.open_file(pa.OSFile(spool), options=options).read_all()[0]
        if layout.arff_quote:
            cells = pc.replace_substring_regex(cells, r"^\s*\?\s*$|^\s+'(.*)'\s*$", r"\1")
        elif any(b' "' in chunk.buffers()[2].to_pybytes() for chunk in cells.chunks):
            cells = pc.replace_substring_regex(cells, r'^ +"([^"]*)" *$', r"\1")  # as in: 1, "red"
        return cells

    numbers = np.setdiff1d(np.arange(count + len(skipped)) + layout.skip + 1, skipped)
    delimiter = "" if layout.arff_quote else layout.delimiter
    table = RawTable(path.name, layout.names, column, numbers, delimiter, layout.levels)
    if layout.skip > 1 and not layout.arff_quote:
        table.notes.append(f"the header is on line {layout.skip}; the lines above it are skipped")
    return table


def _refuse_swallowed_rows(piece: pa.RecordBatch, layout: _Layout, path: Path, before: int) -> None:
    """A quote that is never closed turns the rows after it into one field, without any error."""
    # Prose has line breaks and commas too, but a space after each comma.
    mark = re.escape(layout.delimiter)
    cell = rf"{mark}([^\n {mark}][^\n{mark}]*)?"
    whole_row = rf"\n[^\n{mark}]*({cell}){{{min(len(layout.names) - 1, 50)}}}({mark}|\n|$)"
    for cells in piece.columns:
        if ord("\n") in np.frombuffer(cells.buffers()[2], np.uint8):
            index = pc.index(pc.match_substring_regex(cells, whole_row), True).as_py()
            if index >= 0:
                raise DataError(
                    f"{path.name}, row {before + index + 1}: a quoted field runs on over the next "
                    "rows; close or remove its quote, or if it is right, save the table as Parquet"
                )
