"""Writing a dataset, to a folder or to memory. Unlike reading, this needs pyarrow."""

from __future__ import annotations

import io
import itertools
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from driftcup_ingestion.data.arrival import NEVER, Arrival, by_delay, check_delay
from driftcup_ingestion.data.dataset import Dataset
from driftcup_ingestion.data.header import (
    BY_ROW,
    FORMAT_VERSION,
    INFO_SUFFIX,
    TEXT_KINDS,
    make_header,
)
from driftcup_ingestion.data.parser import BatchParser, MemoryFile
from driftcup_ingestion.data.source import BatchSource
from driftcup_ingestion.data.task_rules import BINARY, MULTICLASS, rules_for
from driftcup_ingestion.settings import Settings

if TYPE_CHECKING:
    import pyarrow as pa

DEFAULT_TIME_BUDGET = 300.0
FIRST_METRICS = ("auc_metric", "acc_metric", "bac_metric")  # those of format version 1
_ESCAPED = bytes(range(0x21)) + b'"%'
_ESCAPES = {code: f"%{code:02X}" for code in _ESCAPED}
# Each batch is its features, in one or more pieces, and its labels. Text columns are strings
# and the others numbers, or their spelling; null is a missing value.
Batches = Iterable[tuple[Iterable["pa.Table"], np.ndarray]]


@dataclass(frozen=True)
class Description:
    """All that a dataset holds besides its features and labels.

    Attributes
    ----------
    classes
        Empty in regression.
    arrivals
        Each batch's, row by row, in place of a `label_delay`.
    metric_code, score_columns
        The organiser's own metric, and its columns for each test batch.
    dates
        Each batch's first and last moment, if they are to be shown.
    target
        The name of the labels' column, if it is to be shown.
    """

    name: str
    columns: Sequence[str]
    kinds: Sequence[str]
    classes: Sequence[str]
    metric: str
    time_budget: float = DEFAULT_TIME_BUDGET
    train_batches: int = 1
    label_delay: int = 0
    arrivals: Sequence[np.ndarray] = ()
    metric_code: bytes = b""
    score_columns: Sequence[Mapping[str, list[Any]]] = ()
    dates: Sequence[tuple[str, str]] = ()
    target: str = ""

    def __post_init__(self) -> None:
        Settings(time_budget=self.time_budget)
        check_delay(self.label_delay)


def write_dataset(folder: Path, description: Description, batches: Batches) -> None:
    """Write a dataset into a new folder."""
    folder.mkdir()
    name = description.name
    sizes = []
    missing = False
    for stem, (pieces, labels) in zip(_stems(description), batches):
        with (folder / f"{stem}.data").open("wb") as file:
            missing |= _write_rows(file, pieces, description.kinds)
        _write_lines(folder / f"{stem}.solution", labels.tolist())
        sizes.append(len(labels))
    info = _info(description, sizes, missing)
    _write_lines(folder / (name + INFO_SUFFIX), (f"{k} = {v!r}" for k, v in info.items()))
    _write_lines(folder / f"{name}_feat.type", description.kinds)
    for end, names in (("feat.name", description.columns), ("label.name", description.classes)):
        if names:
            _write_lines(folder / f"{name}_{end}", names)
    _write_side_files(folder, description)


def hold_in_memory(description: Description, batches: Batches) -> BatchSource:
    """Return the batches as they would be read back from disk, by way of the same text."""
    files = []
    labels = []
    missing = False
    for stem, (pieces, y) in zip(_stems(description), batches):
        text = io.BytesIO()
        missing |= _write_rows(text, pieces, description.kinds)
        files.append(MemoryFile(f"{stem}.data", text.getvalue()))
        labels.append(y)
    info = {k: str(v) for k, v in _info(description, [*map(len, labels)], missing).items()}
    kinds = list(description.kinds)
    n_train = description.train_batches
    header = make_header(description.name, info, kinds, list(description.columns) or None)
    numbers = [0] * n_train + list(range(1, len(files) - n_train + 1))
    delayed = [by_delay(k, description.label_delay, numbers[-1]) for k in numbers]
    arrivals: Sequence[Arrival] = description.arrivals if description.arrivals else delayed
    read = BatchParser(kinds).read
    return BatchSource(
        header, n_train, labels, arrivals, map(read, files), lambda i: read(files[i])
    )


def write_revealed(dataset: Dataset, folder: Path) -> None:
    """Write what ingestion must keep hidden: the labels that it will reveal, and when.

    A label that never arrives is left out. Files that `folder` has already stay as they are.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for batch in dataset.batches:
        target = folder / batch.label_path.name
        never = batch.arrival == NEVER
        if batch.arrival_path:
            shutil.copyfile(batch.arrival_path, folder / batch.arrival_path.name)
        if batch.labels is None or np.all(never) or target.exists():
            continue
        if batch.arrival_path:
            _write_lines(target, np.where(never, "NaN", batch.labels.astype(object)).tolist())
        else:
            shutil.copyfile(batch.label_path, target)


def _write_side_files(folder: Path, description: Description) -> None:
    name = description.name
    n_train = description.train_batches
    for stem, arrivals in zip(_stems(description), description.arrivals):
        _write_lines(folder / f"{stem}.arrival", arrivals.tolist())
    if description.target:
        _write_lines(folder / f"{name}_target.name", [description.target])
    if description.metric_code:
        (folder / f"{name}_metric.py").write_bytes(description.metric_code)
    for number, columns in enumerate(description.score_columns, 1):
        _write_lines(folder / f"{name}_test{number}.rows", [json.dumps(columns)])
    if dates := [{"first": first, "last": last} for first, last in description.dates]:
        stored = {"format_version": 1, "train": dates[:n_train], "test": dates[n_train:]}
        _write_lines(folder / f"{name}_dates.json", [json.dumps(stored)])


def _stems(description: Description) -> Iterator[str]:
    yield from (f"{description.name}_train{n + 1}" for n in range(description.train_batches))
    yield from (f"{description.name}_test{n}" for n in itertools.count(1))


def _write_rows(file: BinaryIO, pieces: Iterable[pa.Table], kinds: Sequence[str]) -> bool:
    """Write a batch's features, and return whether any value is missing."""
    import pyarrow as pa
    from pyarrow import csv

    options = csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    missing = False
    writing = None
    with ThreadPoolExecutor(1) as pool:  # one piece is written while the next is spelt
        for piece in pieces:
            missing = missing or any(column.null_count for column in piece.columns)
            fields = [spell(column, kind) for column, kind in zip(piece.columns, kinds)]
            if writing:
                writing.result()
            table = pa.table(fields, names=piece.column_names)
            writing = pool.submit(csv.write_csv, table, file, options)
        if writing:
            writing.result()
    return missing


def _info(description: Description, sizes: list[int], missing: bool) -> dict[str, object]:
    n_classes = len(description.classes)
    text = [k in TEXT_KINDS for k in description.kinds]
    budget = description.time_budget
    n_train = description.train_batches
    task = rules_for(n_classes).name
    delay = BY_ROW if description.arrivals else int(description.label_delay)
    added = {
        "label_delay": delay,
        "score_columns": max(map(len, description.score_columns), default=0),
    }
    # A dataset that needs nothing new stays open to the first release.
    version = FORMAT_VERSION if delay or description.metric not in FIRST_METRICS else 1
    return {
        "name": description.name,
        "task": task,
        "target_type": {BINARY: "Binary", MULTICLASS: "Categorical"}.get(task, "Numerical"),
        "feat_type": "Categorical" if all(text) else "Mixed" if any(text) else "Numerical",
        "metric": description.metric,
        "feat_num": len(text),
        "target_num": 1,
        "label_num": n_classes,
        "train_num": sum(sizes[:n_train]),
        "test_num": sum(sizes[n_train:]),
        "has_categorical": int(any(text)),
        "has_missing": int(missing),
        "is_sparse": 0,
        "time_budget": int(budget) if budget == int(budget) else float(budget),
        "is_chronological_order": 1,
        "text_encoding": "percent",
        **{key: value for key, value in added.items() if value},
        "format_version": version,
    }


def _write_lines(path: Path, lines: Iterable[object]) -> None:
    text = "".join(str(line).replace("\r", " ").replace("\n", " ") + "\n" for line in lines)
    path.write_bytes(text.encode())


def spell(column: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
    """Spell a column's values as fields, escaping whatever would split one or read as missing."""
    import pyarrow as pa
    import pyarrow.compute as pc

    text = pc.cast(column, pa.string())
    if kind in TEXT_KINDS and any(map(_may_need_escapes, text.chunks)):
        encoded = text.combine_chunks().dictionary_encode()
        escaped = pa.array(map(_escape, encoded.dictionary.to_pylist()), pa.string())
        text = escaped.take(encoded.indices)
    return pc.fill_null(text, "NaN") if text.null_count else text


def _may_need_escapes(text: pa.Array) -> bool:
    """Look through all values end to end, which is many times quicker than one by one."""
    content = text.buffers()[2].to_pybytes() if len(text) > text.null_count else b""
    return b"NaN" in content or len(content.translate(None, _ESCAPED)) < len(content)


def _escape(value: str) -> str:
    return "%4EaN" if value == "NaN" else value.translate(_ESCAPES)
