"""Turning a table's target into class indexes, and its rows into batches."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from driftcup_ingestion.errors import DataError, UsageError

from .tabular.columns import Column
from .tabular.numbers_and_dates import NOT_AVAILABLE

PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
MAX_BATCHES = 2000
MAX_CLASSES = 1000
_WHOLE = re.compile(r"([+-]?(?:0|[1-9]\d*))(?:[.,]0{1,2})?")


def read_classes(
    target: Column, declared: Sequence[str], positive: str | None, notes: list[str]
) -> tuple[list[str], np.ndarray]:
    """Return the class names, and each row's class index or -1 where it has no label."""
    spelt = target.values.dictionary.to_pylist()
    absent = {text for text in spelt if re.match(NOT_AVAILABLE, text)}
    numbers = {text: _WHOLE.fullmatch(text) for text in spelt if text not in absent}
    if numbers and all(numbers.values()):  # so 1 and 1.0 are one class, and NA is none
        names = {text: str(int(match[1])) for text, match in numbers.items() if match}
        classes = sorted(set(names.values()), key=int)
    else:
        names = {text: text for text in spelt}
        classes = sorted(spelt, key=lambda text: (text.casefold(), text))
        if absent:
            notes.append(f"{min(absent)!r} counts as a class; if it means no label, pass --missing")
    if set(classes) <= set(declared):
        classes = [name for name in dict.fromkeys(declared) if name in classes]
    _check_classes(target, classes, notes)
    if positive is not None:
        classes.sort(key=_positive_class(classes, positive).__eq__)
    index = {name: number for number, name in enumerate(classes)}
    lookup = np.array([index[names[text]] if text in names else -1 for text in spelt] + [-1])
    return classes, lookup[target.values.indices.fill_null(-1).to_numpy()]


def cut_batches(
    rows: np.ndarray, clock: Column | None, batches: int | None, every: str | None, n_train: int
) -> list[np.ndarray]:
    """Order `rows` by the clock, keeping the file's order among equals, and cut them up."""
    if clock:
        times = clock.values.to_numpy(zero_copy_only=False)
        rows = rows[np.argsort(times[rows], kind="stable")]
    if not every:
        count = 10 if batches is None else batches
        if not 2 <= count <= min(len(rows), MAX_BATCHES):
            raise UsageError(
                f"cannot cut {len(rows):,} rows into {count} batches; "
                f"give --batches from 2 to {min(len(rows), MAX_BATCHES)}"
            )
        cuts = np.array_split(rows, count)
    elif every not in PERIODS or batches is not None:
        raise UsageError(f"--every takes one of {', '.join(PERIODS)}, and replaces --batches")
    elif not clock:
        raise UsageError("--every needs --time, the column of dates to cut by")
    elif not clock.is_date:
        raise UsageError(
            "--every needs a --time column of dates; if it holds numbers, say how to read them "
            "with --dates unix or a pattern such as --dates %Y%m%d"
        )
    else:
        try:
            periods = pd.to_datetime(times[rows], unit="s").to_period(PERIODS[every]).asi8
        except (ValueError, OverflowError):
            raise DataError(
                f"{clock.name!r} holds a date out of range; are they seconds?"
            ) from None
        cuts = np.split(rows, np.flatnonzero(np.diff(periods)) + 1)
        if not 2 <= len(cuts) <= MAX_BATCHES:
            raise UsageError(
                f"--every {every} gives {len(cuts)} batches; choose a period that gives "
                f"2 to {MAX_BATCHES}"
            )
    if not 1 <= n_train < len(cuts):
        raise UsageError(
            f"--train-batches must be from 1 to {len(cuts) - 1}, to leave a test batch"
        )
    return cuts


def _check_classes(target: Column, classes: list[str], notes: list[str]) -> None:
    fractions = len(classes) > 20 and any(re.fullmatch(r"-?\d*[.,]\d+", c) for c in classes)
    if len(classes) > MAX_CLASSES or fractions:
        raise DataError(
            f"the target {target.name!r} has {len(classes):,} different values; only "
            f"classification is supported, with up to {MAX_CLASSES} classes, so bin them first"
        )
    if len(classes) < 2:
        raise DataError(f"the target {target.name!r} needs two classes or more; found {classes}")
    if len({name.casefold() for name in classes}) < len(classes):
        notes.append("some classes differ only in letter case, and are kept apart")


def _positive_class(classes: list[str], positive: str) -> str:
    found = [name for name in classes if name == positive] or [
        name for name in classes if name.casefold() == positive.strip().casefold()
    ]
    if len(classes) != 2 or len(found) != 1:
        raise UsageError(
            f"--positive {positive!r} must be one of two classes; found {classes[:20]}"
        )
    return found[0]
