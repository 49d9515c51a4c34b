"""Entries as their pages and the API describe them."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flask import request

from .. import queue
from ..entries import WITH_TEAM
from ..judging import Verdict
from ..state import State

PAGE_SIZE = 50
VOID = "The model answered no batch, so this entry costs no quota, and replaces nothing."


@dataclass(frozen=True)
class Listed:
    """An entry, with its `place` in the queue: from 1, 0 while it runs, and otherwise None."""

    row: sqlite3.Row
    place: int | None

    @classmethod
    def of(cls, row: sqlite3.Row, places: Mapping[int, int]) -> Listed:
        """Look an entry up in the queue's `places`."""
        return cls(row, places.get(row["id"]))

    @property
    def status(self) -> str:
        """One word for where it stands in the feedback phase."""
        if self.row["withdrawn"]:
            return "withdrawn"
        is_running = self.row["status"] == "waiting" and self.place == 0
        return "running" if is_running else str(self.row["status"])

    @property
    def progress(self) -> str:
        """The same for people, with the place in the queue."""
        queued = "Running" if self.place == 0 else f"Number {self.place} in the queue"
        if self.status in ("waiting", "running"):
            return queued
        is_partial = self.status == "scored" and not self.line["is_whole"]
        done = "Scored, with a failure" if is_partial else self.status.capitalize()
        again = "for the final" if self.row["is_finalist"] else "once more"
        return done if self.place is None else f"{done}. {queued} {again}"

    @property
    def line(self) -> dict[str, Any]:
        """What a board would show of it, or nothing."""
        line: dict[str, Any] = json.loads(self.row["line"] or "{}")
        return line

    def verdict(self, state: State) -> Verdict | None:
        """Return its verdict in the feedback phase."""
        text = state.value("SELECT verdict FROM runs WHERE id = ?", self.row["run"])
        return Verdict.from_json(text) if text else None


def one_page(state: State, account: int | None) -> tuple[list[Listed], int | None]:
    """Return a page of entries, newest first, and the ``before`` that leads to the next one."""
    before = min(max(0, request.args.get("before", 2**62, int)), 2**62)
    rows = state.rows(
        f"{WITH_TEAM} WHERE {'account = ?' if account else '? IS NULL'} "
        "AND entries.id < ? ORDER BY entries.id DESC LIMIT ?",
        *(account, before, PAGE_SIZE + 1),
    )
    places = queue.places(state)
    listed = [Listed.of(row, places) for row in rows[:PAGE_SIZE]]
    return listed, rows[PAGE_SIZE - 1]["id"] if rows[PAGE_SIZE:] else None


def report(entry: Listed, verdict: Verdict | None) -> list[str]:
    """Return the lines that a terminal shows of an entry."""
    if not verdict or entry.status == "withdrawn":
        return [entry.progress]
    lines = [VOID] if verdict.is_void else []
    lines += [line for shown in verdict.shown for line in shown.lines(verdict.is_void)]
    if verdict.shown[1:] and not verdict.is_void:
        lines.append(f"Overall  {entry.line['cells'][0]}")
    return lines
