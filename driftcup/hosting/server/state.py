"""The folder in which a server keeps everything, and its database.

A file is whole and on disk before the database names it, and is never changed afterwards. So the
state is sound whenever the server is killed, and so is a copy that takes the database first.
"""

from __future__ import annotations

import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from driftcup_ingestion import UsageError, locked

from ..._util.overwriting import refuse_overwrite

FORMAT_VERSION = 1
DATABASE = "state.sqlite"
INVITATIONS = "invitations.csv"
KIT = "starting_kit.zip"
FOLDERS = ("entries", "runs", "data", "unfinished")
SCHEMA = f"""
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value);
CREATE TABLE accounts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,  -- team, organiser or baseline
    token_hash TEXT UNIQUE,
    chosen INTEGER REFERENCES entries,
    finalist INTEGER REFERENCES entries,
    last_turn INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    account INTEGER NOT NULL REFERENCES accounts,
    uploaded REAL NOT NULL,
    name TEXT NOT NULL,
    size INTEGER NOT NULL,
    digest TEXT NOT NULL,  -- of the zip, which is named after it
    request TEXT,  -- the sender's mark, by which an upload that is sent twice counts once
    status TEXT NOT NULL DEFAULT 'waiting',  -- then scored or failed, in the feedback phase
    withdrawn INTEGER NOT NULL DEFAULT 0,
    run INTEGER REFERENCES runs,  -- whose verdict stands
    merit REAL,  -- higher is better
    line TEXT  -- what the board shows, as JSON
);
CREATE INDEX entries_of_account ON entries (account, uploaded);
CREATE INDEX best_entries ON entries (account, merit DESC, id)
    WHERE status = 'scored' AND NOT withdrawn;
CREATE TABLE editions (id INTEGER PRIMARY KEY, phase TEXT NOT NULL);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    entry INTEGER NOT NULL REFERENCES entries,
    edition INTEGER NOT NULL REFERENCES editions,
    is_repeat INTEGER NOT NULL DEFAULT 0,  -- that the organiser asked for
    state TEXT NOT NULL DEFAULT 'queued',  -- then running, and done
    attempts INTEGER NOT NULL DEFAULT 0,
    not_before REAL NOT NULL DEFAULT 0,
    trouble TEXT NOT NULL DEFAULT '',  -- the machine's, for the organiser alone
    folder TEXT,
    verdict TEXT  -- as JSON
);
CREATE INDEX runs_of_entry ON runs (entry);
CREATE INDEX open_runs ON runs (id) WHERE state != 'done';
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class RefusalError(UsageError):
    """A request that is turned down, with the HTTP `status` to answer it with."""

    def __init__(self, text: str, status: int = 400) -> None:
        super().__init__(text)
        self.status = status


class State:
    """A server's folder. Any thread may use it.

    Attributes
    ----------
    entries, runs, data, unfinished
        Its folders: for the zips, the runs' records, the copies of the data, and work in progress.
    changed
        Is set after every write.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.entries, self.runs, self.data, self.unfinished = (folder / name for name in FOLDERS)
        self.changed = threading.Event()
        self._local = threading.local()
        self._writer = threading.Lock()  # SQLite's own writers would wait by polling

    def execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        """Carry out a statement. One that writes belongs inside `writing`."""
        return self.connection().execute(statement, values)

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        """Return what a query finds."""
        return self.execute(query, *values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        """Return the first value that a query finds, or None."""
        found = self.rows(query, *values)
        return found[0][0] if found else None

    def fact(self, name: str) -> Any:
        """Return a single stored value, or None."""
        return self.value("SELECT value FROM facts WHERE name = ?", name)

    def set_fact(self, name: str, value: object) -> None:
        """Store a single value."""
        self.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Surround a transaction, which is on disk when this ends."""
        with self._writer, self.connection():
            self.execute("BEGIN IMMEDIATE")
            yield
        self.changed.set()

    def connection(self) -> sqlite3.Connection:
        """Return this thread's connection."""
        if not hasattr(self._local, "connection"):
            connection = sqlite3.connect(self.folder / DATABASE, timeout=60, isolation_level=None)
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA synchronous = FULL")
            self._local.connection = connection
        own: sqlite3.Connection = self._local.connection
        return own

    def zip_of(self, entry: sqlite3.Row) -> Path:
        """Return where an entry's file is."""
        return self.entries / f"{entry['digest']}.zip"


@contextmanager
def open_state(folder: Path) -> Iterator[State]:
    """Hold a state, which is made if there is none, and clear up after a server that was killed."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"--out {folder} is a file; give a folder")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with locked(folder, wait=False) as lock:
        if lock is None:
            raise UsageError(
                f"another driftcup is already serving {folder}; stop it, or choose another --out"
            )
        if not (folder / DATABASE).exists():
            refuse_overwrite(folder / name for name in (*FOLDERS, INVITATIONS, KIT))
            (folder / DATABASE).touch(0o600)
        state = State(folder)
        try:
            _set_up(state)
        except sqlite3.DatabaseError as error:
            raise UsageError(
                f"{folder / DATABASE} cannot be opened ({error}); make room on its disk if that is "
                "full, or else restore it from a backup"
            ) from None
        try:
            yield state
        finally:
            state.connection().close()


def _set_up(state: State) -> None:
    version = state.value("PRAGMA user_version")
    if version > FORMAT_VERSION:
        raise UsageError(f"{state.folder} was written by a newer driftcup; upgrade to open it")
    if not version:
        state.rows("PRAGMA journal_mode = WAL")  # so that readers never wait for the writer
        state.connection().executescript(SCHEMA)
    shutil.rmtree(state.unfinished, ignore_errors=True)
    for name in FOLDERS:
        (state.folder / name).mkdir(0o700, exist_ok=True)
    with state.writing():
        state.execute("UPDATE runs SET state = 'queued', not_before = 0 WHERE state != 'done'")


def put_in_place(source: Path, target: Path) -> None:
    """Move a file or a folder, so that it is whole under its new name even after a power cut."""
    for path in [*source.rglob("*"), source]:
        _sync(path)
    source.replace(target)
    _sync(target.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
