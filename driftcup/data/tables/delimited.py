"""Reading CSV and its like: finding the separator and the header, and parsing the rows."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from driftcup_ingestion import MAX_LINE_BYTES, DataError, Echo

from ..options import TableOptions
from .compression import open_bytes
from .headers import RepeatedHeaders, Row, merit, numbered, refuse_data_as_header
from .raw_table import SAMPLE_COLUMNS, SAMPLE_ROWS, RawTable
from .spool import spool, text_schema

DELIMITERS = ",;\t|"
HEAD_LINES = 200
HEAD_CHARACTERS = 8 << 20


@dataclass(frozen=True)
class _Layout:
    """The columns' names, how many lines come before the rows, and their separator."""

    names: list[str]
    skip: int
    delimiter: str


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield a text file's lines, with their ends."""
    with io.TextIOWrapper(open_bytes(path), encoding, newline="") as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_BYTES + 1), ""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise DataError(
                    f"{path.name}, line {number}: longer than the limit of "
                    f"{MAX_LINE_BYTES >> 20} MB; give a table with one row per line"
                )
            if number == 1 and line.count("\0") > len(line) // 4:
                raise UnicodeError
            yield line


def open_delimited(
    path: Path, target: str, options: TableOptions, scratch: Path, echo: Echo
) -> RawTable:
    """Open a CSV or TSV file. Its rows are kept in the folder `scratch`."""
    head = []
    size = 0
    for line in islice(read_lines(path, options.encoding), HEAD_LINES):
        head.append(line)
        if (size := size + len(line)) > HEAD_CHARACTERS:
            break
    limit = csv.field_size_limit(HEAD_CHARACTERS + MAX_LINE_BYTES)  # all may be one field
    try:
        layout = _find_layout(head, path.name, target, options)
    finally:
        csv.field_size_limit(limit)
    schema = text_schema(len(layout.names), path.name, "name the separator with --delimiter")
    if not any(islice(read_lines(path, options.encoding), layout.skip, layout.skip + 1)):
        raise DataError(f"{path.name} has a header but no rows")
    skipped: list[int] = []
    head_pieces: list[pa.RecordBatch] = []
    repeats = RepeatedHeaders(layout.names)
    last: list[str] = []

    def pieces() -> Iterator[pa.RecordBatch]:
        wanted = SAMPLE_ROWS
        for piece in _pieces(path, options.encoding, layout, schema, skipped):
            if wanted > 0:
                head_pieces.append(piece.select(range(min(len(schema), SAMPLE_COLUMNS))))
            wanted -= piece.num_rows
            repeats.look_through(piece)
            last[:] = _last_row(piece) or last
            yield piece

    read, count = spool(pieces(), schema, scratch, echo)
    numbers = np.arange(count + len(skipped)) + layout.skip + 1
    numbers = numbers[~np.isin(numbers, skipped)]
    table = RawTable(path.name, layout.names, lambda index: _unquoted(read(index)), numbers)
    table.untyped = range(len(schema))
    table.delimiter = layout.delimiter
    table.last_row = last
    first = pa.Table.from_batches(head_pieces)[:SAMPLE_ROWS].columns if head_pieces else []
    table.sample = [*map(_unquoted, first)]
    if layout.skip > 1:
        table.notes.append(f"the header is on line {layout.skip}; the lines above it are skipped")
    return repeats.left_out_of(table)


def _last_row(piece: pa.RecordBatch) -> list[str]:
    ends = zip(*(cells[-20:].to_pylist() for cells in piece.columns))
    return next((list(row) for row in reversed(list(ends)) if "".join(row).strip()), [])


def _unquoted(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Remove quotes that follow a space, as in: 1, "red"."""
    texts = (chunk.buffers()[2].to_pybytes() for chunk in cells.chunks)
    if any(b'"' in text and b' "' in text for text in texts):  # the first search is far quicker
        return pc.replace_substring_regex(cells, r'^ +"([^"]*)" *$', r"\1")
    return cells


def _find_layout(head: list[str], label: str, target: str, options: TableOptions) -> _Layout:
    """Find the header: the first row that names the target and is as wide as the rows below."""
    rated = [
        one
        for mark in options.delimiter or DELIMITERS
        for one in _rate(head, mark, target, options)
    ]
    if not options.delimiter and not any(rating[options.no_header] for rating, *_ in rated):
        spaced = _rate(head, " ", target, options)  # as R's write.table does by default
        rated += [one for one in spaced if one[0][1] and (one[0][0] or options.no_header)]
    if not rated:
        raise DataError(f"{label} is empty; give a table with a header and rows")
    _, layout, others = max(rated, key=lambda candidate: candidate[0])
    if not options.no_header:
        refuse_data_as_header(layout.names, others, target, label)
    return layout


def _rate(
    head: list[str], mark: str, target: str, options: TableOptions
) -> list[tuple[Any, _Layout, list[list[str]]]]:
    """Rate each row as the header under one separator, and pass on all rows with it."""
    reader = csv.reader(
        (line.replace("\0", " ") for line in head), delimiter=mark, skipinitialspace=mark != " "
    )
    numbered_rows = [(row, reader.line_num) for row in reader if "".join(row).strip()]
    rows = [row for row, _ in numbered_rows]
    rated: list[tuple[Any, _Layout, list[list[str]]]] = []
    for index, (row, end) in enumerate(numbered_rows[: 1 if options.no_header else None]):
        below = rows[index + 1 : index + 20]
        widths = Counter(map(len, below))
        if below and widths[len(row) + 1] == len(below) and not options.no_header and len(row) > 1:
            if not any(later[-1].strip() for later in below):
                row = [*row, ""]  # each row, but not the header, ends in a separator
            elif _are_row_names(below, "".join(head[end : end + 1])):
                row = ["", *row]
        fits = len(row) > 1 and (widths[len(row)] > 0 or (options.no_header and not below))
        if options.no_header:
            rated.append(((False, fits, len(row)), _Layout(numbered(len(row)), 0, mark), rows))
        else:
            rated.append(((*merit(row, fits, target), -end), _Layout(row, end, mark), rows))
    return rated


def _are_row_names(rows: list[Row] | list[list[str]], first_line: str) -> bool:
    """Tell R's row names, which have no name above them, from a value that a separator splits."""
    names = [row[0] for row in rows]
    if len(set(names)) < len(names) or len(names) < 2:
        return False
    if first_line.startswith('"') or not all(re.fullmatch(r"-?\d{1,18}", name) for name in names):
        return True
    return bool(np.median(np.diff([*map(int, names)])) == 1)


def _pieces(
    path: Path, encoding: str, layout: _Layout, schema: pa.Schema, skipped: list[int]
) -> Iterator[pa.RecordBatch]:
    """Parse the rows as text. The numbers of blank ones are added to `skipped`."""
    ragged = []
    count = 0

    def on_odd_row(row: Any) -> str:
        if not row.text.replace(layout.delimiter, "").strip():
            skipped.append(row.number)
            return "skip"
        ragged.append(row)
        return "error"

    try:
        with open_bytes(path) as file:
            for piece in arrow_csv.open_csv(
                file,
                arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=MAX_LINE_BYTES,
                    skip_rows=layout.skip,
                    column_names=schema.names,
                    encoding="utf8" if encoding == "utf-8-sig" else encoding,
                ),
                arrow_csv.ParseOptions(
                    delimiter=layout.delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_odd_row,
                ),
                arrow_csv.ConvertOptions(column_types=schema),
            ):
                _refuse_swallowed_rows(piece, layout, path, layout.skip + count + len(skipped))
                count += piece.num_rows
                yield piece
    except pa.ArrowInvalid as error:
        if ragged:
            raise DataError(
                f"{path.name}, row {ragged[0].number}: expected {len(schema)} fields, found "
                f"{ragged[0].actual_columns} in {ragged[0].text[:60]!r}; correct or remove the "
                f"row, and quote any field that holds {layout.delimiter!r}"
            ) from None
        for _ in read_lines(path, encoding):  # which names a bad encoding, or too long a line
            pass
        raise DataError(
            f"{path.name}, after row {layout.skip + count}: the rest cannot be parsed ({error}); "
            f"look for a quote that is never closed, or a row of over {MAX_LINE_BYTES >> 20} MB"
        ) from None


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
