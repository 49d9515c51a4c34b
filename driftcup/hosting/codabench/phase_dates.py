"""A phase's dates and its submissions' states, as a server gives them."""

from __future__ import annotations

from datetime import datetime, timezone

from dateutil.parser import isoparse

from .client import Reply

ENDED = ("Finished", "Failed", "Cancelled")


def has_begun(phase: Reply) -> bool:
    """Tell whether a phase's start is past."""
    return isoparse(phase["start"]) <= datetime.now(timezone.utc)


def outside_dates(phase: Reply, moment: str | None = None) -> str:
    """Say how a moment, or the present, lies outside a phase's dates. Empty if it does not."""
    when = isoparse(moment) if moment else datetime.now(timezone.utc)
    if when < isoparse(phase["start"]):
        return f"before the phase's start, {in_utc(phase['start'])}"
    if phase.get("end") and when > isoparse(phase["end"]):
        return f"after the phase's end, {in_utc(phase['end'])}"
    return ""


def in_utc(moment: str) -> str:
    """Write a server's time for people."""
    return f"{isoparse(moment).astimezone(timezone.utc):%Y-%m-%d %H:%M} UTC"
