"""What a run can read besides its submission and its data, summed up so that a change shows."""

from __future__ import annotations

import hashlib
import json
import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import driftcup_ingestion
from driftcup_ingestion import (
    Echo,
    Settings,
    SubmissionError,
    Ticker,
    batches_folder,
    choose_interpreter,
    reachable,
)

from .file_hashes import FileHashes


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
            hashes = FileHashes(root, is_kept=is_installed)
            digest = hashlib.sha256()
            for path in _files(root):
                self._tick(f"looking for changes in {root}")
                digest.update(os.fsencode(f"{path.removeprefix(root)}\0{_content(path, hashes)}"))
            hashes.save()
            self._digests[root] = digest.hexdigest()
        return self._digests[root]


def _files(root: str) -> Iterator[str]:
    yield root
    for folder, subfolders, names in os.walk(root):
        # The standard library holds packages that are not on a virtual environment's path.
        unused = ("__pycache__", "site-packages") if "os.py" in names else ("__pycache__",)
        subfolders[:] = sorted(name for name in subfolders if name not in unused)
        yield from (os.path.join(folder, name) for name in sorted(names + subfolders))


def _content(path: str, hashes: FileHashes) -> str:
    with suppress(OSError):  # what we cannot read, a run cannot either
        facts = os.lstat(path)  # a link leads only to what is covered, or cannot be read
        if stat.S_ISREG(facts.st_mode):
            return hashes.of(path, facts)
    return os.readlink(path) if os.path.islink(path) else ""
