"""Reading people's text files, and naming and writing ours."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from driftcup_ingestion.errors import UsageError


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}); check the path") from None


def refuse_overwrite(target: Path, force: bool) -> None:
    """Stop if `target` holds something, unless told to replace it."""
    if not force and target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} already exists; choose another --out, or pass --force")


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Return rows as a CSV in which users' text stays text."""
    text = io.StringIO()
    csv.writer(text).writerows([map(_no_formula, row) for row in rows])
    return text.getvalue()


def _no_formula(cell: object) -> object:
    """Put a quote before text that a spreadsheet would take for a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def file_names(names: Iterable[str], suffix: str) -> dict[str, str]:
    """Give each of people's names a file name that every system takes and tells apart."""
    files: dict[str, str] = {}
    taken = set()
    for name in names:
        stem = re.sub(r"[^\w@+=. -]|^[.=@+ -]", "_", name).encode()[:150].decode(errors="ignore")
        candidates = (f"{stem}-{n}{suffix}" if n > 1 else stem + suffix for n in itertools.count(1))
        files[name] = next(file for file in candidates if file.casefold() not in taken)
        taken.add(files[name].casefold())
    return files
