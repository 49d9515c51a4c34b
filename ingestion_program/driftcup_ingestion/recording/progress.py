"""The lines that a run prints."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .._util.printing import Echo
from .record import DatasetRecord, Event

# Given a dataset's name, a batch's number and its predictions: the score if there is one, and if
# the metric failed on them, why.
BatchScoring = Callable[[str, int, np.ndarray], "tuple[float | None, str]"]
# Events that are put in our words, so that a platform can show them.
FALLBACKS = {
    "no-auto-sklearn": "auto-sklearn is not available, so the model searches with scikit-learn",
    "no-search": "the budget is too short for the full search, so auto-sklearn is not used",
    "no-lightgbm": "LightGBM is not available, so the model boosts with scikit-learn",
}
# The sample reports its ensemble's weights for every batch, which is news for the log only.
EVENTS = {
    "alarm": "drift detected",
    "adapted": "model adapted",
    "postponed": "adapting put off for lack of time",
    "ensemble": "",
    "warning": "",
    "no-update": "",
    **dict.fromkeys(FALLBACKS, ""),
}


class Progress:
    """Tells how a run goes, with each batch's score if `score_batch` is given."""

    def __init__(self, echo: Echo, score_batch: BatchScoring | None = None) -> None:
        self._echo = echo
        self._score_batch = score_batch
        self._score = self._fault = ""

    def begin(self, entry: DatasetRecord, log_path: Path | None) -> None:
        """Announce a dataset."""
        self._score = self._fault = ""
        if log_path:
            self._echo(f"{entry.name}  the model's output goes to {log_path}")

    def answered(self, entry: DatasetRecord, batch: int, values: np.ndarray) -> None:
        """Score a batch, for its line."""
        if self._score_batch:
            score, self._fault = self._score_batch(entry.name, batch, values)
            form = "7.4f" if abs(score or 0) < 1e7 else ".6g"
            self._score = "no score" if score is None else f"score {score:{form}}"

    def step(self, entry: DatasetRecord, batch: int) -> None:
        """Describe a finished test batch, or training if `batch` is 0."""
        total = str(len(entry.batches))
        place = f"batch {batch:>{len(total)}}/{total}" if batch else "training"
        news = filter(None, dict.fromkeys(map(_meaning, self._events(entry, batch))))
        line = (
            f"{entry.name}  {place:<{7 + 2 * len(total)}}  "
            f"{self._score:<{14 if self._score_batch else 0}}{entry.seconds:6.1f} s used  "
            f"{max(0.0, entry.time_budget - entry.seconds):6.1f} s left  {', '.join([*news][:4])}"
        )
        lines = [line.rstrip(), *self._warnings(entry, batch)]
        if self._fault:
            lines.append(f"  warning: this batch gets the worst score: {self._fault}")
        self._echo("\n".join(lines))

    def failure(self, entry: DatasetRecord, log_path: Path | None) -> None:
        """Explain why a dataset ended early."""
        lines = [f"{entry.name}  FAILED in {entry.cause}"]
        if shown := entry.own_words():
            lines.append(textwrap.indent(shown.rstrip(), "    "))
        lines += self._warnings(entry, entry.failed_batch or 0)
        if log_path and log_path.exists() and log_path.stat().st_size:
            lines.append(f"  The model's output is in {log_path}")
        self._echo("\n".join(lines))

    def _events(self, entry: DatasetRecord, batch: int) -> list[Event]:
        return [event for event in entry.events if event.batch == batch]

    def _warnings(self, entry: DatasetRecord, batch: int) -> list[str]:
        events = self._events(entry, batch)
        notes = [FALLBACKS[kind] for kind in FALLBACKS if any(e.kind == kind for e in events)]
        warnings = [event.message for event in events if event.kind in ("warning", "no-update")]
        return [f"  note: {text}" for text in notes] + [f"  warning: {t}" for t in warnings[:3]]


def _meaning(event: Event) -> str:
    return EVENTS.get(event.kind, f"model reported {event.kind!r}")
