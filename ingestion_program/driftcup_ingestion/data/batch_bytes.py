"""A parsed batch as bytes: a line of JSON, then the buffers, each padded to 8 bytes."""

from __future__ import annotations

import json
import mmap
from typing import Any

import numpy as np

from .parser import ParsedBatch

BATCH_FORMAT = 1  # raise it whenever the same text would be parsed to other buffers


def encode_batch(batch: ParsedBatch) -> list[Any]:
    """Return the pieces to write, without copying the buffers."""
    layout = [(b.dtype.str if isinstance(b, np.ndarray) else "", len(b)) for b in batch.buffers]
    head = json.dumps({"format_version": BATCH_FORMAT, "rows": batch.rows, "layout": layout})
    parts: list[Any] = []
    for part in (head.encode() + b"\n", *batch.buffers):
        parts += [part, bytes(-memoryview(part).nbytes % 8)]
    return parts


def decode_batch(content: mmap.mmap) -> ParsedBatch:
    """Read a batch from the position in a mapped file. Its arrays are views of that."""
    head = json.loads(content.readline())
    end = content.tell()
    buffers: list[Any] = []
    for kind, count in head["layout"]:
        start = end + -end % 8
        values = np.frombuffer(content, kind or "u1", count, start)
        buffers.append(values if kind else values.tobytes())
        end = start + values.nbytes
    return ParsedBatch(head["rows"], buffers)
