"""Parsing ``.data`` files into columns.

pyarrow parses the regular case: single spaces, and nothing wrong. Whatever it declines goes to a
plain parser, which takes any whitespace, names the line of a fault and needs no pyarrow.
"""

from __future__ import annotations

import codecs
import hashlib
import io
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Optional

import numpy as np

from .._util.text_files import MAX_LINE_BYTES, too_long
from ..child.wire import STABLE_CODES
from ..errors import DataError
from .codes import code_type
from .header import TEXT_KINDS

MISSING_NUMBERS = {b"NA", b"N/A", b"null", b"NULL", b"None"}
CELLS_PER_CHUNK = 200_000
NEWLINE = ord("\n")


@dataclass(frozen=True)
class ParsedBatch:
    """A batch's features as flat buffers, ready to cross to the child.

    A Time or Numerical column is one float64 array. A text column is two buffers: codes, where
    -1 is missing, then the values that have no lasting code yet, as UTF-8 lines in order of
    appearance. Whoever receives the buffers empties their list, so that memory is freed at once.
    """

    rows: int
    buffers: list[Any]

    def take(self, positions: np.ndarray) -> ParsedBatch:
        """Return some of the rows."""
        buffers = [b[positions] if isinstance(b, np.ndarray) else b for b in self.buffers]
        return ParsedBatch(len(positions), buffers)


class StableValues:
    """The values of one text column that keep their codes. The first, NaN, has the code -1."""

    def __init__(self) -> None:
        self.lines = bytearray(b"NaN\n")
        self.count = 0
        self._codes: dict[bytes, int] = {}
        self._numbered = 0  # how much of the lines is in there

    def add(self, new: bytes) -> bytes:
        """Take as many of these lines as there is room for, and return those."""
        taken = b"".join(islice(io.BytesIO(new), STABLE_CODES - self.count)) if new else b""
        self.lines += taken
        self.count += taken.count(b"\n")
        return taken

    def codes(self) -> dict[bytes, int]:
        """Map each value to its code."""
        for value in bytes(self.lines[self._numbered :]).split():
            self._codes[value] = len(self._codes) - 1
        self._numbered = len(self.lines)
        return self._codes


Known = Sequence[Optional[StableValues]]


class BatchParser:
    """Parses the batches of one dataset, in order.

    In each text column, the first `STABLE_CODES` values keep their codes in every batch. Later
    ones are numbered after them, batch by batch, so that ever new ids do not fill the memory.
    """

    def __init__(self, kinds: Sequence[str]) -> None:
        self._known = [StableValues() if kind in TEXT_KINDS else None for kind in kinds]
        self._state = hashlib.sha256(repr([kind in TEXT_KINDS for kind in kinds]).encode())

    def read(self, path: Path) -> ParsedBatch:
        """Parse the next batch, or an earlier one again, whose codes then stay as they were."""
        return self.learn(self.parse(path))

    def parse(self, path: Path) -> ParsedBatch:
        """Parse a file, and remember nothing of it."""
        size = path.stat().st_size
        # pyarrow goes through every column and lasting value anew, which a small file cannot repay.
        known = sum(len(values.lines) for values in self._known if values)
        is_small = size < known / 4 + 1500 * len(self._known)
        return (not is_small and self.parse_regular(path)) or _read_plainly(path, self._known)

    def parse_regular(self, path: Path) -> ParsedBatch | None:
        """Parse a file with pyarrow, or decline."""
        try:
            from .arrow_parser import read_regular
        except ImportError:
            return None
        with path.open("rb") as file:
            buffers = read_regular(file, [known.lines if known else None for known in self._known])
        return ParsedBatch(len(buffers[0]), buffers) if buffers else None

    def learn(self, batch: ParsedBatch) -> ParsedBatch:
        """Give lasting codes to the new values of what `parse` has just made, and pass it on."""
        buffers = iter(batch.buffers)
        for column, values in enumerate(self._known):
            next(buffers)
            if values and (taken := values.add(next(buffers))):
                self._state.update(b"%d %b" % (column, taken))
        return batch

    def state(self) -> bytes:
        """Return a digest of all that `parse` depends on, besides the file."""
        return self._state.digest()

    def preview(self, path: Path, rows: int) -> None:
        """Raise DataError if a file's first rows break the format."""
        _read_plainly(path, self._known, rows)


def count_rows(path: Path, expected: int) -> int:
    """Count a file's rows without parsing it. Quick when the count is the `expected` one."""
    newlines = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            newlines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == NEWLINE))
    return expected if newlines == expected else sum(1 for _ in _rows(path))


def _read_plainly(path: Path, known: Known, max_rows: int | None = None) -> ParsedBatch:
    """Parse a file, or its first `max_rows` rows, in plain Python."""
    rows = islice(_rows(path), max_rows)
    parts: list[list[np.ndarray]] = [[] for _ in known]
    fresh: list[dict[bytes, int]] = [{} for _ in known]
    count = 0
    while chunk := list(islice(rows, CELLS_PER_CHUNK // len(known) + 1)):
        for number, fields in chunk:
            if len(fields) != len(known):
                raise DataError(
                    f"{path.name}, line {number}: expected {len(known)} columns, found "
                    f"{len(fields)}; check the _feat.type file, separate fields with spaces "
                    "and write NaN for a missing one (a short last line can mean a cut-off copy)"
                )
        count += len(chunk)
        for column, cells in enumerate(zip(*(fields for _, fields in chunk))):
            if values := known[column]:
                old = values.codes()
                new = fresh[column]
                base = values.count
                found = [old[c] if c in old else new.setdefault(c, base + len(new)) for c in cells]
                parts[column].append(np.array(found, code_type(base + len(new))))
            else:
                parts[column].append(_numbers(cells, chunk, column, path))
    if not count:
        raise DataError(f"{path.name} is empty; a batch needs at least one row")
    buffers: list[Any] = []
    for part, values, new in zip(parts, known, fresh):
        buffers.append(np.concatenate(part) if len(part) > 1 else part[0])
        part.clear()
        if values:
            buffers.append(b"\n".join([*new, b""]))
    return ParsedBatch(count, buffers)


def _rows(path: Path) -> Iterator[tuple[int, list[bytes]]]:
    """Yield the number and fields of each line that is not blank."""
    with io.TextIOWrapper(path.open("rb"), "latin-1") as file:  # which knows every line end
        for number, text in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), ""), 1):
            if len(line := text.encode("latin-1")) > MAX_LINE_BYTES:
                raise DataError(too_long(path.name, number))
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
    with suppress(ValueError):
        return np.array([*map(float, cells)])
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
