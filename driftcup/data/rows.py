"""Writing a batch's features as the lines of a ``.data`` file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from driftcup_ingestion import TEXT_KINDS

_ESCAPED = bytes(range(0x21)) + b'"%'
_ESCAPES = {code: f"%{code:02X}" for code in _ESCAPED}


def write_rows(file: BinaryIO, pieces: Iterable[pa.Table], kinds: Sequence[str]) -> bool:
    """Write a batch's features, and return whether any value is missing."""

    options = csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    missing = False
    writing = None
    with ThreadPoolExecutor(1) as pool:  # one piece is written while the next is spelt
        for piece in pieces:
            missing = missing or any(column.null_count for column in piece.columns)
            fields = [spell(column, kind) for column, kind in zip(piece.columns, kinds)]
            if writing:
                writing.result()
            table = pa.table(fields, names=piece.column_names)
            writing = pool.submit(csv.write_csv, table, file, options)
        if writing:
            writing.result()
    return missing


def spell(column: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
    """Spell a column's values as fields, escaping whatever would split one or read as missing."""

    text = pc.cast(column, pa.string())
    if kind in TEXT_KINDS and any(map(_may_need_escapes, text.chunks)):
        encoded = text.combine_chunks().dictionary_encode()
        escaped = pa.array(map(_escape, encoded.dictionary.to_pylist()), pa.string())
        text = escaped.take(encoded.indices)
    return pc.fill_null(text, "NaN") if text.null_count else text


def _may_need_escapes(text: pa.Array) -> bool:
    """Look through all values end to end, which is many times quicker than one by one."""
    content = text.buffers()[2].to_pybytes() if len(text) > text.null_count else b""
    return b"NaN" in content or len(content.translate(None, _ESCAPED)) < len(content)


def _escape(value: str) -> str:
    return "%4EaN" if value == "NaN" else value.translate(_ESCAPES)
