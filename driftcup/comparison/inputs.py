"""What a run can read besides its submission and its data, summed up so that a change shows."""

from __future__ import annotations

import hashlib
import json
import os
import platform
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import driftcup_ingestion
from driftcup_ingestion import (
    Echo,
    Settings,
    SubmissionError,
    Ticker,
    batches_folder,
    cache_folder,
    choose_interpreter,
    digest_file,
    reachable,
)

STAMPS_VERSION = 1
# File systems round their times, so a file that is newer than this could change again unnoticed.
SETTLED_SECONDS = 3


@dataclass(frozen=True)
class Inputs:
    """A digest of it all, and the versions of the run's Python and packages."""

    digest: str
    versions: dict[str, str]


class InputsReader:
    """Works out runs' inputs, and reads the folders that they share only once."""

    def __init__(self, hidden: Collection[Path], echo: Echo) -> None:
        self._hidden = {*hidden, batches_folder()}
        self._echo = echo
        self._tick = Ticker(echo)
        self._digests: dict[str, str] = {}

    def read(self, submission: Path, settings: Settings) -> Inputs:
        """Cover the harness, the Python and its variables, and what ``--allow-read`` names.

        This builds the submission's environment, if it has one.
        """
        try:
            python = choose_interpreter(submission, settings, self._hidden, self._echo)
        except SubmissionError as failure:  # which its runs will report
            return Inputs(failure.status, {})
        importable = [root for root in python.roots if root != python.base]
        variables = python.variables(Path(), cores=1, seed=0)
        del variables["PATH"]  # which differs from shell to shell
        roots = [*driftcup_ingestion.__path__, *importable, *settings.allow_read]
        installed = set(reachable(importable, self._hidden))
        digests = [self._digest(path, path in installed) for path in reachable(roots, self._hidden)]
        text = json.dumps([digests, variables, python.versions], sort_keys=True)
        return Inputs(hashlib.sha256(text.encode()).hexdigest(), python.versions)

    def _digest(self, root: str, is_installed: bool) -> str:
        if root not in self._digests:
            self._digests[root] = self._recall(root) if is_installed else self._hash(root)
        return self._digests[root]

    def _recall(self, root: str) -> str:
        """Hash a Python's folder, unless the cache has its digest and no file has been touched."""
        name = hashlib.sha256(os.fsencode(f"{STAMPS_VERSION}\0{platform.node()}\0{root}"))
        note = cache_folder() / "digests" / name.hexdigest()
        started = time.time()
        stamps, last_change = self._stamps(root)
        with suppress(OSError, ValueError, TypeError, KeyError):
            return json.loads(note.read_bytes())[stamps]
        digest = self._hash(root)
        if last_change < started - SETTLED_SECONDS:
            with suppress(OSError):  # a full or read-only cache only costs speed
                note.parent.mkdir(parents=True, exist_ok=True)
                note.write_text(json.dumps({stamps: digest}))
        return digest

    def _stamps(self, root: str) -> tuple[str, float]:
        """Return a digest of all files' names and stamps, and the time of the last change."""
        digest = hashlib.sha256()
        last_change = 0.0
        for path in self._walk(root):
            digest.update(os.fsencode(f"{path}\0"))
            with suppress(OSError):
                facts = os.lstat(path)
                if not stat.S_ISDIR(facts.st_mode):  # whose times change with its byte code
                    digest.update(f"{_stamp(facts)}\0".encode())
                    last_change = max(last_change, facts.st_ctime)
        return digest.hexdigest(), last_change

    def _hash(self, root: str) -> str:
        digest = hashlib.sha256()
        for path in self._walk(root):
            digest.update(os.fsencode(f"{path.removeprefix(root)}\0{_content(path)}"))
        return digest.hexdigest()

    def _walk(self, root: str) -> Iterator[str]:
        for path in _files(root):
            self._tick(f"looking for changes in {root}")
            yield path


def _files(root: str) -> Iterator[str]:
    yield root
    for folder, subfolders, names in os.walk(root):
        # The standard library holds packages that are not on a virtual environment's path.
        unused = ("__pycache__", "site-packages") if "os.py" in names else ("__pycache__",)
        subfolders[:] = sorted(name for name in subfolders if name not in unused)
        yield from (os.path.join(folder, name) for name in sorted(names + subfolders))


def _content(path: str) -> str:
    with suppress(OSError):  # what we cannot read, a run cannot either
        facts = os.lstat(path)  # a link leads only to what is covered, or cannot be read
        if stat.S_ISREG(facts.st_mode):
            return _hashed(path, _stamp(facts))
    return os.readlink(path) if os.path.islink(path) else ""


def _stamp(facts: os.stat_result) -> tuple[int, ...]:
    """Return what changes when a file is written. No program can set the last of these."""
    return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


@lru_cache(maxsize=200_000)
def _hashed(path: str, stamp: tuple[int, ...]) -> str:
    """Hash a file, unless this process has done so since its `stamp` last changed."""
    return digest_file(Path(path))
