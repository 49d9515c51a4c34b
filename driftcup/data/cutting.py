"""Putting a table's rows in order, and cutting them into batches and phases."""

from __future__ import annotations

import re
from datetime import timezone

import numpy as np
import pandas as pd
from dateutil.parser import isoparse

from driftcup_ingestion import DataError, UsageError

from .options import TableOptions
from .tables.column import Column

PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
MAX_BATCHES = 2000
AS_DATES = "if its numbers stand for dates, pass --dates unix, excel or a pattern such as %Y%m%d"


def cut_batches(
    rows: np.ndarray, clock: Column | None, batches: int | None, every: str | None, n_train: int
) -> list[np.ndarray]:
    """Order `rows` by the clock, keeping the file's order among equals, and cut them up."""
    cuts = _cut(rows, clock, batches, every, least=2)
    if not 1 <= n_train < len(cuts):
        raise UsageError(
            f"--train-batches must be from 1 to {len(cuts) - 1}, to leave a test batch"
        )
    return cuts


def cut_phases(
    rows: np.ndarray, clock: Column | None, options: TableOptions
) -> list[list[np.ndarray]]:
    """Return the batches of the only phase, or those of the feedback phase and of the final one.

    The final phase trains on all of the feedback phase's rows, as one batch.
    """
    batches = options.batches
    every = options.every
    n_train = options.train_batches
    if not options.final_from:
        return [cut_batches(rows, clock, batches, every, n_train)]
    if not clock:
        raise UsageError("--final-from needs --time, the column that says when each row is from")
    times = clock.numbers()[rows]
    early = times < _moment(options.final_from, clock)
    if early.all() or not early.any():
        ends = [as_text(t) if clock.is_date else f"{t:g}" for t in (times.min(), times.max())]
        raise UsageError(
            f"--final-from {options.final_from} leaves one phase no rows; "
            f"{clock.name!r} runs from {ends[0]} to {ends[1]}"
        )
    feedback = cut_batches(rows[early], clock, batches, every, n_train)
    as_many = None if every else len(feedback) - n_train
    return [
        feedback,
        [np.concatenate(feedback), *_cut(rows[~early], clock, as_many, every, least=1)],
    ]


def as_text(seconds: float) -> str:
    """Write a moment as an ISO date and time, in UTC."""
    return str(np.datetime64(int(np.clip(seconds // 1, -1e15, 1e15)), "s")).replace("T", " ")


def _cut(
    rows: np.ndarray, clock: Column | None, batches: int | None, every: str | None, least: int
) -> list[np.ndarray]:
    if clock:
        rows = rows[np.argsort(clock.numbers()[rows], kind="stable")]
    if not every:
        count = 10 if batches is None else batches
        if not least <= count <= min(len(rows), MAX_BATCHES):
            raise UsageError(
                f"cannot cut {len(rows):,} rows into {count} batches; "
                f"give --batches from 2 to {min(len(rows), MAX_BATCHES)}"
            )
        return np.array_split(rows, count)
    period = re.fullmatch(rf"([1-9]\d{{0,5}})? ?({'|'.join(PERIODS)})s?", every.strip().lower())
    if not period or batches is not None:
        raise UsageError(
            f"--every takes one of {', '.join(PERIODS)}, with or without a count as in 2weeks, "
            "and replaces --batches"
        )
    if not clock:
        raise UsageError("--every needs --time, the column of dates to cut by")
    if not clock.is_date:
        raise UsageError(f"--every needs a --time column of dates; {AS_DATES}")
    try:
        moments = pd.to_datetime(clock.numbers()[rows], unit="s")
        periods = moments.to_period(PERIODS[period[2]]).asi8
    except (ValueError, OverflowError):
        raise DataError(f"{clock.name!r} holds a date out of range; are they seconds?") from None
    groups = (periods - periods[:1]) // int(period[1] or 1)
    cuts = np.split(rows, np.flatnonzero(np.diff(groups)) + 1)
    if not least <= len(cuts) <= MAX_BATCHES:
        raise UsageError(
            f"--every {every} gives {len(cuts)} batches; choose a period that gives "
            f"2 to {MAX_BATCHES}"
        )
    return cuts


def _moment(text: str, clock: Column) -> float:
    try:
        if not clock.is_date:
            return float(text)
        moment = isoparse(text)
    except ValueError:
        remedy = (
            "a date such as 2025-07-01"
            if clock.is_date
            else f"a number, as in {clock.name!r}; {AS_DATES}"
        )
        raise UsageError(f"--final-from {text!r} must be {remedy}") from None
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
