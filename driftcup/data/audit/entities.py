"""Finding the columns that may say whose row it is: a station, a customer, a shop and an item."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .sample import AuditSample

MOST_KEYS = 10
MOST_COMBINED = 6  # columns, of which keys of two or three are tried
KEY_ROWS = 20_000  # that a key is judged on
UNIQUE = 0.95
_NAMED_AS_ID = re.compile(r"(?i:(^|[\W_])(id|key|code|no|nr|nbr|number))$|[a-z]I[dD]$")


@dataclass(frozen=True)
class Entities:
    """Each row's entity, from 0 up, by these `columns`. With none, all rows are one series."""

    columns: tuple[int, ...]
    codes: np.ndarray


def find_entities(sample: AuditSample) -> list[Entities]:
    """List the likeliest keys. A panel's key has at most one row at each time."""
    time = np.arange(len(sample.y)) if sample.time is None else sample.time
    moments = pd.factorize(time[:KEY_ROWS])[0]
    found = _recurring(sample)

    def is_unique(columns: tuple[int, ...]) -> bool:
        codes = _combined([moments, *(found[place][:KEY_ROWS] for place in columns)])
        return bool(codes.max() + 1 >= UNIQUE * len(codes))

    def rank(place: int) -> tuple[bool, bool, bool, int]:
        is_id = bool(_NAMED_AS_ID.search(sample.names[place]))
        return is_id, sample.kinds[place] == "Categorical", is_unique((place,)), found[place].max()

    ranked = sorted(found, key=rank, reverse=True)
    keys: list[tuple[int, ...]] = [(), *((place,) for place in ranked[:MOST_KEYS])]
    partial = [place for place in ranked if not is_unique((place,))][:MOST_COMBINED]
    for size in (2, 3):
        several = [key for key in itertools.combinations(sorted(partial), size) if is_unique(key)]
        several.sort(key=lambda key: _combined([found[place][:KEY_ROWS] for place in key]).max())
        keys += several[:2]
        if several:
            break
    everyone = np.zeros(len(time), int)
    return [Entities(key, _combined([found[p] for p in key] or [everyone])) for key in keys]


def _recurring(sample: AuditSample) -> dict[int, np.ndarray]:
    """Return the codes of each column of text or whole numbers in which values come again."""
    found = {}
    for place, (values, kind) in enumerate(zip(sample.columns, sample.kinds)):
        head = values[:1000]
        is_whole = kind == "Numerical" and (head == head.round())[~np.isnan(head)].all()
        if kind == "Categorical" or is_whole:
            codes = pd.factorize(values, use_na_sentinel=False)[0]
            if 0 < codes.max() < UNIQUE * len(codes):
                found[place] = codes
    return found


def _combined(parts: list[np.ndarray]) -> np.ndarray:
    codes = parts[0]
    for part in parts[1:]:
        codes = pd.factorize(codes * (part.max() + 1) + part)[0]
    return codes
