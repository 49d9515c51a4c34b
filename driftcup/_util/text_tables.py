"""Tables for a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from driftcup_ingestion import printable


def aligned(rows: Iterable[Sequence[str]]) -> list[str]:
    """Return a line for each row, with its cells under those above."""
    cells = [[printable(cell, 80) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
