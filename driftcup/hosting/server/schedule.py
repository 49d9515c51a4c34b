"""When a competition takes entries, and how many."""

from __future__ import annotations

import time
from dataclasses import dataclass
from datetime import datetime, timezone

from .state import State

DAY = 86_400
MAX_UPLOAD_MB = 256
MAX_FAILED_MB = 1024  # of a team's failed entries in a day, which cost no quota but take room


def moment(seconds: float) -> str:
    """Write a time for people."""
    return f"{datetime.fromtimestamp(seconds, timezone.utc):%Y-%m-%d %H:%M} UTC"


@dataclass(frozen=True)
class Quota:
    """What a team has left, `today` and `in_all`, and when the day's share `returns`."""

    today: int
    in_all: int
    returns: float

    def __str__(self) -> str:
        if not self.in_all:
            return "You have used all your entries."
        return (
            f"Entries left: {self.today} today, and {self.in_all} in all. "
            f"The day's quota returns at {moment(self.returns)}."
        )


@dataclass(frozen=True)
class Schedule:
    """A competition's dates, in seconds since 1970, and its quotas.

    Attributes
    ----------
    deadline
        When the feedback phase ends, if it does.
    end
        When the final phase stops taking later rows, if it does.
    """

    start: float
    deadline: float | None
    end: float | None
    has_final: bool
    per_day: int
    in_all: int

    def is_over(self, state: State) -> bool:
        """Tell whether the feedback phase is. Once the final has begun, no new date undoes that."""
        is_late = self.deadline is not None and time.time() >= self.deadline
        return is_late or bool(state.value("SELECT 1 FROM editions WHERE phase = 'final'"))

    def phase(self, state: State) -> str:
        """Return ``feedback`` or ``final``."""
        return "final" if self.has_final and self.is_over(state) else "feedback"

    def why_closed(self, state: State) -> str:
        """Say why no entry is taken now, or return nothing."""
        if self.is_over(state):
            return "The deadline has passed, so no more entries are taken."
        return f"Entries are taken from {moment(self.start)}." if time.time() < self.start else ""

    def quota(self, state: State, account: int) -> Quota:
        """Return what a team has left. An entry counts from its upload, unless it then fails."""
        midnight = time.time() // DAY * DAY
        ((total, today),) = state.rows(
            "SELECT count(*), total(uploaded >= ?) FROM entries "
            "WHERE account = ? AND status != 'failed'",
            midnight,
            account,
        )
        in_all = max(0, self.in_all - total)
        return Quota(min(in_all, max(0, self.per_day - int(today))), in_all, midnight + DAY)
