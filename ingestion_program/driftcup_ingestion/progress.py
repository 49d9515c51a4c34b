"""The lines that a run prints."""

from __future__ import annotations

import re
import textwrap
from pathlib import Path

from .record import DatasetRecord


def say(line: str) -> None:
    """Print a line at once, even into a pipe."""
    print(line, flush=True)


def step(entry: DatasetRecord, batch: int, hosted: bool) -> str:
    """Describe a finished test batch, or training if `batch` is 0, with the model's warnings.

    A model can put labels in any text, so a `hosted` run, whose lines participants read, has none.
    """
    total = str(len(entry.batches))
    place = f"batch {batch:>{len(total)}}/{total}" if batch else "training"
    events = [event for event in entry.events if event.batch == batch and not hosted]
    kinds = list(dict.fromkeys(event.kind for event in events if event.kind != "warning"))
    line = (
        f"{entry.name}  {place:<{7 + 2 * len(total)}}  {entry.seconds:6.1f} s used  "
        f"{max(0.0, entry.time_budget - entry.seconds):6.1f} s left  {', '.join(kinds[:4])}"
    )
    return "\n".join([line.rstrip(), *([] if hosted else _warnings(entry, batch))])


def failure(entry: DatasetRecord, log_path: Path, hosted: bool) -> str:
    """Explain why a dataset ended early. `hosted`, only say where and what was raised."""
    lines = [f"{entry.name}  FAILED in {entry.cause}"]
    shown = entry.traceback if entry.detail in entry.traceback else entry.traceback + entry.detail
    if hosted and entry.failed_batch:  # before the first test batch, there is no secret to leak
        places = re.findall(r'(?m)^  File "[^"]*?[/"]?([\w.]{1,40})", (line \d{1,5})', shown)
        raised = re.findall(r"^[\w.]{0,40}(?:Error|Exception)\b", entry.detail)
        shown = "\n".join([*map(", ".join, places[-6:]), *raised])
    if shown:
        lines.append(textwrap.indent(shown.rstrip(), "    "))
    if not hosted:
        lines += _warnings(entry, entry.failed_batch or 0)
        if log_path.exists() and log_path.stat().st_size:
            lines.append(f"  The model's output is in {log_path}")
    return "\n".join(lines)


def _warnings(entry: DatasetRecord, batch: int) -> list[str]:
    events = [e for e in entry.events if e.batch == batch and e.kind == "warning"]
    return [f"  warning: {event.message}" for event in events[:3]]
