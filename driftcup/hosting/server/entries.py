"""Taking an entry in, and what its team and the organiser can do with it."""

from __future__ import annotations

import hashlib
import shutil
import sqlite3
import tempfile
import time
from pathlib import Path
from typing import IO

from driftcup_ingestion import MAX_SUBMISSION_FILES, SubmissionError, check_archive, printable

from ... import kit
from ..._util.copying import zip_folder
from . import queue
from .accounts import BASELINE
from .editions import newest_edition
from .schedule import DAY, MAX_FAILED_MB, MAX_UPLOAD_MB, Schedule
from .state import RefusalError, State, put_in_place

SPARE_BYTES = 16 << 20  # that uploads leave free, for the scores of those already taken
ZIP_RECORD = b"PK\1\2"  # begins each file's line in a zip's list, also in one that is inside it
TOO_LARGE = f"The zip is over the limit of {MAX_UPLOAD_MB} MB; keep only the model's own files."
NO_ROOM = "The server's disk is full, so nothing was stored. Tell the organiser, and try again."
WITH_TEAM = """SELECT entries.*, accounts.name AS team, role, finalist = entries.id AS is_finalist
    FROM entries JOIN accounts ON accounts.id = account"""
# The entry that an account would take to the final: its choice, or else its best.
BEST = """(SELECT id FROM entries
    WHERE account = accounts.id AND status = 'scored' AND NOT withdrawn
    ORDER BY merit DESC, id LIMIT 1)"""
PICK = f"""coalesce(
    (SELECT id FROM entries WHERE id = accounts.chosen AND status = 'scored' AND NOT withdrawn),
    {BEST})"""


def accept(
    state: State, schedule: Schedule, account: int, name: str, content: IO[bytes], request: str
) -> int:
    """Store an upload and queue it, or refuse it. Return the entry's number.

    The same file under the same `request` is the same entry, however often it is sent.
    """
    with tempfile.TemporaryDirectory(dir=state.unfinished) as folder:
        path = Path(folder) / "entry.zip"
        digest = _receive(content, path)
        try:
            check_archive(path)
        except SubmissionError as fault:
            raise RefusalError(f"Not taken: {printable(fault, 600)}") from None
        with state.writing():
            query = "SELECT id FROM entries WHERE account = ? AND digest = ? AND request = ?"
            if earlier := state.value(query, account, digest, request):
                return int(earlier)
            refuse_upload(state, schedule, account)
            return _insert(state, account, printable(name, 100), path, digest, request or None)


def refuse_upload(state: State, schedule: Schedule, account: int) -> None:
    """Stop a team that may not upload now."""
    if reason := schedule.why_closed(state):
        raise RefusalError(reason, 409)
    if not (quota := schedule.quota(state, account)).today:
        raise RefusalError(f"Your quota is used up. {quota}", 409)
    query = "SELECT total(size) FROM entries WHERE account = ? AND uploaded >= ? AND status = ?"
    if state.value(query, account, quota.returns - DAY, "failed") > MAX_FAILED_MB << 20:
        raise RefusalError(
            f"Today's failed entries are over the limit of {MAX_FAILED_MB} MB. Try the model with "
            "`driftcup check`, and upload it tomorrow.",
            409,
        )


def _receive(content: IO[bytes], path: Path) -> str:
    digest = hashlib.sha256()
    listed = 0
    with path.open("wb") as file:
        while block := content.read(1 << 20):
            digest.update(block)
            file.write(block)
            if file.tell() > MAX_UPLOAD_MB << 20:
                raise RefusalError(TOO_LARGE, 413)
            # Opening a zip reads its whole list of files, which for millions takes gigabytes.
            if (listed := listed + block.count(ZIP_RECORD)) > 10 * MAX_SUBMISSION_FILES:
                raise RefusalError(f"The zip has over the limit of {MAX_SUBMISSION_FILES:,} files.")
            if shutil.disk_usage(path).free < SPARE_BYTES:
                raise RefusalError(NO_ROOM, 507)
    return digest.hexdigest()


def _insert(
    state: State, account: int, name: str, path: Path, digest: str, request: str | None
) -> int:
    size = path.stat().st_size
    put_in_place(path, state.entries / f"{digest}.zip")
    entry = state.execute(
        "INSERT INTO entries (account, uploaded, name, size, digest, request) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        *(account, time.time(), name, size, digest, request),
    ).lastrowid
    assert entry
    queue.add(state, entry, newest_edition(state, "feedback"))
    return entry


def enter_baselines(state: State) -> None:
    """Enter the kit's baselines, when a competition begins."""
    with state.writing():
        if state.value("SELECT 1 FROM accounts WHERE role = 'baseline'"):
            return
        for model in sorted((kit.ROOT / "baselines").glob("*/model.py")):
            name = model.parent.name
            path = state.unfinished / f"{name}.zip"
            zip_folder(model.parent, path)
            statement = "INSERT INTO accounts (name, role) VALUES (?, 'baseline')"
            account = state.execute(statement, BASELINE + name).lastrowid
            assert account
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            _insert(state, account, path.name, path, digest, None)


def find_entry(state: State, number: int, account: int | None = None) -> sqlite3.Row:
    """Return an entry with its `team`. Another `account`'s is as unknown as one that is not."""
    found = state.rows(f"{WITH_TEAM} WHERE entries.id = ?", number)
    if not found or account not in (None, found[0]["account"]):
        raise RefusalError("You have no such entry.", 404)
    return found[0]


def choose(state: State, schedule: Schedule, account: int, number: int | None) -> None:
    """Make an entry a team's final one. With None, that is again its best."""
    with state.writing():
        entry = None if number is None else find_entry(state, number, account)
        if schedule.is_over(state):
            raise RefusalError("The deadline has passed, so the choice stands.", 409)
        if entry and (entry["status"] != "scored" or entry["withdrawn"]):
            raise RefusalError("Only an entry that has a score can be chosen.", 409)
        state.execute("UPDATE accounts SET chosen = ? WHERE id = ?", number, account)


def withdraw(state: State, number: int) -> None:
    """Take an entry off the boards and out of the queue. One that had no score costs no quota."""
    with state.writing():
        find_entry(state, number)
        state.execute("UPDATE entries SET withdrawn = 1 WHERE id = ?", number)
        state.execute(
            "UPDATE entries SET status = 'failed' WHERE id = ? AND status = 'waiting'", number
        )
        state.execute("UPDATE runs SET state = 'done' WHERE entry = ?", number)
        state.set_fact("is_final_stale", True)


def run_again(state: State, number: int) -> None:
    """Queue an entry anew, on the final data if it is a finalist. That also undoes `withdraw`."""
    with state.writing():
        entry = find_entry(state, number)
        state.execute("UPDATE entries SET withdrawn = 0 WHERE id = ?", number)
        state.execute("UPDATE runs SET not_before = 0 WHERE entry = ?", number)
        if not state.value("SELECT 1 FROM runs WHERE entry = ? AND state != 'done'", number):
            edition = newest_edition(state, "final" if entry["is_finalist"] else "feedback")
            queue.add(state, number, edition, is_repeat=True)
        state.set_fact("is_final_stale", True)
