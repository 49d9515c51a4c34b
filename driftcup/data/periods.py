"""Periods of the calendar, such as ``day`` or ``2weeks``, and where they begin in a table."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from driftcup_ingestion import DataError, UsageError

from .tables.column import Column

UNITS = {
    **{"minute": "min", "hour": "h", "day": "D", "week": "W"},
    **{"month": "M", "quarter": "Q", "year": "Y"},
}
AS_DATES = "if its numbers stand for dates, pass --dates unix, excel or a pattern such as %Y%m%d"
SPELLING = f"one of {', '.join(UNITS)}, with or without a count as in 2weeks"


@dataclass(frozen=True)
class Period:
    """So many of one of the `UNITS`. Several are counted from `origin`, or else the first row's."""

    unit: str
    count: int = 1
    origin: int | None = None

    def units(self, rows: np.ndarray, clock: Column) -> np.ndarray:
        """Number the unit that each of these rows, in time order, lies in by the local clock."""
        try:
            moments = pd.to_datetime((clock.numbers(rows) + clock.utc_offsets(rows)) // 1, unit="s")
            return np.asarray(moments.to_period(UNITS[self.unit]).asi8)
        except (ValueError, OverflowError):
            raise DataError(f"{clock.name!r} holds a date out of range; correct it") from None

    def begins(self, rows: np.ndarray, clock: Column) -> np.ndarray:
        """Tell which of these rows, in time order, are the first of a period."""
        units = self.units(rows, clock)
        origin = units[0] if self.origin is None else self.origin
        changes = np.diff((units - origin) // self.count) != 0
        if (self.unit, self.count) == ("hour", 1):  # which comes twice when summer time ends
            changes |= np.diff(clock.utc_offsets(rows)) != 0
        return np.append(True, changes & (np.diff(clock.numbers(rows)) > 0))


def parse_period(text: str) -> Period | None:
    """Return the period that `text` names, if it names one."""
    found = re.fullmatch(rf"([1-9]\d{{0,5}})? ?({'|'.join(UNITS)})s?", text.strip().lower())
    return Period(found[2], int(found[1] or 1)) if found else None


def spell_period(given: object, option: str) -> str:
    """Return an argument as text, and a length of time as the period of that length."""
    if not isinstance(given, (timedelta, np.timedelta64)):
        return str(given)
    length = pd.Timedelta(given)
    for unit in ("day", "hour", "minute"):
        count, rest = divmod(length, pd.Timedelta(1, UNITS[unit]))
        if count > 0 and not rest:
            return f"{count}{unit}s"
    raise UsageError(f"{option} must be a whole number of minutes, hours or days, not {length}")


def calendar_clock(clock: Column | None, option: str) -> Column:
    """Return the time column, if it has the dates that periods need."""
    if not clock:
        raise UsageError(f"{option} needs --time, the column of dates to cut by")
    if not clock.is_date:
        raise UsageError(f"{option} needs a --time column of dates; {AS_DATES}")
    return clock
