"""What a comparison may replace in its ``--out``: only what one wrote, and nobody has edited."""

from __future__ import annotations

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from driftcup_ingestion import UsageError

from .._util.downloads import listing
from .._util.overwriting import refuse_overwrite
from .._util.staging import staged

FORMAT_VERSION = 2
INDEX = "comparison.json"
TABLES = ("leaderboard.csv", "runs.csv", "leaderboard.html")
RUNS = "runs"
COPIES = "submissions"
FEEDBACK = "feedback"
_KEY = re.compile(r"[0-9a-f]{20}")
# The first format lists no files. Its pages have this mark instead.
_FIRST_MARK = b'<a id="driftcup-feedback"></a>'


def refuse_others(out: Path, pages: Iterable[str]) -> None:
    """Stop if writing the tables and these `pages` would replace or mix into the user's files."""
    index = _read_index(out)
    if index is None:
        others = [out / INDEX, *listing(out / FEEDBACK)]
        for folder in (RUNS, COPIES):  # a comparison that was stopped has left only these
            others += [path for path in listing(out / folder) if not _KEY.fullmatch(path.name)]
    else:
        others = []
    others += [out / name for name in (RUNS, COPIES, FEEDBACK) if not (out / name).is_dir()]
    others += [out / name for name in (*TABLES, *pages) if not _is_ours(out, name, index)]
    cause = "is not a comparison's" if index is None else "is not as a comparison wrote it"
    refuse_overwrite(others, cause=cause)


def write_files(out: Path, content: Mapping[str, Any], texts: Mapping[str, str]) -> None:
    """Write the index with this `content`, and the `texts`. Remove the pages of earlier entries."""
    refuse_others(out, texts)  # again, since the runs may have taken hours
    index = _read_index(out)
    if index and "files" not in index:
        _set_aside(out, index)
    files = {name: text.encode(errors="replace") for name, text in texts.items()}
    for name in (f"{FEEDBACK}/{path.name}" for path in listing(out / FEEDBACK)):
        if name not in files and _is_ours(out, name, index):
            (out / name).unlink()
    # The index goes first and vouches for both versions of a file, in case we are stopped.
    digests = {name: [_digest(new)] for name, new in files.items()}
    for name in files:
        with suppress(FileNotFoundError):
            digests[name].append(_digest((out / name).read_bytes()))
    stored = {"format_version": FORMAT_VERSION, **content, "files": digests}
    for name, new in {INDEX: json.dumps(stored, indent=1).encode(), **files}.items():
        with staged(out / name) as partial:
            partial.write_bytes(new)


def _set_aside(out: Path, index: dict[str, Any]) -> None:
    """Copy the tables and pages of the first format, which cannot show whether they were edited."""
    copies = Path(tempfile.mkdtemp(prefix="before-upgrade-", dir=out))
    names = [*TABLES, *(f"{FEEDBACK}/{path.name}" for path in listing(out / FEEDBACK))]
    for name in names:
        if _is_ours(out, name, index):
            (copies / name).parent.mkdir(exist_ok=True)
            shutil.copy2(out / name, copies / name)


def _read_index(out: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, TypeError, KeyError):
        index: dict[str, Any] = json.loads((out / INDEX).read_bytes())
        if "runs" in index and index["format_version"] > FORMAT_VERSION:
            raise UsageError(f"{out} was written by a newer driftcup; upgrade to open it")
        return index if "runs" in index else None
    return None


def _is_ours(out: Path, name: str, index: dict[str, Any] | None) -> bool:
    if index is None or not (out / name).is_file():
        return False
    content = (out / name).read_bytes()
    if "files" not in index:
        return name in TABLES or _FIRST_MARK in content
    return _digest(content) in index["files"].get(name, ())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
