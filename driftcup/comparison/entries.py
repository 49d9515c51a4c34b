"""From what a user names to the lines of a leaderboard."""

from __future__ import annotations

import itertools
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from driftcup_ingestion import Echo, UsageError, locate, parse_params, printable, stock_tag

from .._util.arguments import as_path, wrong_kind
from .._util.downloads import ENDINGS, is_archive, without_ending
from ..kit import PathLike
from ..submissions.hand_ins import hand_ins, refuse_loose_model, rival_models
from .collection import LEADERBOARD, MANIFEST, read_collection

FOR_MODELS = "for models in Python, call driftcup.rank({name: driftcup.evaluate(model, data), ...})"


@dataclass(frozen=True)
class Entry:
    """A line of the leaderboard: a submission under one setting.

    Parameters
    ----------
    name : str
        Its name on the leaderboard.
    submission : str or path-like
        A folder or an archive with ``model.py``.
    params : dict
        Given to the model as ``info.params``.
    python : str, optional
        Its interpreter, unless the comparison names one for all.
    hand_in : bool
        Run it as strangers' code, unless the comparison is told that it is trusted.
    """

    name: str
    submission: PathLike
    params: dict[str, Any] = field(default_factory=dict)
    python: str | None = None
    hand_in: bool = False


def list_entries(
    submissions: Any, untrusted: bool, others: Collection[Path], echo: Echo
) -> list[Entry]:
    """Return the entries, each under a name of its own. The folders `others` are no hand-ins."""
    if isinstance(submissions, Mapping) and not all(map(os.path.exists, submissions)):
        raise wrong_kind("submissions", submissions, "a list of paths", FOR_MODELS)
    is_one = isinstance(submissions, str) or not isinstance(submissions, Iterable)
    named = [submissions] if is_one else list(submissions)
    several_archives = sum(str(given).lower().endswith(ENDINGS) for given in named) > 1
    entries: list[Entry] = []
    exports: dict[PathLike, Path] = {}  # that each hand-in was found in
    for given in named:
        as_path(given.submission if isinstance(given, Entry) else given, "a submission", FOR_MODELS)
        if isinstance(given, Entry):
            entries.append(given)
            continue
        text = os.fspath(given)
        path, *axes = [text] if os.path.exists(text) else re.split(r":(?=[\w.-]+=)", text)
        for entry in _at(Path(path), len(named) == 1, untrusted, others, echo):
            if entry.hand_in and several_archives and is_archive(Path(path)):
                archive = printable(without_ending(Path(path).name), 100)
                entry = replace(entry, name=f"{archive}/{entry.name}")
            if entry.hand_in:
                exports[entry.submission] = Path(path)
            entries += _varied(entry, axes)
    for entry in entries:
        if rivals := rival_models(Path(entry.submission)):
            echo(f"Warning: of {entry.name}, {rivals}")
    counts = Counter(entry.name for entry in entries)
    for index, entry in enumerate(entries):
        if counts[entry.name] > 1:  # such as alice/model and bob/model, or bob and bob.zip
            place = Path(entry.submission)
            has_folder_twin = any(
                e is not entry and Path(e.submission) == place.with_suffix("") != place
                for e in entries
            )
            end = place.suffix if has_folder_twin else ""
            origin = exports.get(entry.submission, place.parent)
            entries[index] = replace(entry, name=f"{origin}/{entry.name}{end}")
    names = Counter(entry.name for entry in entries)
    if len(names) < max(1, len(entries)):
        twice = [name for name, count in names.items() if count > 1]
        raise UsageError(f"give at least one submission, and each only once (repeated: {twice})")
    return entries


def _at(
    path: Path, alone: bool, untrusted: bool, others: Collection[Path], echo: Echo
) -> list[Entry]:
    """Return what a path stands for: a collection, a folder of hand-ins, or one submission."""
    # A stranger's own folder may hold a collection.json too, which must not choose any names.
    if (alone or not untrusted) and (collection := read_collection(path)):
        image = collection.image if stock_tag(collection.image) else None  # as on the platform
        return [
            Entry(printable(e.owner, 200), path / e.file, python=image, hand_in=True)
            for e in collection.entries
        ]
    if path.name in (MANIFEST, LEADERBOARD) and read_collection(path.parent):
        return []  # the shell's expansion of FOLDER/*
    found = hand_ins(path, alone and untrusted, echo, others)
    if not found and not untrusted:
        refuse_loose_model(path, others)
    places = found or {locate(path).name.removesuffix(".zip"): path}
    return [
        Entry(printable(" ".join(name.splitlines()), 300), place, hand_in=bool(found))
        for name, place in places.items()
    ]


def _varied(entry: Entry, axes: list[str]) -> list[Entry]:
    """Enter a submission once for each combination of the values in ``KEY=A,B`` and the like."""
    choices = [
        [f"{key}={value}" for value in values.split(",")]
        for key, _, values in (axis.partition("=") for axis in axes)
    ]
    return [
        replace(entry, name=" ".join([entry.name, *pairs]), params=parse_params(pairs))
        for pairs in itertools.product(*choices)
    ]
