"""Writing a dataset, to a folder or to memory. Unlike reading, this needs pyarrow."""

from __future__ import annotations

import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import quote

import numpy as np

from ..settings import Settings
from .header import BINARY, FORMAT_VERSION, INFO_SUFFIX, MULTICLASS, TEXT_KINDS, make_header
from .parser import MemoryFile, Parser
from .reader import BatchSource

if TYPE_CHECKING:
    import pyarrow as pa

DEFAULT_TIME_BUDGET = 300.0
_NEEDS_ESCAPE = r'[\x00-\x20"%]'
# Each batch is its features, in one or more pieces, and its class indexes. Text columns are strings
# and the others numbers; null is a missing value.
Batches = Iterable[tuple[Iterable["pa.Table"], np.ndarray]]


@dataclass(frozen=True)
class Description:
    """All that a dataset holds besides its rows."""

    name: str
    columns: Sequence[str]
    kinds: Sequence[str]
    classes: Sequence[str]
    metric: str
    time_budget: float = DEFAULT_TIME_BUDGET
    train_batches: int = 1

    def __post_init__(self) -> None:
        Settings(time_budget=self.time_budget)


def write_dataset(folder: Path, description: Description, batches: Batches) -> None:
    """Write a dataset into a new folder."""
    folder.mkdir()
    name, sizes, missing = description.name, [], False
    for stem, (pieces, labels) in zip(_stems(description), batches):
        with (folder / f"{stem}.data").open("wb") as file:
            missing |= _write_rows(file, pieces, description.kinds)
        _write_lines(folder / f"{stem}.solution", labels.tolist())
        sizes.append(len(labels))
    info = _info(description, sizes, missing)
    _write_lines(folder / (name + INFO_SUFFIX), (f"{k} = {v!r}" for k, v in info.items()))
    _write_lines(folder / f"{name}_feat.type", description.kinds)
    if description.columns:
        _write_lines(folder / f"{name}_feat.name", description.columns)
    _write_lines(folder / f"{name}_label.name", description.classes)


def hold_in_memory(description: Description, batches: Batches) -> BatchSource:
    """Return the batches as they would be read back from disk, by way of the same text."""
    files, labels, missing = [], [], False
    for stem, (pieces, y) in zip(_stems(description), batches):
        text = io.BytesIO()
        missing |= _write_rows(text, pieces, description.kinds)
        files.append(MemoryFile(f"{stem}.data", text.getvalue()))
        labels.append(y.astype(np.int16))
    info = {k: str(v) for k, v in _info(description, [*map(len, labels)], missing).items()}
    kinds, n_train = list(description.kinds), description.train_batches
    header = make_header(description.name, info, kinds, list(description.columns) or None)
    return BatchSource(header, labels[:n_train], labels[n_train:], map(Parser(kinds).read, files))


def _stems(description: Description) -> Iterator[str]:
    yield from (f"{description.name}_train{n + 1}" for n in range(description.train_batches))
    yield from (f"{description.name}_test{n}" for n in itertools.count(1))


def _write_rows(file: BinaryIO, pieces: Iterable[pa.Table], kinds: Sequence[str]) -> bool:
    """Write a batch's features, and return whether any value is missing."""
    import pyarrow as pa
    from pyarrow import csv

    options = csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    missing = False
    for piece in pieces:
        missing = missing or any(column.null_count for column in piece.columns)
        fields = [_fields(column, kind) for column, kind in zip(piece.columns, kinds)]
        csv.write_csv(pa.table(fields, names=piece.column_names), file, options)
    return missing


def _info(description: Description, sizes: list[int], missing: bool) -> dict[str, object]:
    binary, text = len(description.classes) == 2, [k in TEXT_KINDS for k in description.kinds]
    budget, n_train = description.time_budget, description.train_batches
    return {
        "name": description.name,
        "task": BINARY if binary else MULTICLASS,
        "target_type": "Binary" if binary else "Categorical",
        "feat_type": "Categorical" if all(text) else "Mixed" if any(text) else "Numerical",
        "metric": description.metric,
        "feat_num": len(text),
        "target_num": 1,
        "label_num": len(description.classes),
        "train_num": sum(sizes[:n_train]),
        "test_num": sum(sizes[n_train:]),
        "has_categorical": int(any(text)),
        "has_missing": int(missing),
        "is_sparse": 0,
        "time_budget": int(budget) if budget == int(budget) else float(budget),
        "is_chronological_order": 1,
        "text_encoding": "percent",
        "format_version": FORMAT_VERSION,
    }


def _write_lines(path: Path, lines: Iterable[object]) -> None:
    text = "".join(str(line).replace("\r", " ").replace("\n", " ") + "\n" for line in lines)
    path.write_bytes(text.encode())


def _fields(column: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
    """Spell a column's values as fields, escaping whatever would split one or read as missing."""
    import pyarrow as pa
    import pyarrow.compute as pc

    text = pc.cast(column, pa.string())
    if kind in TEXT_KINDS:
        encoded = text.combine_chunks().dictionary_encode()
        values = encoded.dictionary
        if pc.any(pc.match_substring_regex(values, f"{_NEEDS_ESCAPE}|^NaN$")).as_py():
            escaped = pa.array([_escape(value) for value in values.to_pylist()], pa.string())
            text = escaped.take(encoded.indices)
    return pc.fill_null(text, "NaN")


def _escape(value: str) -> str:
    return "%4EaN" if value == "NaN" else re.sub(_NEEDS_ESCAPE, lambda m: quote(m[0]), value)
