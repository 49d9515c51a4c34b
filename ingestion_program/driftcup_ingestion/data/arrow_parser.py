"""Parsing the regular case with pyarrow: single spaces, and nothing wrong.

Arrays are made and read as raw buffers, because pyarrow's own conversions import pandas, which
costs 0.4 s and 60 MB.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, BinaryIO, Optional

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

from ..child import memory
from .codes import code_type

BLOCK_BYTES = 400_000  # small enough for the processor's cache
PIECE_BYTES = 4 << 20  # pyarrow takes four times the text's size, so it gets a piece at a time
BYTES_PER_COLUMN = 20_000  # a wide file needs larger pieces
LARGE_BYTES = 64 << 20
NEWLINE = ord("\n")
Piece = tuple[Optional[np.ndarray], Any]  # no codes: the values are the rows themselves


def read_regular(file: BinaryIO, lasting: Sequence[bytearray | None]) -> list[Any] | None:
    """Return a ``ParsedBatch``'s buffers, given each text column's lasting values; or decline."""
    types = [pa.binary() if lines else pa.float64() for lines in lasting]
    if file.readline(BLOCK_BYTES).rstrip(b"\r\n").endswith(b" "):
        types.append(pa.null())  # the 2018 files end each line with a space
    # Coding a piece at once saves memory, but its distinct values must be looked up a second time.
    most_distinct = 0.7 if file.seek(0, os.SEEK_END) > LARGE_BYTES else 0.05
    file.seek(0)
    names = [str(position) for position in range(len(types))]
    options = (
        csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK_BYTES),
        csv.ParseOptions(delimiter=" ", quote_char=False),
        csv.ConvertOptions(column_types=dict(zip(names, types)), null_values=[""]),
    )
    pieces: list[list[Any]] = [[] for _ in lasting]
    while text := file.read(max(PIECE_BYTES, BYTES_PER_COLUMN * len(types))):
        text += file.readline(BLOCK_BYTES)
        if not text.endswith(b"\n") and file.read(1):
            return None
        try:
            table = csv.read_csv(pa.BufferReader(text), *options)
        except pa.ArrowInvalid:
            return None
        for found, column, lines in zip(pieces, table.columns, lasting):
            if column.null_count or not len(column):
                return None
            if not lines:
                found.append(_flatten(column.chunks, np.float64))
            elif not found or len(found[-1][1]) <= most_distinct * len(column):
                found.append(_coded(column))
            else:
                found.append((None, pa.concat_arrays(column.chunks, pa.system_memory_pool())))
        del table, column
    if not pieces[0]:
        return None
    pa.default_memory_pool().release_unused()
    buffers: list[Any] = []
    freed = 0
    memory.is_tight = True
    for found, lines in zip(pieces, lasting):
        parts: list[Any] = _join_text(found, bytes(lines)) if lines else [np.concatenate(found)]
        if parts[-1] is None:
            return None
        freed += sum(values.nbytes for _, values in found) if lines else parts[0].nbytes
        found.clear()
        buffers += parts
        if not (freed := memory.give_back(freed)):
            pa.default_memory_pool().release_unused()
    pa.default_memory_pool().release_unused()
    return buffers


def _coded(column: Any) -> Piece:
    """Return a piece of a text column as codes of its own and their values."""
    chunks = column.dictionary_encode().chunks
    codes = _flatten([chunk.indices for chunk in chunks], np.int32)
    values = chunks[-1].dictionary
    return codes.astype(code_type(len(values))), pa.concat_arrays([values], pa.system_memory_pool())


def _join_text(pieces: list[Piece], lines: bytes) -> list[Any]:
    # Values are numbered as they are met, so the lasting ones, put first, keep their codes.
    ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == NEWLINE)
    offsets = np.append(0, ends - np.arange(len(ends))).astype(np.int32)
    first = _texts(offsets.tobytes(), lines.replace(b"\n", b""))
    met = pa.chunked_array([first, *(values for _, values in pieces)]).dictionary_encode().chunks
    dtype = code_type(len(met[-1].dictionary) - 1)
    codes = []
    for chunk, (own, _) in zip(met[1:], pieces):
        found = (_flatten([chunk.indices], np.int32) - 1).astype(dtype)
        codes.append(found if own is None else found.take(own))
    return [np.concatenate(codes), _as_lines(met[-1].dictionary, len(ends))]


def _texts(offsets: bytes, text: bytes) -> Any:
    parts = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.binary(), len(offsets) // 4 - 1, parts)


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
    if not len(text):
        return b""
    span = pa.py_buffer(np.array([start, len(values)], np.int32))
    listed = pa.Array.from_buffers(pa.list_(pa.binary()), 1, [None, span], children=[values])
    newline = _texts(np.arange(2, dtype=np.int32).tobytes(), b"\n")
    lines: bytes = compute.binary_join(listed, newline)[0].as_py() + b"\n"
    try:
        lines.decode()
    except UnicodeDecodeError:
        return None
    return lines
