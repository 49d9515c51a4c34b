"""The lines that a run prints."""

from __future__ import annotations

import textwrap
from pathlib import Path

from .record import DatasetRecord


def say(line: str) -> None:
    """Print a line at once, even into a pipe."""
    print(line, flush=True)


def step(entry: DatasetRecord, batch: int) -> str:
    """Describe a finished test batch, or training if `batch` is 0, with the model's warnings."""
    total = str(len(entry.batches))
    place = f"batch {batch:>{len(total)}}/{total}" if batch else "training"
    events = [event for event in entry.events if event.batch == batch]
    kinds = list(dict.fromkeys(event.kind for event in events if event.kind != "warning"))
    line = (
        f"{entry.name}  {place:<{7 + 2 * len(total)}}  {entry.seconds:6.1f} s used  "
        f"{max(0.0, entry.time_budget - entry.seconds):6.1f} s left  {', '.join(kinds[:4])}"
    )
    warnings = [f"  warning: {event.message}" for event in events if event.kind == "warning"]
    return "\n".join([line.rstrip(), *warnings[:3]])


def failure(entry: DatasetRecord, log_path: Path) -> str:
    """Explain why a dataset ended early."""
    lines = [f"{entry.name}  FAILED in {entry.cause}"]
    shown = entry.traceback if entry.detail in entry.traceback else entry.traceback + entry.detail
    if shown:
        lines.append(textwrap.indent(shown.rstrip(), "    "))
    if log_path.exists() and log_path.stat().st_size:
        lines.append(f"  The model's output is in {log_path}")
    return "\n".join(lines)
