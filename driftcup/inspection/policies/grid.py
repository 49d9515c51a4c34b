"""The policies that a study tries: when to retrain, and on how much history."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from driftcup_ingestion import UsageError

SCHEDULE = "schedule"
ALARM = "alarm"
NEVER = "never"
MOST_WINDOWS = 4  # besides all history; each costs a fit for every batch


@dataclass(frozen=True)
class Policy:
    """When to fit a model anew, and on what.

    Attributes
    ----------
    every
        After so many batches. None if there is no schedule.
    window
        On the last so many batches that have labels. None for all history.
    trigger
        ``"schedule"``, ``"alarm"`` or ``"never"``.
    """

    every: int | None
    window: int | None
    trigger: str

    def is_due(self, batch: int) -> bool:
        """Tell whether the schedule has a fit before this test batch."""
        return batch == 1 or bool(self.every and (batch - 1) % self.every == 0)


def policy_grid(
    batches: int, intervals: Iterable[int] | None, windows: Iterable[int | str] | None
) -> list[Policy]:
    """Cross the intervals, and an alarm, with the windows. The shortest window comes first."""
    doubling = [2**power for power in range((batches // 2).bit_length())]
    every = _counts("intervals", doubling if intervals is None else intervals)
    if windows is None:
        windows = [*doubling[:: -(-len(doubling) // MOST_WINDOWS)], "all"]
    lengths = _counts("windows", windows, "all")
    if (longest := every[-1]) and longest >= batches:
        raise UsageError(
            f"--intervals {longest}: with {batches} test batches, that would never retrain; give "
            "shorter ones, or cut more batches"
        )
    # A longer window would never be full.
    lengths = list(dict.fromkeys(n if n and n < batches else None for n in lengths))
    policies = []
    for window in lengths:
        policies += [Policy(n, window, SCHEDULE) for n in every]
        policies.append(Policy(None, window, ALARM))
    return [*policies, Policy(None, None, NEVER)]


def _counts(option: str, given: object, word: str = "") -> list[int | None]:
    """Return numbers of batches in rising order, and then None for the `word`."""
    values = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    numbers = set()
    for value in values or [given]:
        if str(value).isdecimal() and int(str(value)):
            numbers.add(int(str(value)))
        elif not word or value != word:
            also = f", or {word!r}" if word else ""
            raise UsageError(f"--{option} takes numbers of batches from 1 up{also}, not {value!r}")
    return [*sorted(numbers), *([None] if word in values else [])]
