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
    NEVER,
    TEXT_KINDS,
    Settings,
    check_delay,
    rules_for,
)

from .rows import write_rows

DEFAULT_TIME_BUDGET = 300.0
DUE = ".due"  # ends the name of a batch's label times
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
    arrivals, label_times
        Each batch's, row by row, in place of a `label_delay`; and the times that they rest on.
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
    label_times: Sequence[np.ndarray] = ()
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
    sizes, missing = write_batches(folder, description, batches)
    info = info_entries(description, sizes, missing)
    write_lines(folder / (name + INFO_SUFFIX), (f"{k} = {v!r}" for k, v in info.items()))
    write_lines(folder / f"{name}_feat.type", description.kinds)
    for end, names in (("feat.name", description.columns), ("label.name", description.classes)):
        if names:
            write_lines(folder / f"{name}_{end}", names)
    _write_side_files(folder, description)


def write_batches(
    folder: Path, description: Description, batches: Batches, after: int = 0
) -> tuple[list[int], bool]:
    """Write each batch's own files, numbering the test batches on from `after`.

    Return their sizes, and whether any value is missing.
    """
    name = description.name
    train = [folder / f"{name}_train{n + 1}" for n in range(description.train_batches)]

    def tests() -> Iterator[Path]:
        return (folder / f"{name}_test{n}" for n in itertools.count(after + 1))

    sizes = []
    missing = False
    for stem, (pieces, labels) in zip(itertools.chain(train, tests()), batches):
        with Path(f"{stem}.data").open("wb") as file:
            missing |= write_rows(file, pieces, description.kinds)
        write_lines(Path(f"{stem}.solution"), labels.tolist())
        sizes.append(len(labels))
    timing = itertools.zip_longest(description.arrivals, description.label_times)
    for stem, (arrivals, times) in zip(itertools.chain(train, tests()), timing):
        write_arrivals(Path(f"{stem}.arrival"), arrivals, times)
    for stem, steps in zip(tests(), description.steps):
        write_lines(Path(f"{stem}.steps"), steps.tolist())
    for stem, columns in zip(tests(), description.score_columns):
        write_lines(Path(f"{stem}.rows"), [json.dumps(columns)])
    return sizes, missing


def write_arrivals(path: Path, arrivals: np.ndarray, label_times: np.ndarray | None) -> None:
    """Write a batch's arrivals, and its label times if labels are due after the last batch."""
    write_lines(path, arrivals.tolist())
    if label_times is not None and np.isfinite(label_times[arrivals == NEVER]).any():
        write_lines(path.with_suffix(DUE), label_times.tolist())


def write_dates(folder: Path, name: str, dates: Sequence[tuple[str, str]], n_train: int) -> None:
    """Write each batch's first and last moment."""
    ends = [{"first": first, "last": last} for first, last in dates]
    stored = {"format_version": 1, "train": ends[:n_train], "test": ends[n_train:]}
    write_lines(folder / f"{name}_dates.json", [json.dumps(stored)])


def _write_side_files(folder: Path, description: Description) -> None:
    name = description.name
    if description.target:
        write_lines(folder / f"{name}_target.name", [description.target])
    if description.category_order:
        order = {"format_version": 1, "columns": description.category_order}
        write_lines(folder / f"{name}_order.json", [json.dumps(order)])
    if description.metric_code:
        (folder / f"{name}_metric.py").write_bytes(description.metric_code)
    if description.dates:
        write_dates(folder, name, description.dates, description.train_batches)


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
