"""Telling a folder of many people's submissions from a single submission."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from driftcup_ingestion.submission import CLUTTER

from .console import Echo, printable

# Somebody handed these in, so they fail by name instead of going unnoticed.
MEANT = (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz", ".py", ".ipynb")


def hand_ins(
    folder: Path, expected: bool, echo: Echo, others: Collection[Path] = ()
) -> dict[str, Path]:
    """Return the submissions in a folder, by name; or nothing, if it is a submission itself.

    One model in a subfolder may be either. It is a hand-in only if those are `expected`. `others`
    are folders that hold none, such as the data.
    """
    loose = folder / "model.py"
    if not folder.is_dir() or (loose.exists() and not expected):
        return {}
    entries = [
        p
        for p in _listing(folder)
        if not any(o.is_relative_to(os.path.realpath(p)) for o in others)
    ]
    meant = [path for path in entries if path.is_dir() or path.suffix.lower() in MEANT]
    models = [path for path in map(_unwrapped, meant) if _may_hold_a_model(path)]
    if loose.exists():
        if len(models) < 2:
            return {}
        echo(f"Warning: left out {loose}, which lies loose among hand-ins; give it a folder")
        entries, meant = ([path for path in paths if path != loose] for paths in (entries, meant))
    if not (len(models) > 1 or any(map(Path.is_file, models)) or (expected and len(meant) > 1)):
        return {}
    if skipped := [path.name for path in entries if path not in meant]:
        echo(
            printable(f"Note: left out, as neither a folder nor a zip: {', '.join(skipped)}", 1000)
        )
    stems = [path.stem if path.suffix.lower() == ".zip" else path.name for path in meant]
    names = (stem if stems.count(stem) == 1 else path.name for stem, path in zip(stems, meant))
    return dict(zip(names, map(_unwrapped, meant)))


def _listing(folder: Path) -> list[Path]:
    return sorted(p for p in folder.glob("*") if p.name not in CLUTTER and p.name[0] != ".")


def _unwrapped(path: Path) -> Path:
    """Look into a folder that holds one zip and no code, as a course's site exports them."""
    zips = [entry for entry in _listing(path) if entry.suffix.lower() == ".zip" and entry.is_file()]
    is_own = len(zips) == 1 and not zips[0].is_symlink()
    return zips[0] if is_own and not any(path.rglob("model.py")) else path


def _may_hold_a_model(path: Path) -> bool:
    if path.is_dir():
        return any(path.rglob("model.py"))
    try:
        with zipfile.ZipFile(path) as archive:
            names = (name.replace("\\", "/") for name in archive.namelist())
            return any(PurePosixPath(name).name == "model.py" for name in names)
    except (OSError, ValueError, RuntimeError, zipfile.BadZipFile):
        return path.suffix.lower() == ".zip"
