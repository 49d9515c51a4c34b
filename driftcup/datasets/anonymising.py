"""Replacing the names of columns, categories and classes by numbers."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftcup_ingestion.data.header import TEXT_KINDS

from .tabular.columns import Column

KEY_VERSION = 1


def anonymous(column: Column, number: int) -> tuple[Column, dict[str, str]]:
    """Number a column's categories, in an order that only someone who has them all can redo.

    Also return each new category's old name.
    """
    values, key = column.values, {}
    if column.kind in TEXT_KINDS:
        items = values.dictionary
        if column.kind == "Multi-value":
            lists = pc.split_pattern(items, ",")
            items = pc.utf8_trim_whitespace(lists.flatten())
        known = pc.unique(items).sort()
        secret = hashlib.sha256("\n".join(known.to_pylist()).encode()).digest()
        aliases = np.random.default_rng(list(secret)).permutation(len(known))
        key = dict(zip(map(str, range(len(known))), known.take(np.argsort(aliases)).to_pylist()))
        renamed = pc.cast(pa.array(aliases).take(pc.index_in(items, known)), pa.string())
        if column.kind == "Multi-value":
            renamed = pc.binary_join(pa.ListArray.from_arrays(lists.offsets, renamed), ",")
        values = pa.DictionaryArray.from_arrays(values.indices, renamed)
    return replace(column, name=f"x{number}", values=values), key


def anonymise(
    features: list[Column], classes: list[str], notes: list[str]
) -> tuple[list[Column], dict[str, Any]]:
    """Return the renamed columns, and the key from new names to old. Note what stays as it is."""
    pairs = [anonymous(column, number) for number, column in enumerate(features, 1)]
    columns = {
        new.name: {"name": old.name, **({"categories": names} if names else {})}
        for old, (new, names) in zip(features, pairs)
    }
    left = [
        f"{old.name} ({new.name})"
        for old, (new, _) in zip(features, pairs)
        if old.kind not in TEXT_KINDS
    ]
    left += ["the target's amounts"] * (not classes)
    if left:
        notes.append(
            f"--anonymise changes no number or date, so these are exactly as they were: "
            f"{', '.join(left)}; hide one with --drop, or with --kind COL=categorical"
        )
    key = {"format_version": KEY_VERSION, "columns": columns, "classes": dict(enumerate(classes))}
    return [new for new, _ in pairs], key
