"""What a dataset says about itself: its info file, and its columns' kinds and names."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from pathlib import Path

from .._util.text_files import MAX_LINE_BYTES, read_text
from ..errors import DataError
from .task_rules import BINARY, MULTICLASS, REGRESSION, TaskRules, rules_for

DATASET_FORMAT = 3
BY_ROW = "by row"  # the label_delay of a dataset whose rows each have their own
KINDS = ("Time", "Numerical", "Categorical", "Multi-value")
TEXT_KINDS = ("Categorical", "Multi-value")
INFO_SUFFIX = "_public.info"
# The labels, and what may give them or later rows away.
SECRET_SUFFIXES = (".solution", ".arrival", ".due", ".rows", ".steps")
MAX_CLASSES = 10_000
MAX_COLUMNS = 100_000
MAX_BATCHES = 20_000


@dataclass(frozen=True)
class Header:
    """A dataset's task and columns. `info` has the info file's entries as text.

    `n_classes` is None in regression, and `label_delay` where each row has its own.
    `category_order` has the categories of each column whose order has a meaning. `step` says what
    one call of ``predict`` covers, such as ``time`` or ``day``, and is empty for a whole batch.
    """

    name: str
    info: dict[str, str]
    task: str
    metric: str
    n_classes: int | None
    feature_types: list[str]
    feature_names: list[str] | None
    time_budget: float | None
    label_delay: int | None
    category_order: dict[str, list[str]]
    step: str

    @property
    def rules(self) -> TaskRules:
        """What the task says about labels and answers."""
        return rules_for(self.n_classes)

    @property
    def escaped(self) -> bool:
        """Whether text fields are percent-encoded, which lets them hold spaces."""
        return self.info.get("text_encoding") == "percent"


def read_header(info_path: Path) -> Header:
    """Read an info file and the files beside it that describe the columns."""
    name = info_path.name[: -len(INFO_SUFFIX)]
    folder = info_path.parent
    info = parse_info(_text(info_path), info_path.name)
    kinds = _read_kinds(folder / f"{name}_feat.type")
    names = _read_names(folder / f"{name}_feat.name", len(kinds))
    return make_header(name, info, kinds, names, _read_order(folder / f"{name}_order.json"))


def make_header(
    name: str,
    info: dict[str, str],
    kinds: list[str],
    names: list[str] | None,
    category_order: dict[str, list[str]],
) -> Header:
    """Check and interpret an info file's entries."""
    file = name + INFO_SUFFIX
    if (_positive(info, "format_version", file) or 1) > DATASET_FORMAT:
        raise DataError(f"{file}: written by a newer driftcup; upgrade to open it")
    task = info.get("task", BINARY)
    if task not in (BINARY, MULTICLASS, REGRESSION):
        raise DataError(f"{file}: task is {task!r}; use {BINARY}, {MULTICLASS} or {REGRESSION}")
    if info.get("is_sparse", "0") != "0" or info.get("format", "dense") != "dense":
        raise DataError(f"{file}: sparse data is not supported; write dense rows")
    n_classes = None if task == REGRESSION else 2
    if task == MULTICLASS:
        n_classes = int(_positive(info, "label_num", file) or 0)
    if n_classes is not None and not 2 <= n_classes <= MAX_CLASSES:
        raise DataError(
            f"{file}: a multiclass task needs label_num, the number of classes, "
            f"from 2 to {MAX_CLASSES}; add or correct it"
        )
    return Header(
        name=name,
        info=info,
        task=task,
        metric=info.get("metric", "auc_metric" if n_classes else "r2_metric"),
        n_classes=n_classes,
        feature_types=kinds,
        feature_names=names,
        time_budget=_positive(info, "time_budget", file),
        label_delay=_label_delay(info, file),
        category_order=category_order,
        step=_step(info, file),
    )


def _step(info: dict[str, str], file: str) -> str:
    if "step" in info and (_positive(info, "format_version", file) or 1) < 3:
        raise DataError(
            f"{file}: step needs the line format_version = 3, or an older driftcup would show "
            "whole batches; add it"
        )
    return info.get("step", "")


def _label_delay(info: dict[str, str], file: str) -> int | None:
    delay = info.get("label_delay", "0")
    if delay != BY_ROW and not delay.isdecimal():
        raise DataError(f"{file}: label_delay must be a whole number or {BY_ROW!r}, not {delay!r}")
    if delay.strip("0") and (_positive(info, "format_version", file) or 1) < 2:
        raise DataError(
            f"{file}: label_delay needs the line format_version = 2, or an older driftcup would "
            "reveal the labels early; add it"
        )
    return None if delay == BY_ROW else int(delay)


def _text(path: Path) -> str:
    if path.is_file() and path.stat().st_size > MAX_LINE_BYTES:
        raise DataError(
            f"{path.name} is over the limit of {MAX_LINE_BYTES >> 20} MB; it should only describe "
            f"the dataset, which may have {MAX_COLUMNS:,} columns"
        )
    return read_text(path, DataError)


def _lines(text: str) -> list[tuple[int, str]]:
    lines = enumerate(text.split("\n"), 1)
    return [(number, line.strip()) for number, line in lines if line.strip()]


def parse_info(text: str, file: str) -> dict[str, str]:
    """Return the entries of an info file's text. `file` is its name, for messages."""
    info = {}
    for number, line in _lines(text):
        key, equals, value = line.partition("=")
        if not equals:
            raise DataError(f"{file}, line {number}: expected key = value, found {line!r:.80}")
        info[key.strip()] = value.strip().strip("'\"")
    if not info:
        raise DataError(f"{file} is empty; give it a task, a metric and a time_budget")
    return info


def _positive(info: dict[str, str], key: str, file: str) -> float | None:
    if key not in info:
        return None
    try:
        value = float(info[key])
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise DataError(f"{file}: {key} must be a positive number, found {info[key]!r}")
    return value


def _read_kinds(path: Path) -> list[str]:
    spellings = {kind.lower(): kind for kind in KINDS}
    kinds = []
    for number, line in _lines(_text(path)):
        for word in line.split():
            if word.lower() not in spellings:
                raise DataError(
                    f"{path.name}, line {number}: unknown column kind {word!r}; "
                    f"use one of {', '.join(KINDS)}"
                )
            kinds.append(spellings[word.lower()])
    if not kinds:
        raise DataError(f"{path.name} is empty; list one kind per column")
    if len(kinds) > MAX_COLUMNS:
        raise DataError(
            f"{path.name} has {len(kinds):,} columns, over the limit of {MAX_COLUMNS:,}; keep fewer"
        )
    return kinds


def _read_names(path: Path, count: int) -> list[str] | None:
    if not path.exists():
        return None
    names = [line for _, line in _lines(_text(path))]
    if len(names) != count or len(set(names)) != count:
        raise DataError(
            f"{path.name}: expected {count} different column names, found {len(set(names))} "
            f"on {len(names)} lines; give one per line, or remove the file"
        )
    return names


def _read_order(path: Path) -> dict[str, list[str]]:
    if not path.exists():
        return {}
    try:
        stored = json.loads(path.read_bytes())
        if stored["format_version"] > 1:
            raise DataError(f"{path.name}: written by a newer driftcup; upgrade to open it")
        return {name: [*map(str, values)] for name, values in stored["columns"].items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DataError(f"{path} is damaged; remove it, or prepare the dataset again") from None
