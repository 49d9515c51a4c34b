"""Finding batches that are an earlier one again, whole or for the most part."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from driftcup_ingestion import STABLE_CODES, Coded

from ..data.arrays import BatchArrays, hashes

SKETCH_ROWS = 200
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Repeats:
    """Is shown each batch in turn, and lists what it has `found`."""

    def __init__(self, kinds: Sequence[str]) -> None:
        self.found: list[str] = []
        # A copied batch may have been given new times.
        self._places = [i for i, kind in enumerate(kinds) if kind != "Time"] or range(len(kinds))
        self._known = dict.fromkeys(self._places, hashes(np.array([""])))  # first, for missing
        self._whole: dict[bytes, str] = {}
        # A batch's sketch is its lowest hashes, which are a fair sample of its rows.
        self._owners: dict[int, str] = {}
        self._sizes: dict[str, int] = {}
        self._highest = np.uint64(0)

    def add(self, name: str, arrays: BatchArrays) -> None:
        """Compare a batch with all before it."""
        rows = np.sort(self._row_hashes(arrays))
        distinct = rows[np.append(True, rows[1:] != rows[:-1])]
        twin = self._whole.setdefault(hashlib.sha256(rows.tobytes()).digest(), name)
        if twin != name and len(rows) >= 10:
            self.found.append(f"{name} has the same rows as {twin}")
        elif len(distinct) > max(20, 0.9 * len(rows)):  # among few possible rows, some will recur
            met = Counter(map(self._owners.get, distinct[distinct <= self._highest].tolist()))
            for earlier, count in met.most_common():
                if earlier and (share := count / self._sizes[earlier]) > 0.4:
                    self.found.append(f"{name} repeats about {share:.0%} of the rows of {earlier}")
                    break
            sketch = distinct[:SKETCH_ROWS]
            for row in sketch.tolist():
                self._owners.setdefault(row, name)
            self._sizes[name] = len(sketch)
            self._highest = max(self._highest, sketch[-1])

    def _row_hashes(self, arrays: BatchArrays) -> np.ndarray:
        total = np.zeros(len(arrays.y), np.uint64)
        for place in self._places:
            column = arrays.columns[place]
            total = total * _MIX + (
                self._text_hashes(place, column)
                if isinstance(column, Coded)
                else pd.util.hash_array(column)
            )
        return total

    def _text_hashes(self, place: int, column: Coded) -> np.ndarray:
        """Hash each row's value. Those that keep their codes are hashed only once."""
        known = self._known[place]
        lasting = column.values[:STABLE_CODES]
        if len(known) <= len(lasting):
            known = self._known[place] = np.append(known, hashes(lasting[len(known) - 1 :]))
        hashed = known.take(column.codes + 1, mode="clip")
        if len(column.values) > STABLE_CODES:
            passing = column.codes >= STABLE_CODES
            codes = column.codes
            hashed[passing] = hashes(column.values[STABLE_CODES:])[codes[passing] - STABLE_CODES]
        return hashed
