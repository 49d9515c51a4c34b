"""Writing CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Return rows as a CSV in which users' text stays text."""
    text = io.StringIO()
    csv.writer(text).writerows([map(_no_formula, row) for row in rows])
    return text.getvalue()


def _no_formula(cell: object) -> object:
    """Put a quote before text that a spreadsheet would take for a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell
