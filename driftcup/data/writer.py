"""Writing a dataset to a folder."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from driftcup_ingestion import (
    BINARY,
    BY_ROW,
    INFO_SUFFIX,
    MULTICLASS,
    TEXT_KINDS,
    Settings,
    check_delay,
    rules_for,
)

from .rows import write_rows

DEFAULT_TIME_BUDGET = 300.0
FIRST_METRICS = ("auc_metric", "acc_metric", "bac_metric")  # those of format version 1
# Each batch is its features, in one or more pieces, and its labels. Text columns are strings
# and the others numbers, or their spelling; null is a missing value.
Batches = Iterable[tuple[Iterable[pa.Table], np.ndarray]]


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
    category_order
        The categories of each column that has ordered ones, lowest first.
    step, steps
        What a step covers, and each test batch's rows step by step. Empty for whole batches.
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
    category_order: Mapping[str, list[str]] = field(default_factory=dict)
    step: str = ""
    steps: Sequence[np.ndarray] = ()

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
            missing |= write_rows(file, pieces, description.kinds)
        write_lines(folder / f"{stem}.solution", labels.tolist())
        sizes.append(len(labels))
    info = info_entries(description, sizes, missing)
    write_lines(folder / (name + INFO_SUFFIX), (f"{k} = {v!r}" for k, v in info.items()))
    write_lines(folder / f"{name}_feat.type", description.kinds)
    for end, names in (("feat.name", description.columns), ("label.name", description.classes)):
        if names:
            write_lines(folder / f"{name}_{end}", names)
    _write_side_files(folder, description)


def _write_side_files(folder: Path, description: Description) -> None:
    name = description.name
    n_train = description.train_batches
    for stem, arrivals in zip(_stems(description), description.arrivals):
        write_lines(folder / f"{stem}.arrival", arrivals.tolist())
    for number, sizes in enumerate(description.steps, 1):
        write_lines(folder / f"{name}_test{number}.steps", sizes.tolist())
    if description.target:
        write_lines(folder / f"{name}_target.name", [description.target])
    if description.category_order:
        order = {"format_version": 1, "columns": description.category_order}
        write_lines(folder / f"{name}_order.json", [json.dumps(order)])
    if description.metric_code:
        (folder / f"{name}_metric.py").write_bytes(description.metric_code)
    for number, columns in enumerate(description.score_columns, 1):
        write_lines(folder / f"{name}_test{number}.rows", [json.dumps(columns)])
    if dates := [{"first": first, "last": last} for first, last in description.dates]:
        stored = {"format_version": 1, "train": dates[:n_train], "test": dates[n_train:]}
        write_lines(folder / f"{name}_dates.json", [json.dumps(stored)])


def _stems(description: Description) -> Iterator[str]:
    yield from (f"{description.name}_train{n + 1}" for n in range(description.train_batches))
    yield from (f"{description.name}_test{n}" for n in itertools.count(1))


def info_entries(description: Description, sizes: list[int], missing: bool) -> dict[str, object]:
    n_classes = len(description.classes)
    text = [k in TEXT_KINDS for k in description.kinds]
    budget = description.time_budget
    n_train = description.train_batches
    task = rules_for(n_classes).name
    delay = BY_ROW if description.arrivals else int(description.label_delay)
    added = {
        "label_delay": delay,
        "score_columns": max(map(len, description.score_columns), default=0),
        "step": description.step,
    }
    # A dataset gets the lowest version that will do, and so stays open to earlier releases.
    version = 2 if delay or description.metric not in FIRST_METRICS else 1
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
        "format_version": 3 if description.step else version,
    }


def write_lines(path: Path, lines: Iterable[object]) -> None:
    text = "".join(str(line).replace("\r", " ").replace("\n", " ") + "\n" for line in lines)
    path.write_bytes(text.encode())
