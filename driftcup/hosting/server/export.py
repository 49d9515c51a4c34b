"""What the organiser takes away: a run's full log, and the finalists for `compare`."""

from __future__ import annotations

import json
import sqlite3
import zipfile
from pathlib import Path
from typing import IO

from ..._util.file_names import file_names
from ...comparison.collection import MANIFEST, Collected, Collection
from .editions import newest_edition
from .entries import PICK
from .schedule import moment
from .state import State


def write_finalists(state: State, url: str, file: IO[bytes]) -> None:
    """Zip each team's final entry, as it stands now, in the form that `collect` gives."""
    which = "finalist" if newest_edition(state, "final") else PICK
    entries = state.rows(
        "SELECT entries.*, accounts.name AS team FROM accounts "
        f"JOIN entries ON entries.id = {which} WHERE role = 'team' AND NOT withdrawn"
    )
    names = file_names(sorted(entry["team"] for entry in entries), ".zip")
    listed = [
        Collected(
            owner=entry["team"],
            file=names[entry["team"]],
            submission=entry["id"],
            submitted=moment(entry["uploaded"]),
            scores={"feedback": json.loads(entry["line"])["score"]},
        )
        for entry in entries
    ]
    with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, Collection(Path(), url, 0, "Final", "", listed).as_json())
        for entry in entries:
            archive.write(state.zip_of(entry), names[entry["team"]])


def full_log(state: State, run: sqlite3.Row) -> str:
    """Return all that is known of a run: the machine's trouble, the failures and the output."""
    parts = [run["trouble"]]
    if run["folder"]:
        folder = state.runs / run["folder"] / "predictions"
        for dataset in json.loads((folder / "run.json").read_bytes())["datasets"]:
            log = folder / "logs" / f"{dataset['name']}.log"
            parts += [f"== {dataset['name']}: {dataset['status']}", dataset["cause"]]
            parts += [dataset["detail"], dataset["traceback"]]
            parts += [log.read_text("utf-8", "replace")] if log.is_file() else []
    return "\n".join(filter(None, parts)) or "This run has no log yet."
