"""Telling a folder of many people's submissions from a single submission."""

from __future__ import annotations

import itertools
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from driftcup_ingestion.archives import is_clutter, open_members

from .console import Echo, printable
from .downloads import as_folder, is_archive, listing

# Somebody handed these in, so they fail by name instead of going unnoticed.
MEANT = (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz", ".py", ".ipynb")


def hand_ins(
    folder: Path, alone: bool, untrusted: bool, echo: Echo, others: Collection[Path] = ()
) -> dict[str, Path]:
    """Return the submissions in a folder, by name; or nothing, if it is a submission itself.

    One model in a subfolder may be either. It is a hand-in only if the folder was named `alone`,
    and is `untrusted`. `others` are folders that hold none, such as the data.
    """
    if alone and is_archive(folder) and _holds_several(folder):
        folder = as_folder(folder)
    expected = alone and untrusted
    loose = folder / "model.py"
    if not folder.is_dir() or (loose.exists() and not expected):
        return {}
    entries = [
        p for p in listing(folder) if not any(o.is_relative_to(os.path.realpath(p)) for o in others)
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


def _unwrapped(path: Path) -> Path:
    """Look into a folder that holds one zip and no code, as a course's site exports them."""
    zips = [entry for entry in listing(path) if entry.suffix.lower() == ".zip" and entry.is_file()]
    is_own = len(zips) == 1 and not zips[0].is_symlink()
    return zips[0] if is_own and not any(path.rglob("model.py")) else path


def _may_hold_a_model(path: Path) -> bool:
    if path.is_dir():
        return any(path.rglob("model.py"))
    if not is_archive(path):
        return False
    try:
        with open_members(path) as members:
            names = (member.name for member in itertools.islice(members, 100_000))
            return any(name.name == "model.py" for name in names)
    except Exception:  # a broken archive was meant for one
        return True


def _holds_several(path: Path) -> bool:
    """Tell an archive of hand-ins, as a course's site exports it, from one submission's."""
    with suppress(Exception), open_members(path) as members:
        names = [member.name for member in members if not is_clutter(member.name)]
        models = [len(name.parts) for name in names if name.name == "model.py"]
        zips = [name for name in names if name.suffix.lower() == ".zip"]
        if len(models) == 1 and len({name.parts[: models[0] - 1] for name in names}) == 1:
            return False  # everything lies beside that model.py
        return 1 not in models and (models.count(min(models, default=0)) + len(zips) > 1)
    return False


def rival_models(path: Path) -> str:
    """Say which ``model.py`` is run, if a submission has another that is no part of that one."""
    names: list[PurePosixPath] = []
    with suppress(Exception):  # running it will name the fault
        if path.is_dir():
            names = [PurePosixPath(p.relative_to(path).as_posix()) for p in path.rglob("model.py")]
        else:
            with open_members(path) as members:
                names = [member.name for member in members if member.name.name == "model.py"]
    own = (name for name in names if not is_clutter(name) and "site-packages" not in name.parts)
    first, *rest = sorted(own, key=lambda name: len(name.parts)) or [PurePosixPath()]
    rivals = [n for n in rest if first.parent not in n.parents and len(n.parts) > len(first.parts)]
    return printable(f"{first} is run, and not {rivals[0]}", 300) if rivals else ""
