"""From a column of the times at which labels become known, to each row's arrival."""

from __future__ import annotations

import numpy as np

from driftcup_ingestion import NEVER, DataError, UsageError

from .tables.column import Column
from .tables.dates import DAY
from .targets import TargetType


def arrivals_of(
    cuts: list[np.ndarray], n_train: int, clock: Column, known: Column, after: int = 0
) -> list[np.ndarray]:
    """Return the arrivals of each batch's rows, where they come `after` so many test batches."""
    if clock.is_date != known.is_date and not known.missing().all():
        dates, numbers = (clock, known) if clock.is_date else (known, clock)
        raise DataError(
            f"{dates.name!r} holds dates but {numbers.name!r} numbers; --time and --label-time "
            "must be alike, so give each label's date, not its wait; if the numbers are dates, "
            "say with --dates how to read them"
        )
    label_times = known.numbers()
    starts = starts_of(cuts[n_train:], clock, after)
    batches = (after + max(0, place + 1 - n_train) for place in range(len(cuts)))
    return [by_time(batch, label_times[rows], starts) for batch, rows in zip(batches, cuts)]


def starts_of(tests: list[np.ndarray], clock: Column, after: int = 0) -> np.ndarray:
    """Return the time at which each test batch starts. So many earlier ones count as long past."""
    times = clock.numbers()
    return np.array([*[-np.inf] * after, *(times[rows].min() for rows in tests)])


def refuse_empty_fit(
    cuts: list[np.ndarray],
    n_train: int,
    clock: Column,
    known: Column,
    labels: np.ndarray,
    task: TargetType,
) -> None:
    """Stop if too few training labels are known in time, and say how many batches would do."""
    times = clock.numbers()
    label_times = known.numbers()

    def would_do(count: int) -> bool:
        rows = np.concatenate(cuts[:count])
        return task.can_fit(labels[rows[label_times[rows] <= times[cuts[count]].min()]])

    if not would_do(n_train):
        enough = next(filter(would_do, range(n_train + 1, len(cuts))), None)
        remedy = (
            f"--train-batches {enough} would do"
            if enough
            else "no number of training batches would do"
        )
        raise UsageError(
            f"so few labels are known, by {known.name!r}, when the first test batch starts that "
            f"fit would get {task.too_little}; {remedy}"
        )


def early_labels(rows: np.ndarray, clock: Column, known: Column) -> list[str]:
    """Point out label times before the row's own day, which are seldom meant."""
    times = clock.numbers()[rows]
    count = (known.numbers()[rows] < (times // DAY * DAY if clock.is_date else times)).sum()
    if not count:
        return []
    return [
        f"in {count:,} rows {known.name!r} is before {clock.name!r}, so those labels come as soon "
        "as they can; if such a value means not yet known, name it with --missing"
    ]


def describe_arrivals(arrivals: list[np.ndarray], n_train: int) -> str:
    """Say how many labels are there for fit, and how many come later or never."""
    training = np.concatenate(arrivals[:n_train])
    everything = np.concatenate(arrivals)
    return (
        f"Labels: {(training == 0).sum():,} of {len(training):,} training rows have one for fit; "
        f"{(everything > 0).sum():,} arrive later, and {(everything == NEVER).sum():,} never"
    )


def by_time(batch: int, label_times: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return each row's arrival, given the time at which each test batch starts.

    A label comes before the first test batch that starts at or after its time, and never before
    its own batch has been predicted. One whose time is NaN never comes.
    """
    arrivals = np.maximum(batch, np.searchsorted(starts, label_times, side="left"))
    return np.where((arrivals < len(starts)) & ~np.isnan(label_times), arrivals, NEVER)
