"""``result.json``: a finished run's outcome, and whether it still holds."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from driftcup_ingestion import HARNESS_ERROR, Settings, UsageError

from .._util.staging import staged
from .inputs import Inputs
from .standings import Outcome

FORMAT_VERSION = 2
RESULT = "result.json"
# These failures come from the machine, not the submission, so they are not kept.
PASSING_FAILURES = ("environment_error", "import_error", HARNESS_ERROR)


def keep_result(folder: Path, result: Outcome, inputs: Inputs) -> None:
    """Store a run's outcome in its folder, unless running it again may well give another."""
    if result.status not in PASSING_FAILURES:
        stored = {"format_version": FORMAT_VERSION, "inputs": inputs.digest, **asdict(result)}
        with staged(folder / RESULT) as partial:
            partial.write_text(json.dumps(stored, indent=1))


def kept_result(folder: Path, settings: Settings, inputs: Inputs) -> Outcome | None:
    """Return the outcome in a run's folder, if nothing that the run could read has changed."""
    try:
        stored: dict[str, Any] = json.loads((folder / RESULT).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    version = stored.pop("format_version")
    digest = stored.pop("inputs", None)
    if version > FORMAT_VERSION:
        raise UsageError(f"{folder} was written by a newer driftcup; upgrade to open it")
    result = Outcome(**stored)
    if version == 1 and _first_format_holds(folder, result, settings, inputs):
        keep_result(folder, result, inputs)
        return result
    return result if digest == inputs.digest and not settings.network else None


def _first_format_holds(folder: Path, result: Outcome, settings: Settings, inputs: Inputs) -> bool:
    """Judge a result that has no digest by the packages in its record, if that is still there."""
    if result.status != "ok" or settings.allow_read:
        return False
    try:
        record = json.loads((folder / "predictions" / "run.json").read_bytes())
    except FileNotFoundError:
        return True
    return bool(record["versions"]["submission"] == inputs.versions)
