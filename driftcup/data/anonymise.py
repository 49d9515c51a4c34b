"""Replacing the names of columns, categories and classes by numbers."""

from __future__ import annotations

import hashlib
import json
import math
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftcup_ingestion import TEXT_KINDS, UsageError
from driftcup_scoring import Scorer, is_own

from .metric_choice import ChosenMetric
from .roles import ReadTable
from .tables.column import Column
from .targets import TARGET_TYPES, Target

KEY_VERSION = 2


def secret_for(key: Path | None = None) -> str:
    """Return the secret in an earlier key file, so that the same table gets the same aliases.

    Without one, return a new secret.
    """
    with suppress(OSError, ValueError, KeyError, TypeError):
        if key and len(secret := str(json.loads(key.read_bytes())["secret"])) == 64:
            return secret
    return secrets.token_hex(32)


def anonymise(
    table: ReadTable, chosen: ChosenMetric, secret: str
) -> tuple[ReadTable, dict[str, Any]]:
    """Return the table with aliases, and the key to its old names. Note what stays as it is."""
    features = []
    columns = {}
    for number, old in enumerate(table.features, 1):
        new, categories = _aliased(old, secret)
        features.append(
            replace(new, name=f"x{number}", categories=None, is_ordered=False, original=None)
        )
        columns[f"x{number}"] = {"name": old.name, **categories}
    for_the_metric = {}
    score_columns = {}
    for name, old in table.for_the_metric.items():  # the metric's code needs their names
        for_the_metric[name], score_columns[name] = _aliased(old, secret)
    target = table.target
    # Class 1 of two has a meaning, and an organiser's metric may give one to every index.
    if len(target.classes) > 2 and not is_own(chosen.name):
        order = _secret_order(target.classes, "", secret)
        labels = np.append(np.argsort(order), -1)[target.labels]
        target = Target([target.classes[index] for index in order], labels, target.absent)
    left = [
        f"{old.name} ({new.name})"
        for old, new in zip(table.features, features)
        if old.kind not in TEXT_KINDS
    ]
    if not target.classes:
        left.append("the target's values")
    if left:
        table.notes.append(
            f"--anonymise changes no number or date, so these are exactly as they were: "
            f"{', '.join(left)}; hide one with --drop, or with --kind COL=categorical"
        )
    key = {
        "format_version": KEY_VERSION,
        "secret": secret,
        "columns": columns,
        "score_columns": score_columns,
        "classes": dict(enumerate(target.classes)),
    }
    target = replace(target, classes=[str(index) for index in range(len(target.classes))])
    return replace(table, features=features, for_the_metric=for_the_metric, target=target), key


def anonymise_later(table: ReadTable, key: dict[str, Any]) -> ReadTable:
    """Give later rows the aliases of a `key`, and add their new categories to that."""
    features = []
    for old, (alias, entry) in zip(table.features, key["columns"].items()):
        new, categories = _aliased(old, key["secret"], entry)
        entry.update(categories)
        features.append(replace(new, name=alias))
    for_the_metric = {}
    for name, old in table.for_the_metric.items():
        entry = key["score_columns"][name]
        for_the_metric[name], categories = _aliased(old, key["secret"], entry)
        entry.update(categories)
    return replace(table, features=features, for_the_metric=for_the_metric)


def write_key(key: Mapping[str, Any], path: Path) -> None:
    """Write a key into a new file that only its owner can read."""
    path.touch(0o600)
    path.write_text(json.dumps(key, indent=1, ensure_ascii=False) + "\n", "utf-8")


def refuse_changed_scores(plain: Scorer, aliased: Scorer, n_classes: int) -> None:
    """Stop if an organiser's metric gives other scores once its columns' text is replaced."""
    for number, labels in enumerate(plain.labels, 1):
        answer = TARGET_TYPES[plain.metric.task].plausible_predictions(labels, n_classes)
        before, after = (one.score(number, answer, others=False) for one in (plain, aliased))
        is_same = math.isclose(before.score or 0, after.score or 0, rel_tol=1e-6, abs_tol=1e-12)
        if not is_same or before.valid != after.valid:
            raise UsageError(
                f"{plain.metric_name} gives another score on test batch {number} once --anonymise "
                "has replaced the text of its columns; give it a column of numbers instead, such "
                "as each row's weight"
            )


def _aliased(
    column: Column, secret: str, earlier: Mapping[str, Any] | None = None
) -> tuple[Column, dict[str, Any]]:
    """Number a text column's categories, after any in an `earlier` entry of the key.

    Also return the key's entry for them all.
    """
    if column.kind not in TEXT_KINDS:
        return column, {}
    items = column.values.dictionary
    if column.kind == "Multi-value":
        lists = pc.split_pattern(items, ",")
        items = pc.utf8_trim_whitespace(lists.flatten())
    old = pa.array(earlier["categories"].values() if earlier else [], items.type)
    new = pc.unique(items.filter(pc.invert(pc.is_in(items, old))))
    known = pa.concat_arrays([old, new.take(_secret_order(new.to_pylist(), column.name, secret))])
    renamed = pc.index_in(items, known).cast(pa.string())
    if column.kind == "Multi-value":
        renamed = pc.binary_join(pa.ListArray.from_arrays(lists.offsets, renamed), ",")
    values = pa.DictionaryArray.from_arrays(column.values.indices, renamed)
    return replace(column, values=values), {"categories": dict(enumerate(known.to_pylist()))}


def _secret_order(texts: Sequence[str], column: str, secret: str) -> np.ndarray:
    """Return the positions of `texts`, in an order that cannot be worked out without `secret`."""
    key = hashlib.sha256(f"{secret}\0{column}".encode()).digest()
    marks = b"".join(hashlib.blake2b(t.encode(), digest_size=8, key=key).digest() for t in texts)
    return np.argsort(np.frombuffer(marks, ">u8"), kind="stable")
