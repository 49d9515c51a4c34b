"""Noticing columns that can point to a person."""

from __future__ import annotations

import re

import pandas as pd

LEAST_VALUES = 20
_NAMED = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|ssn|iban)($|[\W_]))|[a-z](Id|ID)$")
_ADDRESS = r"[\w.+-]@[\w-]+\.[\w.-]*[^\W\d]{2}"


def personal(name: str, kind: str, values: pd.Series) -> str:
    """Warn of a column, given some or all of its rows, that is an id or holds e-mail addresses."""
    values = values.dropna()
    distinct = values.drop_duplicates()
    if kind == "Time" or not len(values):
        return ""
    if kind != "Numerical" and distinct.astype(object).str.contains(_ADDRESS).any():
        return f"column {name!r} holds e-mail addresses; leave it out with --drop"
    share, is_named = len(distinct) / len(values), bool(_NAMED.search(name))
    is_id = share > (0.2 if is_named else 0.95) and len(distinct) >= LEAST_VALUES
    if is_id and kind == "Numerical":
        low, high = distinct.min(), distinct.max()
        counts_up = share == 1 and high - low < 1.5 * len(values)
        is_long = share == 1 and low >= 1e7 and high < 10 * low
        is_id = bool((distinct % 1 == 0).all() and (is_named or counts_up or is_long))
    return is_id * (
        f"column {name!r} looks like an id, which can point to a person or give the order away; "
        "unless a model needs it, leave it out with --drop"
    )
