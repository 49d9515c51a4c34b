"""Handing a test batch over in steps, so that a model cannot read ahead in it.

A dataset with steps has ``NAME_testK.steps`` for each test batch: the rows of each step, one number
to a line.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..child.wire import STABLE_CODES
from ..errors import DataError
from .codes import code_type
from .labels import read_numeric_labels
from .parser import ParsedBatch


@dataclass(frozen=True)
class Step:
    """The rows of one call of ``predict``, from position `start` of a test batch on."""

    batch: int
    features: ParsedBatch
    start: int = 0
    is_last: bool = True


def step_allowance(columns: int) -> float:
    """Return the most seconds of a step that count as the harness's, and are not charged."""
    return 0.002 + 0.0002 * columns


def read_steps(path: Path) -> np.ndarray:
    """Read a batch's ``.steps`` file."""
    if not path.is_file():
        raise DataError(f"{path.name} is missing from {path.parent}; prepare the dataset again")
    sizes = read_numeric_labels(path)
    wrong = (sizes < 1) | (sizes % 1 != 0) | (sizes > 2**53)
    if wrong.any():
        raise DataError(
            f"{path.name}, row {wrong.argmax() + 1}: expected a number of rows, found "
            f"{sizes[wrong.argmax()]:g}; correct it, or prepare the dataset again"
        )
    return sizes.astype(np.int64)


def split_into_steps(batch: int, features: ParsedBatch, sizes: np.ndarray) -> Iterator[Step]:
    """Yield a batch's steps. Each holds what it would if the rows after it did not exist."""
    columns: list[Any] = []
    for buffer in features.buffers:
        columns.append(
            buffer if isinstance(buffer, np.ndarray) else _TextColumn(columns.pop(), buffer)
        )
    start = 0
    for size in sizes.tolist():
        rows = slice(start, start + size)
        buffers: list[Any] = []
        for column in columns:
            is_text = isinstance(column, _TextColumn)
            buffers += column.buffers(rows) if is_text else [column[rows].copy()]
        yield Step(batch, ParsedBatch(size, buffers), start, rows.stop == features.rows)
        start = rows.stop


class _TextColumn:
    """Gives each step the values that are new in it, and no others."""

    def __init__(self, codes: np.ndarray, lines: bytes) -> None:
        self._codes = codes
        self._lines = bytes(lines).split(b"\n")[:-1]
        # The values that are new in the batch have its highest codes.
        self._first_new = int(codes.max()) + 1 - len(self._lines)
        self._lasting = self._first_new  # how many the model's side has

    def buffers(self, rows: slice) -> list[Any]:
        codes = self._codes[rows].astype(np.int64)
        is_new = codes >= self._lasting
        new = np.unique(codes[is_new])
        codes[is_new] = self._lasting + np.searchsorted(new, codes[is_new])
        lines = [self._lines[index] for index in (new - self._first_new).tolist()]
        self._lasting = min(STABLE_CODES, self._lasting + len(new))
        return [codes.astype(code_type(int(codes.max()) + 1)), b"\n".join([*lines, b""])]
