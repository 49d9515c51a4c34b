"""The thread that hands runs to Dask, records their verdicts, and takes the final forward."""

from __future__ import annotations

import sqlite3
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client

from driftcup_ingestion import FINAL, Echo, Settings, UsageError, printable

from . import queue
from .editions import folder_of
from .finals import Finals, standing_marks
from .judging import Task, Verdict, judge
from .state import State

PAUSE = 0.5  # seconds, between looks at the clock and at the final data
REST = 3  # seconds, before a step that has failed is taken again
MOST_ATTEMPTS = 3  # of a feedback run, at faults that waiting will not mend
# A full disk, a lost scheduler and the like. These pass, or the organiser can mend them.
PASSING = (UsageError, OSError, CancelledError, sqlite3.OperationalError)


@dataclass
class Dispatcher:
    """Keeps the workers busy. It holds nothing that the state does not, so it may die at any time.

    Attributes
    ----------
    connect
        Gives a client, and a new one when the scheduler has been lost.
    role
        That of the feedback phase.
    troubles
        What stands in the way at present, by the part of the work that it stops.
    """

    state: State
    connect: Callable[[], AbstractContextManager[Client]]
    settings: Settings
    role: str
    hidden: tuple[Path, ...]
    finals: Finals | None
    echo: Echo
    troubles: dict[str, str] = field(default_factory=dict)
    _running: list[tuple[sqlite3.Row, Any]] = field(default_factory=list)
    _rests_until: dict[str, float] = field(default_factory=dict)
    _stop: threading.Event = field(default_factory=threading.Event)

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Work in a thread meanwhile. Trouble with the first connection is raised."""
        started: Future[None] = Future()
        thread = threading.Thread(target=self._keep_connected, args=[started], name="dispatcher")
        thread.start()
        try:
            started.result()
            yield
        finally:
            self._stop.set()
            self.state.changed.set()
            thread.join()

    def _keep_connected(self, started: Future[None]) -> None:
        while not self._stop.is_set():
            try:
                with self.connect() as client:
                    if not started.done():
                        started.set_result(None)
                    self._note("connection", "")
                    self._work(client)
            except Exception as error:
                if not started.done():
                    started.set_exception(error)
                    return
                self._note("connection", _describe(error))
                self._stop.wait(PAUSE)

    def _work(self, client: Client) -> None:
        while not self._stop.is_set() and client.status != "closed":
            self.state.changed.clear()
            self._try("record", self._record_finished)
            if self.finals:
                self._try("publish", self.finals.publish)
                self._try("final data", self.finals.begin_round)
            self._try("start", partial(self._start_runs, client))
            self.state.changed.wait(PAUSE)

    def _try(self, part: str, step: Callable[[], str | None]) -> None:
        """Take a step that is tried again and again, so that no fault ends the thread."""
        if time.monotonic() < self._rests_until.get(part, 0):
            return
        try:
            if news := step():
                self._say(news)
            self._note(part, "")
        except Exception as error:
            self._rests_until[part] = time.monotonic() + REST
            self._note(part, _describe(error))

    def _note(self, part: str, trouble: str) -> None:
        if trouble and trouble != self.troubles.get(part):
            self._say(f"Warning: {trouble}")
        self.troubles = {**self.troubles, part: trouble}

    def _say(self, line: str) -> None:
        with suppress(OSError):  # the log may be on the disk that is full
            self.echo(printable(line, 3000))

    def _start_runs(self, client: Client) -> None:
        if len(queue.open_runs(self.state)) <= len(self._running):
            return
        if not (room := sum(client.nthreads().values())):
            raise UsageError("Dask has no worker, so the entries wait; start one")
        while len(self._running) < room and (run := queue.start_next(self.state)):
            future: Any
            try:
                future = client.submit(partial(judge, self._task(run)), pure=False)
                future.add_done_callback(lambda _: self.state.changed.set())
            except Exception as error:  # then it is put back, as any that fails is
                future = Future()
                future.set_exception(error)
            self._running.append((run, future))

    def _task(self, run: sqlite3.Row) -> Task:
        state = self.state
        is_final = run["phase"] == "final"
        return Task(
            number=run["id"],
            submission=state.zip_of(run),
            data=folder_of(state, run["edition"]),
            role=FINAL if is_final else self.role,
            settings=self.settings,
            hidden=self.hidden,
            runs=state.runs,
            unfinished=state.unfinished,
            kept=standing_marks(state, run["entry"], run["is_repeat"]) if is_final else {},
        )

    def _record_finished(self) -> None:
        for run, future in [pair for pair in self._running if pair[1].done()]:
            try:
                verdict = future.result()
            except Exception as error:
                self._record_trouble(run, error)
            else:
                queue.finish(self.state, run, verdict)
                outcome = "failed" if verdict.is_void else "scored"
                self._say(f"Entry {run['entry']}, {run['phase']} phase: {outcome}")
            self._running.remove((run, future))

    def _record_trouble(self, run: sqlite3.Row, error: Exception) -> None:
        """A final run is never given up, since no score would be fair."""
        trouble = _describe(error)
        is_hopeless = not isinstance(error, PASSING) and run["attempts"] + 1 >= MOST_ATTEMPTS
        if is_hopeless and run["phase"] == "feedback":
            queue.finish(self.state, run, Verdict.given_up(), trouble)
        else:
            queue.put_back(self.state, run, trouble)
        if trouble != run["trouble"]:
            self._say(f"Warning: entry {run['entry']} could not be run: {trouble}")


def _describe(error: Exception) -> str:
    if isinstance(error, CancelledError):
        return "the connection to Dask's scheduler was lost"
    if isinstance(error, PASSING):
        return str(error)
    return "".join(traceback.format_exception(type(error), error, error.__traceback__, limit=-3))
