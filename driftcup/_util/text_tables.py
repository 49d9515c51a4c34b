"""Tables as text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from driftcup_ingestion import printable
from driftcup_scoring import format_score


def aligned(rows: Iterable[Sequence[str]]) -> list[str]:
    """Return a line for each row, with its cells under those above."""
    cells = [[printable(cell, 80) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def gap_text(gap: float, interval: tuple[float, float] | None) -> str:
    """Write a gap to the best with its interval. One that is certain, as a penalty is, has none."""
    if gap and interval == (gap, gap):
        return format_score(gap)
    ends = " to ".join(map(format_score, interval)) if interval else "too few batches"
    return f"{format_score(gap)} ({ends})"
