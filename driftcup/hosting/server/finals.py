"""The final phase: freezing the entries, running them on each edition, and publishing the board.

A *round* is all finalists' runs on one edition. A board is published only when its round is whole,
and later rows wait for the next round.
"""

from __future__ import annotations

import json
import time
from collections import deque
from collections.abc import Mapping
from datetime import datetime, timezone
from pathlib import Path

from driftcup_ingestion import UsageError, read_batches

from ...data.opening import open_datasets
from . import queue
from .boards import final_board
from .editions import has_grown, mark_of, new_edition, newest_edition
from .entries import PICK
from .judging import Mark, Verdict
from .schedule import Schedule, moment
from .state import State

FINALISTS = """SELECT entries.*, accounts.name AS team, role
    FROM accounts JOIN entries ON entries.id = finalist WHERE NOT withdrawn"""


class Finals:
    """Takes the final phase forward, on the datasets in `source`."""

    def __init__(self, state: State, schedule: Schedule, source: Path) -> None:
        self._state = state
        self._schedule = schedule
        self._source = source
        self._taken: object = None  # the source's mark, when it was last compared

    def publish(self) -> str:
        """Bring the board up to date. Return a line for the log, if a round has just ended."""
        state = self._state
        shown = state.fact("shown_edition") or 0
        edition = shown if self._is_busy("final") else newest_edition(state, "final")
        if not edition or (edition == shown and not state.fact("is_final_stale")):
            return ""
        with state.writing():
            verdicts = [
                (one, verdict_of(state, one["id"], edition)) for one in state.rows(FINALISTS)
            ]
            board = final_board([(one, verdict) for one, verdict in verdicts if verdict])
            state.set_fact("final_board", json.dumps(board))
            state.set_fact("shown_edition", edition)
            state.set_fact("is_final_stale", False)
        return "" if edition == shown else f"The final board now covers {board['batches']}"

    def begin_round(self) -> str:
        """Queue a round if one is due, and return a line for the log."""
        state = self._state
        edition = newest_edition(state, "final")
        if not self._schedule.is_over(state) or self._is_busy("final" if edition else "feedback"):
            return ""
        if edition and edition != state.fact("shown_edition"):
            return ""
        mark = mark_of(self._source)
        end = self._schedule.end
        is_too_late = edition and end and max(written for *_, written in mark) >= end
        if mark == self._taken:
            return ""
        if is_too_late:
            self._taken = mark
            return "Note: the final data has changed since the competition's end, which is ignored"
        datasets = open_datasets(self._source)
        is_new = not edition or has_grown(state, edition, datasets)
        for dataset in () if edition else datasets:  # while a bad row can still be corrected
            deque(read_batches(dataset), maxlen=0)
        if is_new:
            with new_edition(state, "final", datasets) as number:
                if not edition:
                    state.execute(f"UPDATE accounts SET finalist = {PICK}")
                for entry in state.rows(FINALISTS):
                    queue.add(state, entry["id"], number)
        self._taken = mark
        return f"Running the finalists on the {'new' if edition else 'final'} batches" * is_new

    def _is_busy(self, phase: str) -> bool:
        return any(run["phase"] == phase for run in queue.open_runs(self._state))


def refuse_mistyped_deadline(state: State, schedule: Schedule, settings: Path) -> None:
    """Stop at a past deadline that cannot be meant, since freezing the entries is for good."""
    deadline = schedule.deadline
    is_due = schedule.has_final and not newest_edition(state, "final")
    if not is_due or deadline is None or deadline > time.time():
        return
    last = state.value(
        "SELECT max(uploaded) FROM entries JOIN accounts ON accounts.id = account "
        "WHERE role = 'team'"
    )
    where = f"{settings}: the deadline, {moment(deadline)},"
    if last is None:
        raise UsageError(f"{where} has passed, and no team has entered; set a later final_start")
    if last >= deadline + 60:  # people give times to the minute
        raise UsageError(
            f"{where} is before the last entry, taken at {moment(last)}; correct final_start, "
            f"or set it to {datetime.now(timezone.utc):%Y-%m-%d %H:%M:%S} to begin the final now"
        )


def verdict_of(state: State, entry: int, edition: int) -> Verdict | None:
    """Return an entry's newest verdict on an edition."""
    text = state.value(
        "SELECT verdict FROM runs WHERE entry = ? AND edition = ? AND verdict IS NOT NULL "
        "ORDER BY id DESC LIMIT 1",
        *(entry, edition),
    )
    return Verdict.from_json(text) if text else None


def standing_marks(state: State, entry: int, is_repeat: bool) -> Mapping[str, Mapping[int, Mark]]:
    """Return a finalist's marks so far. A repeat may mend only the batches that it had lost."""
    text = state.value(
        "SELECT verdict FROM runs JOIN editions ON editions.id = edition WHERE entry = ? "
        "AND phase = 'final' AND verdict IS NOT NULL ORDER BY runs.id DESC LIMIT 1",
        entry,
    )
    marks = Verdict.from_json(text).marks if text else {}
    return {
        name: {batch: mark for batch, mark in enumerate(own, 1) if mark[1] or not is_repeat}
        for name, own in marks.items()
    }
