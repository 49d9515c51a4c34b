"""Writing datasets in the AutoML3 format, and putting files in place only once they are whole."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from driftcup_ingestion.data.dataset import (
    BINARY,
    FORMAT_VERSION,
    INFO_SUFFIX,
    MULTICLASS,
    TEXT_KINDS,
)
from driftcup_ingestion.errors import UsageError
from driftcup_ingestion.settings import Settings
from driftcup_scoring.metrics import METRICS

DEFAULT_TIME_BUDGET = 300.0
_NEEDS_ESCAPE = r'[\x00-\x20"%]'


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


def check_name(name: str) -> str:
    """Return `name` if it can start a dataset's file names."""
    if not re.fullmatch(r"\w[\w.-]{0,79}", name):
        raise UsageError(
            f"{name!r} cannot name a dataset; give --name with letters, digits, '_', '-' and '.'"
        )
    return name


def metric_named(name: str) -> str:
    """Return a metric's full name, which may be given without its ``_metric``."""
    for candidate in (name, f"{name.lower()}_metric"):
        if candidate in METRICS:
            return candidate
    raise UsageError(f"unknown metric {name!r}; use one of {', '.join(METRICS)}")


def refuse_overwrite(target: Path, force: bool) -> None:
    """Stop if `target` holds something, unless told to replace it."""
    if not force and target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} already exists; choose another --out, or pass --force")


def dataset_folder(out: Path, name: str, force: bool) -> Path:
    """Return ``out/name``, after making sure that writing a dataset there loses nothing else."""
    folder = out / check_name(name)
    refuse_overwrite(folder, force)
    for path in folder.iterdir() if folder.is_dir() else ():
        ours = rf"{re.escape(name)}_\w+\.(data|solution|info|type|name|json)|\.DS_Store"
        if not re.fullmatch(ours, path.name):
            raise UsageError(f"{folder} holds {path.name}, which is no part of a dataset; move it")
    return folder


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to build a file or folder at. It becomes `target` only if all goes well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    holder = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        yield holder / "new"
        if target.is_dir() and (holder / "new").is_dir():
            target.rename(holder / "old")
        os.replace(holder / "new", target)
    finally:
        shutil.rmtree(holder, ignore_errors=True)


def write_dataset(
    folder: Path, description: Description, batches: Iterable[tuple[Iterable[pa.Table], np.ndarray]]
) -> None:
    """Write a dataset into a new folder.

    Each batch is its features, in one or more pieces, and its class indexes. Text columns are
    strings and the others numbers; null is a missing value.
    """
    Settings(time_budget=description.time_budget)
    folder.mkdir()
    name, kinds, n_train = description.name, description.kinds, description.train_batches
    options = csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    sizes, missing = [], False
    for index, (pieces, labels) in enumerate(batches):
        role = f"train{index + 1}" if index < n_train else f"test{index - n_train + 1}"
        with (folder / f"{name}_{role}.data").open("wb") as file:
            for piece in pieces:
                missing = missing or any(column.null_count for column in piece.columns)
                fields = [_fields(column, kind) for column, kind in zip(piece.columns, kinds)]
                csv.write_csv(pa.table(fields, names=piece.column_names), file, options)
        _write_lines(folder / f"{name}_{role}.solution", labels.tolist())
        sizes.append(len(labels))
    binary, text = len(description.classes) == 2, [kind in TEXT_KINDS for kind in kinds]
    budget = description.time_budget
    info = {
        "name": name,
        "task": BINARY if binary else MULTICLASS,
        "target_type": "Binary" if binary else "Categorical",
        "feat_type": "Categorical" if all(text) else "Mixed" if any(text) else "Numerical",
        "metric": description.metric,
        "feat_num": len(kinds),
        "target_num": 1,
        "label_num": len(description.classes),
        "train_num": sum(sizes[:n_train]),
        "test_num": sum(sizes[n_train:]),
        "has_categorical": int(any(text)),
        "has_missing": int(missing),
        "is_sparse": 0,
        "time_budget": int(budget) if budget == int(budget) else budget,
        "is_chronological_order": 1,
        "text_encoding": "percent",
        "format_version": FORMAT_VERSION,
    }
    _write_lines(folder / (name + INFO_SUFFIX), (f"{k} = {v!r}" for k, v in info.items()))
    _write_lines(folder / f"{name}_feat.type", kinds)
    if description.columns:
        _write_lines(folder / f"{name}_feat.name", description.columns)
    _write_lines(folder / f"{name}_label.name", description.classes)


def _write_lines(path: Path, lines: Iterable[object]) -> None:
    text = "".join(str(line).replace("\r", " ").replace("\n", " ") + "\n" for line in lines)
    path.write_text(text, encoding="utf-8")


def _fields(column: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
    """Spell a column's values as fields, escaping whatever would split one or read as missing."""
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
