"""Parsing ``.data`` files into columns.

pyarrow parses the regular case: single spaces, and nothing wrong. Whatever it declines goes to a
plain parser, which takes any whitespace, names the line of a fault and needs no pyarrow.
"""

from __future__ import annotations

import codecs
import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Optional, Union

import numpy as np

from ..child.wire import STABLE_CODES
from ..errors import DataError
from .header import TEXT_KINDS

MISSING_NUMBERS = {b"NA", b"N/A", b"null", b"NULL", b"None"}
CELLS_PER_CHUNK = 200_000
BLOCK_BYTES = 400_000  # small enough for the processor's cache
NEWLINE = ord("\n")
Known = Sequence[Optional[bytes]]


@dataclass(frozen=True)
class MemoryFile:
    """A batch's text that is on no disk."""

    name: str
    content: bytes

    def open(self, mode: str) -> BinaryIO:
        """Open it as a file."""
        return io.BytesIO(self.content)


Readable = Union[Path, MemoryFile]


@dataclass(frozen=True)
class ParsedBatch:
    """A batch's features as flat buffers, ready to cross to the child.

    A Time or Numerical column is one float64 array. A text column is two buffers: int32 codes,
    then the values that have no lasting code yet, as UTF-8 lines in order of appearance.
    """

    rows: int
    buffers: list[Any]

    def take(self, positions: np.ndarray) -> ParsedBatch:
        """Return some of the rows."""
        buffers = [b[positions] if isinstance(b, np.ndarray) else b for b in self.buffers]
        return ParsedBatch(len(positions), buffers)


class Parser:
    """Parses the batches of one dataset, in order.

    In each text column, code 0 is the missing value, and the first `STABLE_CODES` values keep
    their codes in every batch. Later ones are numbered after them, batch by batch, so that ever
    new ids do not fill the memory.
    """

    def __init__(self, kinds: Sequence[str]) -> None:
        # For each text column, the values with lasting codes, as lines.
        self._known = [b"NaN\n" if kind in TEXT_KINDS else None for kind in kinds]

    def read(self, path: Readable) -> ParsedBatch:
        """Parse the next batch, or an earlier one again, whose codes then stay as they were."""
        batch = _read_with_arrow(path, self._known) or _read_plainly(path, self._known)
        buffers = iter(batch.buffers)
        for column, known in enumerate(self._known):
            next(buffers)
            if known:
                new, room = next(buffers), 1 + STABLE_CODES - known.count(b"\n")
                if room:
                    self._known[column] = known + b"".join(islice(io.BytesIO(new), room))
        return batch

    def preview(self, path: Readable, rows: int) -> None:
        """Raise DataError if a file's first rows break the format."""
        _read_plainly(path, self._known, rows)


def count_rows(path: Readable, expected: int) -> int:
    """Count a file's rows without parsing it. Quick when the count is the `expected` one."""
    newlines = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            newlines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == NEWLINE))
    return expected if newlines == expected else sum(1 for _ in _rows(path))


def _read_plainly(path: Readable, known: Known, max_rows: int | None = None) -> ParsedBatch:
    """Parse a file, or its first `max_rows` rows, in plain Python."""
    rows = islice(_rows(path), max_rows)
    parts: list[list[np.ndarray]] = [[] for _ in known]
    codes = [{v: code for code, v in enumerate((lines or b"").split())} for lines in known]
    lasting = list(map(len, codes))
    count = 0
    while chunk := list(islice(rows, CELLS_PER_CHUNK // len(known) + 1)):
        for number, fields in chunk:
            if len(fields) != len(known):
                raise DataError(
                    f"{path.name}, line {number}: expected {len(known)} columns, found "
                    f"{len(fields)}; check the _feat.type file, separate fields with spaces "
                    "and write NaN for a missing one"
                )
        count += len(chunk)
        for column, cells in enumerate(zip(*(fields for _, fields in chunk))):
            if numbering := codes[column]:
                found = [numbering.setdefault(cell, len(numbering)) for cell in cells]
                parts[column].append(np.array(found, dtype=np.int32))
            else:
                parts[column].append(_numbers(cells, chunk, column, path))
    if not count:
        raise DataError(f"{path.name} is empty; a batch needs at least one row")
    buffers: list[Any] = []
    for part, numbering, old in zip(parts, codes, lasting):
        buffers.append(np.concatenate(part))
        if numbering:
            buffers.append(b"\n".join([*islice(numbering, old, None), b""]))
    return ParsedBatch(count, buffers)


def _rows(path: Readable) -> Iterator[tuple[int, list[bytes]]]:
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
    cells: Sequence[bytes], chunk: list[tuple[int, list[bytes]]], column: int, path: Readable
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


def _read_with_arrow(path: Readable, known: Known) -> ParsedBatch | None:
    # Arrays are made and read as raw buffers, because pyarrow's own conversions import pandas,
    # which costs 0.4 s and 60 MB.
    try:
        import pyarrow as pa
        from pyarrow import csv
    except ImportError:
        return None
    types = [pa.binary() if lines else pa.float64() for lines in known]
    with path.open("rb") as file:
        if file.readline().rstrip(b"\r\n").endswith(b" "):
            types.append(pa.null())  # the 2018 files end each line with a space
    names = [str(position) for position in range(len(types))]
    try:
        columns = csv.read_csv(
            pa.OSFile(str(path)) if isinstance(path, Path) else pa.BufferReader(path.content),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK_BYTES),
            csv.ParseOptions(delimiter=" ", quote_char=False),
            csv.ConvertOptions(column_types=dict(zip(names, types)), null_values=[""]),
        ).columns
    except pa.ArrowInvalid:
        return None
    rows = len(columns[0])
    buffers: list[Any] = []
    for lines in known:
        column = columns.pop(0)  # each column is freed as soon as it is converted
        if not rows or column.null_count:
            return None
        if not lines:
            buffers.append(_flatten(column.chunks, np.float64))
            continue
        # Values are numbered as they are met, so the known ones, put first, keep their codes.
        ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == NEWLINE)
        offsets = np.append(0, ends - np.arange(len(ends))).astype(np.int32)
        parts = [None, pa.py_buffer(offsets), pa.py_buffer(lines.replace(b"\n", b""))]
        first = pa.Array.from_buffers(pa.binary(), len(ends), parts)
        chunks = pa.chunked_array([first, *column.chunks]).dictionary_encode().chunks
        new = _as_lines(chunks[-1].dictionary, len(ends))
        if new is None:
            return None
        buffers += [_flatten([chunk.indices for chunk in chunks[1:]], np.int32), new]
    return ParsedBatch(rows, buffers)


def _flatten(chunks: Sequence[Any], dtype: type) -> np.ndarray:
    size = np.dtype(dtype).itemsize
    return np.concatenate(
        [np.frombuffer(c.buffers()[1], dtype, len(c), c.offset * size) for c in chunks if len(c)]
    )


def _as_lines(values: Any, start: int) -> bytes | None:
    """Return Arrow values from `start` on as lines; None if one shows odd spacing or encoding."""
    _, offset_buffer, text_buffer = values.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(values) + 1)[start:]
    text = np.frombuffer(text_buffer, np.uint8)[offsets[0] : offsets[-1]]
    if not np.diff(offsets).all() or text.min(initial=255) < ord(" "):
        return None
    lines = np.insert(text, offsets[1:] - offsets[0], NEWLINE).tobytes()
    try:
        lines.decode()
    except UnicodeDecodeError:
        return None
    return lines
