"""Telling a folder of many people's submissions from a single submission."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from driftcup_ingestion import (
    MAX_SUBMISSION_BYTES,
    MAX_SUBMISSION_FILES,
    PACKED,
    ArchiveEntry,
    DataError,
    Echo,
    Settings,
    UsageError,
    is_clutter,
    open_entries,
    printable,
)

from .._util.downloads import ENDINGS, is_archive, listing, unpacked, without_ending

# Somebody handed these in, so they fail by name instead of going unnoticed.
MEANT = (*PACKED, ".py", ".ipynb")
MOST_ENTRIES = 200_000


def hand_ins(
    path: Path, expected: bool, echo: Echo, others: Collection[Path] = ()
) -> dict[str, Path]:
    """Return the submissions in a folder or an export, by name; or nothing, if it is one itself.

    A single model among other folders may be either, and so may a ``model.py`` with others below
    it. They are hand-ins only if those are `expected`. `others` are folders that hold none, such as
    the data.
    """
    folder = unpacked(path) if is_archive(path) and _may_be_an_export(path) else path
    if not folder.is_dir():
        return {}
    search = _Search(others)
    loose = folder / "model.py"
    if loose.exists():
        if not expected or len(search.holders(folder)) < 2:
            return {}
        echo(f"Warning: left out {loose}, which lies loose among hand-ins; give it a folder")
    levels = search.down_to_the_class(folder, expected)
    if not levels:
        return {}
    found = search.by_name(levels[-1], loose)
    kept = {loose, *levels, *search.meant(levels[-1])}
    if skipped := [p.name for level in levels for p in search.entries(level) if p not in kept]:
        echo(printable(f"Note: left out, as no hand-in: {', '.join(skipped)}", 1000))
    return found


def refuse_loose_model(path: Path, others: Collection[Path] = ()) -> None:
    """Stop where a ``model.py`` lies beside several other models, which its code never names.

    That may be a class with a starter file, or one submission with its old versions.
    """
    models = _models(unpacked(path) if is_archive(path) and _may_be_an_export(path) else path)
    if len(models) != 1 or not models[0].is_dir():
        return
    (folder,) = models
    code = b"".join(file.read_bytes() for file in folder.glob("*.py") if file.is_file())
    names = [without_ending(holder.name) for holder in _Search(others).holders(folder)]
    strangers = [name for name in names if os.fsencode(name) not in code]
    if len(strangers) > 1:
        as_one = f"name {folder / 'model.py'}" if path.is_dir() else "unpack it, and name model.py"
        raise UsageError(
            f"{path} has a model.py beside other models ({printable(', '.join(strangers), 200)}); "
            f"if those are hand-ins, take that model.py out, and if it is all one submission, "
            f"{as_one}"
        )


def for_hand_ins(settings: Settings) -> Settings:
    """Return the settings under which hand-ins run: as strangers' code, unless they are trusted."""
    if settings.network and not settings.trusted:
        raise UsageError("hand-ins get no network; if you trust them all, add --trusted")
    return replace(settings, untrusted=not settings.trusted)


class _Search:
    """Looks for models in folders, and in the archives among them."""

    def __init__(self, others: Collection[Path]) -> None:
        self._others = others

    def entries(self, folder: Path) -> list[Path]:
        return [
            path
            for path in listing(folder)
            if not any(other.is_relative_to(os.path.realpath(path)) for other in self._others)
        ]

    def meant(self, folder: Path) -> list[Path]:
        return [p for p in self.entries(folder) if p.is_dir() or p.name.lower().endswith(MEANT)]

    def holders(self, folder: Path) -> list[Path]:
        """List the entries that hold a model."""
        return [path for path in self.entries(folder) if _models(path)]

    def down_to_the_class(self, folder: Path, expected: bool) -> list[Path]:
        """Return the folders from this one down to that with an entry for each person, if any."""
        levels = [folder]
        while len(holders := self.holders(levels[-1])) == 1:
            (only,) = holders
            if not only.is_dir() or (only / "model.py").exists():
                break
            levels.append(only)
        if len(holders) > 1:
            return levels
        is_packed = any(path.is_file() for path in holders)
        sizes = [len(self.meant(level)) for level in levels]
        if max(sizes) > 1 and (is_packed or expected):
            return levels[: sizes.index(max(sizes)) + 1]
        return (levels[:-1] or levels) if is_packed else []

    def by_name(self, folder: Path, loose: Path) -> dict[str, Path]:
        """Name a folder's hand-ins. Where it has a folder for each group, name theirs."""
        meant = [path for path in self.meant(folder) if path != loose]
        stems = [path.name if path.is_dir() else without_ending(path.name) for path in meant]
        names = [stem if stems.count(stem) == 1 else p.name for stem, p in zip(stems, meant)]
        groups = self._groups(folder)
        found = {}
        for name, path in zip(names, meant):
            if path in groups:
                found.update({f"{name}/{n}": p for n, p in self.by_name(path, loose).items()})
            else:
                found[name] = _unwrapped(path)
        return found

    def _groups(self, folder: Path) -> list[Path]:
        """Tell groups of people from people with several versions, whose names tend to recur."""
        holders = self.holders(folder)
        folders = [path for path in holders if path.is_dir() and not (path / "model.py").exists()]
        members = {path: inside for path in folders if len(inside := self.holders(path)) > 1}
        names = [member.name for inside in members.values() for member in inside]
        are_groups = 2 * len(members) > len(holders) and len(set(names)) == len(names)
        return list(members) if are_groups else []


def _models(path: Path, may_unpack: bool = True) -> list[Path]:
    """List the folders and archives with a model at or below a path. A broken archive counts."""
    if (path / "model.py").is_file():
        return [path]
    if path.is_dir():
        inside = [] if (path / "pyvenv.cfg").exists() else listing(path)
        return [found for p in inside if not p.is_symlink() for found in _models(p, may_unpack)]
    if not is_archive(path):
        return []
    members = _members(path)
    if members is None or any(member.name.name == "model.py" for member in members):
        return [path]
    is_small = (
        len(members) <= MAX_SUBMISSION_FILES
        and sum(member.size for member in members) <= MAX_SUBMISSION_BYTES
    )
    if may_unpack and is_small and any(map(_is_packed, members)):
        with suppress(DataError):
            return _models(unpacked(path), may_unpack=False)
    return []


def _unwrapped(path: Path) -> Path:
    """Return a person's one archive, which a course's site has put in folders or in another."""
    models = _models(path)
    if not models and path.is_dir():
        models = [p for p in listing(path) if is_archive(p) and not p.is_symlink()]
    return models[0] if len(models) == 1 and models[0].is_file() else path


def _may_be_an_export(archive: Path) -> bool:
    """Tell whether an archive has several models, or further archives."""
    members = _members(archive) or []
    folders = {member.name.parent for member in members if member.name.name == "model.py"}
    packed = [member for member in members if _is_packed(member)]
    if len(packed) + len(folders) > 2:  # perhaps beside a starter file
        return True
    is_outside = any(folders.isdisjoint(member.name.parents) for member in packed)
    return is_outside or sum(folders.isdisjoint(folder.parents) for folder in folders) > 1


def _members(archive: Path) -> list[ArchiveEntry] | None:
    with suppress(Exception), open_entries(archive) as members:  # running it will name the fault
        return [member for member in islice(members, MOST_ENTRIES) if not is_clutter(member.name)]
    return None


def _is_packed(member: ArchiveEntry) -> bool:
    return member.name.name.lower().endswith(ENDINGS)


def rival_models(path: Path) -> str:
    """Say which ``model.py`` is run, if a submission has another that is no part of that one."""
    names: list[PurePosixPath] = []
    with suppress(Exception):  # running it will name the fault
        if path.is_dir():
            names = [PurePosixPath(p.relative_to(path).as_posix()) for p in path.rglob("model.py")]
        else:
            with open_entries(path) as members:
                names = [member.name for member in members if member.name.name == "model.py"]
    own = (name for name in names if not is_clutter(name) and "site-packages" not in name.parts)
    first, *rest = sorted(own, key=lambda name: len(name.parts)) or [PurePosixPath()]
    rivals = [n for n in rest if first.parent not in n.parents and len(n.parts) > len(first.parts)]
    return printable(f"{first} is run, and not {rivals[0]}", 300) if rivals else ""
