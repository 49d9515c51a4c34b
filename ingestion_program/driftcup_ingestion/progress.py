"""The lines that a run prints."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .record import DatasetRecord, Event

Echo = Callable[[str], None]
# Given a dataset's name, a batch's number and its predictions: the score, or None if undefined.
Judge = Callable[[str, int, np.ndarray], "float | None"]
# The sample reports its ensemble's weights for every batch, which is news for the log only.
EVENTS = {
    "alarm": "drift detected",
    "adapted": "model adapted",
    "postponed": "adapting put off for lack of time",
    "ensemble": "",
    "warning": "",
}


def say(line: str) -> None:
    """Print a line at once, even into a pipe."""
    print(line, flush=True)


class Progress:
    """Tells how a run goes, with each batch's score if there is a `judge`.

    A model can put labels in any text, so a `hosted` run, whose lines participants read, has none.
    """

    def __init__(self, echo: Echo, judge: Judge | None = None, hosted: bool = False) -> None:
        self._echo, self._judge, self._hosted = echo, judge, hosted
        self._score = ""

    def begin(self, entry: DatasetRecord, log_path: Path | None) -> None:
        """Announce a dataset."""
        self._score = ""
        if log_path and not self._hosted:
            self._echo(f"{entry.name}  the model's output goes to {log_path}")

    def answered(self, entry: DatasetRecord, batch: int, values: np.ndarray) -> None:
        """Score a batch, for its line."""
        if self._judge:
            score = self._judge(entry.name, batch, values)
            self._score = "no score" if score is None else f"score {score:7.4f}"

    def step(self, entry: DatasetRecord, batch: int) -> None:
        """Describe a finished test batch, or training if `batch` is 0."""
        total = str(len(entry.batches))
        place = f"batch {batch:>{len(total)}}/{total}" if batch else "training"
        news = filter(None, dict.fromkeys(map(_meaning, self._events(entry, batch))))
        line = (
            f"{entry.name}  {place:<{7 + 2 * len(total)}}  "
            f"{self._score:<{14 if self._judge else 0}}{entry.seconds:6.1f} s used  "
            f"{max(0.0, entry.time_budget - entry.seconds):6.1f} s left  {', '.join([*news][:4])}"
        )
        self._echo("\n".join([line.rstrip(), *self._warnings(entry, batch)]))

    def failure(self, entry: DatasetRecord, log_path: Path) -> None:
        """Explain why a dataset ended early. If hosted, only say where and what was raised."""
        lines = [f"{entry.name}  FAILED in {entry.cause}"]
        shown = entry.traceback + ("" if entry.detail in entry.traceback else entry.detail)
        if self._hosted and entry.failed_batch:  # before the first test batch, nothing is secret
            places = re.findall(r'(?m)^  File "[^"]*?[/"]?([\w.]{1,40})", (line \d{1,5})', shown)
            raised = re.findall(r"^[\w.]{0,40}(?:Error|Exception)\b", entry.detail)
            shown = "\n".join([*map(", ".join, places[-6:]), *raised])
        if shown:
            lines.append(textwrap.indent(shown.rstrip(), "    "))
        lines += self._warnings(entry, entry.failed_batch or 0)
        if not self._hosted and log_path.exists() and log_path.stat().st_size:
            lines.append(f"  The model's output is in {log_path}")
        self._echo("\n".join(lines))

    def _events(self, entry: DatasetRecord, batch: int) -> list[Event]:
        return [event for event in entry.events if event.batch == batch and not self._hosted]

    def _warnings(self, entry: DatasetRecord, batch: int) -> list[str]:
        warnings = [event for event in self._events(entry, batch) if event.kind == "warning"]
        return [f"  warning: {event.message}" for event in warnings[:3]]


def _meaning(event: Event) -> str:
    return EVENTS.get(event.kind, f"model reported {event.kind!r}")
