"""Replacing the names in a column by numbers."""

from __future__ import annotations

import hashlib
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftcup_ingestion.data.header import TEXT_KINDS

from .tabular.columns import Column


def anonymous(column: Column, number: int) -> Column:
    """Number a column's categories, in an order that only someone who has them all can redo."""
    values = column.values
    if column.kind in TEXT_KINDS:
        items = values.dictionary
        if column.kind == "Multi-value":
            lists = pc.split_pattern(items, ",")
            items = pc.utf8_trim_whitespace(lists.flatten())
        known = pc.unique(items).sort()
        secret = hashlib.sha256("\n".join(known.to_pylist()).encode()).digest()
        aliases = np.random.default_rng(list(secret)).permutation(len(known))
        renamed = pc.cast(pa.array(aliases).take(pc.index_in(items, known)), pa.string())
        if column.kind == "Multi-value":
            renamed = pc.binary_join(pa.ListArray.from_arrays(lists.offsets, renamed), ",")
        values = pa.DictionaryArray.from_arrays(values.indices, renamed)
    return replace(column, name=f"x{number}", values=values)
