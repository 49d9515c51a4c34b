"""Parsing a stretch of small ``.data`` files as one, which is several times quicker."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from ..child.wire import STABLE_CODES, code_type
from .parser import MemoryFile, ParsedBatch, Parser

SMALL_BYTES = 256 << 10
STRETCH_BYTES = 4 << 20


def stretches(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Cut `paths` into stretches of small files, and large files on their own."""
    stretch: list[Path] = []
    room = 0
    for path in paths:
        size = path.stat().st_size
        cost = size if size < SMALL_BYTES else STRETCH_BYTES
        if cost >= room:
            if stretch:
                yield stretch
            stretch, room = [], STRETCH_BYTES
        stretch.append(path)
        room -= cost
    if stretch:
        yield stretch


def parse_together(parser: Parser, paths: Sequence[Path]) -> list[ParsedBatch] | None:
    """Return what parsing and learning each file in turn would; None if any file is irregular."""
    texts = [path.read_bytes() for path in paths]
    if not all(text.endswith(b"\n") and not text.startswith(BOM_UTF8) for text in texts):
        return None
    rows = [text.count(b"\n") for text in texts]
    joined = b"".join(texts)
    if b"\r" in joined and joined.count(b"\r") != joined.count(b"\r\n"):
        return None
    whole = parser.parse_regular(MemoryFile("", joined))
    if not whole or whole.rows != sum(rows):  # blank lines
        return None
    ends = list(accumulate(rows))
    spans = list(map(slice, [0, *ends], ends))
    buffers, columns = iter(whole.buffers), []
    for known in parser.counts():
        values = next(buffers)
        if known is None:
            columns.append([values[span] for span in spans])
        else:
            columns += _split_text(values, next(buffers), known, spans)
    return [ParsedBatch(count, list(parts)) for count, parts in zip(rows, zip(*columns))]


def _split_text(codes: np.ndarray, lines: bytes, known: int, spans: list[slice]) -> list[list[Any]]:
    """Give each file its codes and its new values, numbering anew those that will not last."""
    values, codes = lines.splitlines(keepends=True), codes.astype(np.int32)
    highest = np.maximum.reduceat(codes, [span.start for span in spans]).tolist()
    parts, news, lasting = [], [], known
    for span, top in zip(spans, highest):
        part: Any = codes[span]
        before, lasting = lasting, max(lasting, min(top + 1, STABLE_CODES))
        new = values[before - known : lasting - known]
        passing: dict[int, int] = {}
        if top >= STABLE_CODES:
            part = [
                c if c < STABLE_CODES else passing.setdefault(c, STABLE_CODES + len(passing))
                for c in part.tolist()
            ]
            new += [values[code - known] for code in passing]
        parts.append(np.array(part, code_type(lasting + len(passing))))
        news.append(b"".join(new))
    return [parts, news]
