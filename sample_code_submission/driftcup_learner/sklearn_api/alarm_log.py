"""What is noted of an alarm: when it came, how the errors rose, and which columns moved."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..adaptive.concepts import locate_change
from ..layout import Layout
from ..rows import Rows

COMPARED_ROWS = 2000  # on each side of a change, at most
NAMED = 3  # columns
LEAST_SHIFT = 0.2  # beyond what sampling explains, in a share of the rows
COMMON = 10  # categories
KEPT = "kept the old rows"
Entry = dict[str, Any]  # of plain values, since pickles hold it


def describe(rows: Rows, errors: np.ndarray, layout: Layout) -> Entry:
    """Compare the rows before and after the `errors` rose. Those are the newest rows' errors."""
    errors = errors[-len(rows) :]
    change = locate_change(errors) if len(errors) > 1 else 0
    n_after = len(errors) - change
    before = rows[:-n_after][-COMPARED_ROWS:].X
    after = rows[-n_after:].thinned(COMPARED_ROWS).X
    return {
        "error_before": float(errors[:change][-COMPARED_ROWS:].mean()) if change else np.nan,
        "error_after": float(errors[change:].mean()),
        "moved": _moved(before, after, layout) if len(before) else [],
    }


def as_frame(rows: Sequence[int], log: dict[int, Entry], names: Sequence[Hashable]) -> pd.DataFrame:
    """Lay out the alarms at these `rows`. Those of an earlier release have no entry."""
    entries = [{"row": row, "moved": [], **log.get(row, {})} for row in rows]
    columns = ["row", "time", "error_before", "error_after", "moved", "action"]
    frame = pd.DataFrame(entries, columns=columns)
    frame["moved"] = [[names[place] for place in entry["moved"]] for entry in entries]
    if frame["time"].between(1e8, 5e9).all():  # then they are Unix times
        frame["time"] = pd.to_datetime(frame["time"], unit="s")
    return frame


def _moved(before: np.ndarray, after: np.ndarray, layout: Layout) -> list[int]:
    """Return the frame's positions of the columns that moved most. Times always move."""
    shifts = {column: _shift(before[:, column], after[:, column]) for column in layout.numbers}
    for column in layout.keys:
        old, new = (pd.Series(X[:, column]).fillna(-1) for X in (before, after))
        shares = [keys.value_counts(normalize=True).head(COMMON) for keys in (old, new)]
        common = shares[0].index.union(shares[1].index)
        gaps = [(old == key).mean() - (new == key).mean() for key in common]
        shifts[column] = max(sum(gap for gap in gaps if gap * way > 0) * way for way in (1, -1))
    least = LEAST_SHIFT + np.sqrt(1 / len(before) + 1 / len(after))
    ranked = sorted(shifts, key=shifts.__getitem__, reverse=True)[:NAMED]
    return [layout.sources[column] for column in ranked if shifts[column] > least]


def _shift(before: np.ndarray, after: np.ndarray) -> float:
    """Return the Kolmogorov-Smirnov distance. A missing value counts as the highest."""
    before, after = np.sort(before), np.sort(after)
    values = np.concatenate([before, after])
    below = [np.searchsorted(own, values, "right") / len(own) for own in (before, after)]
    return float(np.abs(below[0] - below[1]).max())
