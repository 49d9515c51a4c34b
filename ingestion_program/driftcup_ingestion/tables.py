"""Parsing ``.data`` files into columns.

pyarrow parses the regular case: single spaces, and nothing wrong. Whatever it declines goes to a
plain parser, which takes any whitespace, names the line of a fault and needs no pyarrow.
"""

from __future__ import annotations

import codecs
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from .dataset import TEXT_KINDS
from .errors import DataError

MISSING_NUMBERS = {b"NA", b"N/A", b"null", b"NULL", b"None"}
CELLS_PER_CHUNK = 200_000


@dataclass(frozen=True)
class Table:
    """A batch's features as flat buffers, ready to cross to the child.

    A Time or Numerical column is one float64 array. A text column is two buffers: int32 codes,
    then its different values in order of appearance, as UTF-8 joined by newlines.
    """

    rows: int
    buffers: list[Any]


def read_table(path: Path, kinds: Sequence[str]) -> Table:
    """Parse one ``.data`` file whose columns have the given kinds."""
    return _read_with_arrow(path, kinds) or read_plainly(path, kinds)


def count_rows(path: Path, expected: int) -> int:
    """Count a file's rows without parsing it. Quick when the count is the `expected` one."""
    newlines = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            newlines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
    return expected if newlines == expected else sum(1 for _ in _rows(path))


def read_plainly(path: Path, kinds: Sequence[str], max_rows: int | None = None) -> Table:
    """Parse a file, or its first `max_rows` rows, in plain Python."""
    rows = islice(_rows(path), max_rows)
    parts: list[list[np.ndarray]] = [[] for _ in kinds]
    codes: list[dict[bytes, int]] = [{} for _ in kinds]
    count = 0
    while chunk := list(islice(rows, CELLS_PER_CHUNK // len(kinds) + 1)):
        for number, fields in chunk:
            if len(fields) != len(kinds):
                raise DataError(
                    f"{path.name}, line {number}: expected {len(kinds)} columns, found "
                    f"{len(fields)}; check the _feat.type file, separate fields with spaces "
                    "and write NaN for a missing one"
                )
        count += len(chunk)
        for column, cells in enumerate(zip(*(fields for _, fields in chunk))):
            if kinds[column] in TEXT_KINDS:
                known = codes[column]
                found = [known.setdefault(cell, len(known)) for cell in cells]
                parts[column].append(np.array(found, dtype=np.int32))
            else:
                parts[column].append(_numbers(cells, chunk, column, path))
    if not count:
        raise DataError(f"{path.name} is empty; a batch needs at least one row")
    buffers: list[Any] = []
    for kind, part, known in zip(kinds, parts, codes):
        buffers.append(np.concatenate(part))
        if kind in TEXT_KINDS:
            buffers.append(b"\n".join(known))
    return Table(count, buffers)


def _rows(path: Path) -> Iterator[tuple[int, list[bytes]]]:
    """Yield the number and fields of each line that is not blank."""
    with path.open("rb") as file:
        lines = (line for piece in file for line in piece.splitlines())
        for number, line in enumerate(lines, 1):
            try:
                line.decode()
            except UnicodeDecodeError:
                raise DataError(
                    f"{path.name}, line {number}: not UTF-8 text; save the file as UTF-8"
                ) from None
            if fields := line.removeprefix(codecs.BOM_UTF8).split():
                yield number, fields


def _numbers(
    cells: Sequence[bytes], chunk: list[tuple[int, list[bytes]]], column: int, path: Path
) -> np.ndarray:
    values = []
    for cell in cells:
        try:
            values.append(float(cell))
        except ValueError:
            if cell not in MISSING_NUMBERS:
                raise DataError(
                    f"{path.name}, line {chunk[len(values)][0]}: expected a number in column "
                    f"{column + 1}, found {cell.decode()!r:.60}; correct it (NaN if missing, no "
                    "header row), or declare the column Categorical in the _feat.type file"
                ) from None
            values.append(math.nan)
    return np.array(values, dtype=np.float64)


def _read_with_arrow(path: Path, kinds: Sequence[str]) -> Table | None:
    try:
        import pyarrow as pa
        from pyarrow import csv
    except ImportError:
        return None
    types = [pa.string() if kind in TEXT_KINDS else pa.float64() for kind in kinds]
    with path.open("rb") as file:
        if file.readline().rstrip(b"\r\n").endswith(b" "):
            types.append(pa.null())  # the 2018 files end each line with a space
    names = [str(position) for position in range(len(types))]
    try:
        columns = csv.read_csv(
            pa.OSFile(str(path)),
            csv.ReadOptions(column_names=names, use_threads=False),
            csv.ParseOptions(delimiter=" ", quote_char=False),
            csv.ConvertOptions(column_types=dict(zip(names, types)), null_values=[""]),
        ).columns
    except pa.ArrowInvalid:
        return None
    rows = len(columns[0])
    buffers: list[Any] = []
    for kind in kinds:
        column = columns.pop(0)  # each column is freed as soon as it is converted
        if not rows or column.null_count:
            return None
        if kind not in TEXT_KINDS:
            buffers.append(_flatten(column.chunks, np.float64))
            continue
        chunks = column.dictionary_encode().chunks
        values = _join(chunks[-1].dictionary)
        if values is None:
            return None
        buffers += [_flatten([chunk.indices for chunk in chunks], np.int32), values]
    return Table(rows, buffers)


def _flatten(chunks: Sequence[Any], dtype: type) -> np.ndarray:
    # Raw buffers, because pyarrow's own conversions import pandas: 0.4 s and 60 MB.
    size = np.dtype(dtype).itemsize
    return np.concatenate(
        [np.frombuffer(c.buffers()[1], dtype, len(c), c.offset * size) for c in chunks if len(c)]
    )


def _join(strings: Any) -> np.ndarray | None:
    """Join Arrow strings with newlines; None if one shows that the spacing was irregular."""
    _, offset_buffer, text_buffer = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(strings) + 1)
    if not np.diff(offsets).all():
        return None
    text = np.frombuffer(text_buffer, np.uint8, offsets[-1])
    return None if text.min() < ord(" ") else np.insert(text, offsets[1:-1], ord("\n"))
