"""Putting a table's rows in order, and cutting them into batches and phases."""

from __future__ import annotations

from dataclasses import replace
from datetime import timezone

import numpy as np
from dateutil.parser import isoparse

from driftcup_ingestion import UsageError

from .options import TableOptions
from .periods import AS_DATES, SPELLING, calendar_clock, parse_period
from .tables.column import Column

DEFAULT_BATCHES = 10
MAX_BATCHES = 2000
SCRAP = 0.25  # of its neighbour's rows


def cut_phases(
    rows: np.ndarray, clock: Column | None, options: TableOptions, notes: list[str]
) -> list[list[np.ndarray]]:
    """Return the batches of the only phase, or those of the feedback phase and of the final one.

    Rows with the same time stay together, in the table's order.
    """
    rows = in_time_order(rows, clock)
    end = _final_start(rows, clock, options.final_from) if options.final_from else len(rows)
    first = _cut(rows[:end], clock, options.batches, options.every, notes)
    n_test = len(first) - options.train_batches
    if options.train_batches < 1 or n_test < 1:
        raise UsageError(
            f"--train-batches must be from 1 to {len(first) - 1}, to leave a test batch"
        )
    if not options.final_from:
        return [first]
    if options.every:
        return [first, cut_by_period(rows[end:], clock, options.every, 1, notes)]
    return [first, cut_equally(rows[end:], clock, n_test, is_asked=False)]


def in_time_order(rows: np.ndarray, clock: Column | None) -> np.ndarray:
    """Sort rows by their time, if they have one."""
    return rows[np.argsort(clock.numbers(rows), kind="stable")] if clock else rows


def time_changes(rows: np.ndarray, clock: Column) -> np.ndarray:
    """Tell which of these rows, in time order, are the first with their time."""
    return np.append(True, np.diff(clock.numbers(rows)) > 0)


def as_text(seconds: float) -> str:
    """Write a moment as an ISO date and time, in UTC."""
    return str(np.datetime64(int(np.clip(seconds // 1, -1e15, 1e15)), "s")).replace("T", " ")


def spell_time(time: float, clock: Column) -> str:
    """Write one of a time column's values for a message."""
    return as_text(time) if clock.is_date else f"{time:.15g}"


def _cut(
    rows: np.ndarray,
    clock: Column | None,
    batches: int | None,
    every: str | None,
    notes: list[str],
) -> list[np.ndarray]:
    if every and batches is not None:
        raise UsageError("--every replaces --batches; give one of them")
    if every:
        return cut_by_period(rows, clock, every, 2, notes)
    count = DEFAULT_BATCHES if batches is None else batches
    if not 2 <= count <= min(len(rows), MAX_BATCHES):
        raise UsageError(
            f"cannot cut {len(rows):,} rows into {count} batches; "
            f"give --batches from 2 to {min(len(rows), MAX_BATCHES)}"
        )
    cuts = cut_equally(rows, clock, count, is_asked=batches is not None)
    if clock and len(cuts) < 2:
        raise UsageError(
            f"all rows have the same {clock.name!r}, so it cannot order them; choose another "
            "column for --time, or leave that out"
        )
    return cuts


def cut_equally(
    rows: np.ndarray, clock: Column | None, count: int, is_asked: bool
) -> list[np.ndarray]:
    """Cut `count` batches, as equal as whole times allow. With fewer times, cut one for each."""
    places = np.flatnonzero(time_changes(rows, clock)) if clock else np.arange(len(rows))
    if clock and is_asked and 1 < len(places) < count:
        raise UsageError(
            f"{clock.name!r} has only {len(places)} different times, and rows with the same time "
            f"stay in one batch; give --batches from 2 to {len(places)}"
        )
    chosen = [0]
    for left in range(min(count, len(places)), 1, -1):
        start = places[chosen[-1]]
        ideal = start + np.ceil((len(rows) - start) / left)
        after = min(int(np.searchsorted(places, ideal)), len(places) - 1)
        nearest = after - (ideal - places[after - 1] < places[after] - ideal)
        chosen.append(min(max(nearest, chosen[-1] + 1), len(places) - left + 1))
    return np.split(rows, places[chosen[1:]])


def cut_by_period(
    rows: np.ndarray,
    clock: Column | None,
    every: str,
    least: int,
    notes: list[str],
    origin: int | None = None,
) -> list[np.ndarray]:
    """Cut a batch for each period, and at `least` so many. `origin` is as in `Period`."""
    period = parse_period(every)
    if not period:
        raise UsageError(f"--every takes {SPELLING}")
    period = replace(period, origin=origin)
    starts = np.flatnonzero(period.begins(rows, calendar_clock(clock, "--every")))[1:]
    if not least <= len(starts) + 1 <= MAX_BATCHES:
        raise UsageError(
            f"--every {every} gives {len(starts) + 1} batches; choose a period that gives "
            f"2 to {MAX_BATCHES}"
        )
    for end, inner, name in ((0, 1, "first"), (-1, -2, "last")):
        sizes = np.diff([0, *starts, len(rows)])
        if len(sizes) > least and sizes[end] < SCRAP * sizes[inner]:
            notes.append(f"the {name} period has only {sizes[end]:,} rows, and joins its neighbour")
            starts = np.delete(starts, end)
    return np.split(rows, starts)


def _final_start(rows: np.ndarray, clock: Column | None, text: str) -> int:
    """Return the position of the final phase's first row. A date without a zone is a local one."""
    if not clock:
        raise UsageError("--final-from needs --time, the column that says when each row is from")
    moment, is_local = _moment(text, clock)
    times = clock.numbers(rows) + (clock.utc_offsets(rows) if is_local else 0)
    is_late = (times >= moment) & time_changes(rows, clock)
    if is_late[0] or not is_late.any():
        ends = [spell_time(time, clock) for time in (times[0], times[-1])]
        raise UsageError(
            f"--final-from {text} leaves one phase no rows; "
            f"{clock.name!r} runs from {ends[0]} to {ends[1]}"
        )
    return int(is_late.argmax())


def _moment(text: str, clock: Column) -> tuple[float, bool]:
    """Return a moment as a number, and whether it is a date that names no zone."""
    try:
        if not clock.is_date:
            return float(text), False
        moment = isoparse(text)
    except ValueError:
        remedy = (
            "a date such as 2025-07-01"
            if clock.is_date
            else f"a number, as in {clock.name!r}; {AS_DATES}"
        )
        raise UsageError(f"--final-from {text!r} must be {remedy}") from None
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp(), not moment.tzinfo
