"""The queue of runs, in which teams take turns."""

from __future__ import annotations

import json
import sqlite3
import time

from .judging import Verdict
from .state import State

LONGEST_PAUSE = 120  # seconds, before a run that met with trouble is tried again
# Every team's first run comes before any team's second; and first the team that has waited longest.
IN_TURN = """
SELECT runs.*, account, digest, phase,
    row_number() OVER (PARTITION BY account ORDER BY state = 'queued', runs.id) AS round
FROM runs INDEXED BY open_runs
    JOIN entries ON entries.id = entry
    JOIN accounts ON accounts.id = account
    JOIN editions ON editions.id = edition
WHERE state != 'done'
ORDER BY round, last_turn, runs.id
"""


def add(state: State, entry: int, edition: int, is_repeat: bool = False) -> None:
    """Queue a run, within a transaction."""
    statement = "INSERT INTO runs (entry, edition, is_repeat) VALUES (?, ?, ?)"
    state.execute(statement, entry, edition, is_repeat)


def open_runs(state: State) -> list[sqlite3.Row]:
    """Return the runs that are not done, in the order in which they start."""
    return state.rows(IN_TURN)


def places(state: State) -> dict[int, int]:
    """Return each waiting entry's place in the queue, from 1; or 0 while it runs."""
    runs = open_runs(state)
    waiting = [run["entry"] for run in runs if run["state"] == "queued"]
    return {**{run["entry"]: 0 for run in runs}, **{e: n for n, e in enumerate(waiting, 1)}}


def start_next(state: State) -> sqlite3.Row | None:
    """Mark the run whose turn it is as running, and return it."""
    due = (r for r in open_runs(state) if r["state"] == "queued" and r["not_before"] <= time.time())
    if run := next(due, None):
        with state.writing():
            state.execute(
                "UPDATE runs SET state = 'running' WHERE id = ? AND state = 'queued'", run["id"]
            )
            state.execute(
                "UPDATE accounts SET last_turn = (SELECT max(last_turn) + 1 FROM accounts) "
                "WHERE id = ?",
                run["account"],
            )
    return run


def put_back(state: State, run: sqlite3.Row, trouble: str) -> None:
    """Let a run that the machine could not finish wait, longer each time, for another attempt."""
    pause = min(2 ** min(run["attempts"], 10), LONGEST_PAUSE)
    with state.writing():
        state.execute(
            "UPDATE runs SET state = 'queued', attempts = attempts + 1, not_before = ?, "
            "trouble = ? WHERE id = ? AND state = 'running'",
            *(time.time() + pause, trouble, run["id"]),
        )


def finish(state: State, run: sqlite3.Row, verdict: Verdict, trouble: str = "") -> None:
    """Record a run's verdict, unless its entry has been withdrawn meanwhile."""
    with state.writing():
        is_wanted = state.execute(
            "UPDATE runs SET state = 'done', trouble = ?, folder = ?, verdict = ? "
            "WHERE id = ? AND state = 'running'",
            *(trouble, verdict.folder, verdict.as_json(), run["id"]),
        ).rowcount
        if not is_wanted:
            return
        if run["phase"] == "final":
            if run["is_repeat"]:
                state.set_fact("is_final_stale", True)
        elif verdict.is_void:
            state.execute(
                "UPDATE entries SET status = 'failed', run = ? WHERE id = ? AND status != 'scored'",
                *(run["id"], run["entry"]),
            )
        else:
            state.execute(
                "UPDATE entries SET status = 'scored', run = ?, merit = ?, line = ? WHERE id = ?",
                *(run["id"], verdict.merit, json.dumps(verdict.line()), run["entry"]),
            )
