"""Listing the files of a zip or a tar archive alike."""

from __future__ import annotations

import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
CLUTTER = {
    *("__pycache__", "__MACOSX", ".DS_Store", ".git", ".ipynb_checkpoints"),
    *(".mypy_cache", ".pytest_cache", ".ruff_cache"),
}


@dataclass(frozen=True)
class Member:
    """A plain file in an archive. Reading it never yields more than its `size`."""

    name: PurePosixPath
    size: int
    mode: int
    open: Callable[[], Any]

    @property
    def escapes(self) -> bool:
        """Whether its name leads out of the folder that it is unpacked in."""
        return self.name.is_absolute() or ".." in self.name.parts or ":" in str(self.name)[1:2]


def is_clutter(name: PurePosixPath) -> bool:
    """Tell what editors and operating systems leave behind."""
    return not CLUTTER.isdisjoint(name.parts) or name.name.startswith("._")


@contextmanager
def open_members(path: Path) -> Iterator[Iterator[Member]]:
    """Yield an archive's files one by one, so that a caller can stop at a limit."""
    if path.name.lower().endswith(TARS):
        with tarfile.open(path) as tar:
            yield (
                Member(
                    PurePosixPath(entry.name),
                    entry.size,
                    entry.mode,
                    partial(tar.extractfile, entry),
                )
                for entry in tar
                if entry.isfile()
            )
        return
    with zipfile.ZipFile(path) as archive:
        names = ((entry, entry.filename.replace("\\", "/")) for entry in archive.infolist())
        yield (
            Member(
                PurePosixPath(name),
                entry.file_size,
                entry.external_attr >> 16,
                partial(archive.open, entry),
            )
            for entry, name in names
            if not name.endswith("/")
        )
