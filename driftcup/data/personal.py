"""Noticing columns that can point to a person."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

LEAST_VALUES = 20
MOST_NAMED = 20
_NAMED = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|ssn|iban)($|[\W_]))|[a-z](Id|ID)$")
_ADDRESS = re.compile(r"[\w.+-]@[\w-]+\.[\w.-]*[^\W\d]{2}")


class Personal:
    """Collects the columns that are ids or hold e-mail addresses."""

    def __init__(self) -> None:
        self._addresses: dict[str, None] = {}
        self._ids: dict[str, None] = {}

    def add(self, name: str, kind: str, values: np.ndarray) -> None:
        """Look at some or all rows of a column, as floats or as Python strings."""
        if kind == "Time":
            return
        values = values[pd.notna(values)]
        distinct = pd.unique(values)
        if kind != "Numerical" and any(map(_ADDRESS.search, distinct)):
            self._addresses[name] = None
        elif len(distinct) >= LEAST_VALUES and _is_id(name, kind, distinct, len(values)):
            self._ids[name] = None

    def warnings(self) -> Iterator[str]:
        """Name the first ids, count the others, and name every column with addresses."""
        ids = [name for name in self._ids if name not in self._addresses]
        for name in ids[:MOST_NAMED]:
            yield (
                f"column {name!r} looks like an id, which can point to a person or give the order "
                "away; unless a model needs it, leave it out with --drop"
            )
        if others := ids[MOST_NAMED:]:
            yield f"more columns that look like ids: {len(others):,}, from {others[0]!r} on"
        for name in self._addresses:
            yield f"column {name!r} holds e-mail addresses; leave it out with --drop"


def _is_id(name: str, kind: str, distinct: np.ndarray, rows: int) -> bool:
    share = len(distinct) / rows
    is_named = bool(_NAMED.search(name))
    if share <= (0.2 if is_named else 0.95):
        return False
    if kind != "Numerical":
        return True
    if not (np.isfinite(distinct) & (distinct == np.floor(distinct))).all():
        return False
    low = float(distinct.min())
    high = float(distinct.max())
    counts_up = high - low < 1.5 * rows
    is_long = low >= 1e7 and high < 10 * low
    return is_named or (share == 1 and (counts_up or is_long))
