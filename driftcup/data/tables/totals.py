"""Recognising a last row that holds the totals of those above it, as a spreadsheet's often does."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import numpy as np

from .column import Column

_WORD = re.compile(
    r"(?i)((grand |overall )?totals?|sum|average|mean|summe|gesamt\w*|ergebnis|totale|totaal"
    r"|total g[eé]n[eé]ral|合計|合计|总计|итого):?"
)


def totals_word(last_row: Sequence[str]) -> list[str]:
    """Return the cells of a row that say "Total" or the like."""
    return [cell.strip() for cell in last_row if _WORD.fullmatch(cell.strip())]


def ends_in_totals(columns: Iterable[Column], rows: np.ndarray, says_so: bool) -> bool:
    """Tell whether the last of `rows` sums up the others.

    If it `says_so`, one sum or mean is proof enough. Otherwise most columns must have their sum.
    """
    matches = []
    for column in columns:
        if column.kind != "Numerical" or len(rows) < (3 if says_so else 10):
            continue
        numbers = column.plain(rows).to_numpy(zero_copy_only=False)
        last = numbers[-1]
        above = numbers[:-1][np.isfinite(numbers[:-1])]
        if not np.isfinite(last) or not len(above):
            continue
        with np.errstate(all="ignore"):
            if says_so:  # a file may have the rounded values that the sheet showed
                matches.append(np.isclose([above.sum(), above.mean()], last, rtol=1e-3).any())
            elif np.count_nonzero(above) >= 5:
                matches.append(last > above.max() and np.isclose(above.sum(), last, rtol=1e-6))
    return bool(any(matches) if says_so else 2 * sum(matches) > len(matches))
