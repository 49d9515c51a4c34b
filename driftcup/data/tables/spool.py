"""Keeping a text table's cells in a scratch file, so that they need never all be in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

import pyarrow as pa

from driftcup_ingestion import DataError, Echo, Ticker

from .raw_table import MAX_COLUMNS

READS = 100  # each read goes through all columns' headers, so a wide table is read in groups


def text_schema(width: int, label: str, remedy: str = "") -> pa.Schema:
    """Return the schema of so many columns of text, if a table may have them."""
    if width > MAX_COLUMNS:
        raise DataError(
            f"{label} has {width:,} columns, over the limit of {MAX_COLUMNS:,}; keep fewer"
        )
    if width < 2:
        raise DataError(
            f"{label}: expected 2 columns or more, found {width}{remedy and '; '}{remedy}"
        )
    return pa.schema([(str(index), pa.string()) for index in range(width)])


def spool(
    pieces: Iterable[pa.RecordBatch], schema: pa.Schema, scratch: Path, echo: Echo
) -> tuple[Callable[[int], pa.ChunkedArray], int]:
    """Store the rows. Return the function that reads a column back, and their number."""
    path = str(scratch / "rows.arrow")
    count = 0
    size = 1 + len(schema) // READS
    tick = Ticker(echo)
    with pa.ipc.new_file(path, schema) as writer:
        for piece in pieces:
            writer.write_batch(piece)
            count += piece.num_rows
            tick(f"read {count:,} rows")

    @lru_cache(1 if size > 1 else 0)
    def group(start: int) -> pa.Table:
        options = pa.ipc.IpcReadOptions(
            included_fields=list(range(len(schema))[start : start + size])
        )
        with pa.OSFile(path) as file:
            reader = pa.ipc.open_file(file, options=options)
            # Copied, since each piece is read into a buffer with room for all its columns.
            parts = map(reader.get_batch, range(reader.num_record_batches))
            copies = [[pa.concat_arrays([cells]) for cells in part.columns] for part in parts]
            batches = [pa.record_batch(copy, schema=reader.schema) for copy in copies]
            return pa.Table.from_batches(batches, reader.schema)

    return lambda index: group(index - index % size)[index % size], count
