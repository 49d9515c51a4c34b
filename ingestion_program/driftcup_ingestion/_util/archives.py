"""Listing and unpacking the files of a zip or a tar archive alike."""

from __future__ import annotations

import os
import posixpath
import shutil
import stat
import tarfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
PACKED = (".zip", *TARS, ".rar", ".7z", ".gz")  # also those that cannot be opened
CLUTTER = {
    *("__pycache__", "__MACOSX", ".DS_Store", ".git", ".ipynb_checkpoints"),
    *(".mypy_cache", ".pytest_cache", ".ruff_cache"),
}
_UTF8_FLAG = 0x800
_LONGEST_PATH = 4096


class EscapeError(Exception):
    """An entry's name, which is the message, leads out of the folder that it is unpacked in."""


class TooLargeError(Exception):
    """An archive or a folder is over a limit, which is the message."""


@dataclass(frozen=True)
class ArchiveEntry:
    """A file in an archive. Reading it never yields more than its `size`.

    For a symbolic link, `link` is the path that it holds.
    """

    name: PurePosixPath
    size: int
    mode: int
    open: Callable[[], Any]
    link: str = ""

    @property
    def escapes(self) -> bool:
        """Whether its name leads out of the folder that it is unpacked in."""
        return self.name.is_absolute() or ".." in self.name.parts or ":" in str(self.name)[1:2]


def is_clutter(name: PurePosixPath) -> bool:
    """Tell what editors and operating systems leave behind."""
    return not CLUTTER.isdisjoint(name.parts) or name.name.startswith("._")


@contextmanager
def open_entries(path: Path) -> Iterator[Iterator[ArchiveEntry]]:
    """Yield an archive's files one by one, so that a caller can stop at a limit."""
    if path.name.lower().endswith(TARS):
        with tarfile.open(path) as tar:
            yield _tar_entries(tar)
    else:
        with zipfile.ZipFile(path) as archive:
            yield _zip_entries(archive)


def safe_entries(
    entries: Iterable[ArchiveEntry], max_bytes: int, max_files: int
) -> dict[PurePosixPath, ArchiveEntry]:
    """Return, by name, the entries that are no clutter. Nothing is read before all are checked.

    Raises
    ------
    EscapeError, TooLargeError
    """
    wanted = {}
    size = 0
    for count, entry in enumerate((e for e in entries if e.escapes or not is_clutter(e.name)), 1):
        if entry.escapes:
            raise EscapeError(entry.name)
        size += entry.size
        check_size(count, size, max_bytes, max_files)
        wanted[entry.name] = entry
    return wanted


def check_size(files: int, size: int, max_bytes: int, max_files: int) -> None:
    """Raise TooLargeError if so many files of this size in all are over a limit."""
    if size > max_bytes:
        raise TooLargeError(f"{max_bytes >> 30} GB")
    if files > max_files:
        raise TooLargeError(f"{max_files:,} files")


def without_links(
    entries: Mapping[PurePosixPath, ArchiveEntry],
) -> dict[PurePosixPath, ArchiveEntry]:
    """Take a zip's links for plain files, as pip and the platforms do."""
    return {name: replace(entry, link="") for name, entry in entries.items()}


def write_entries(entries: Mapping[PurePosixPath, ArchiveEntry], target: Path) -> None:
    """Write entries from `safe_entries` under these names.

    A link that leads out of `target` is made to lead to the null device, so that whatever reads
    the folder can refuse it.
    """
    for name, entry in entries.items():
        path = target / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not entry.link:
            with entry.open() as source, path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            if entry.mode & stat.S_IXUSR:
                path.chmod(0o755)
    for name, entry in entries.items():  # last, so that nothing is written through one
        if entry.link:
            end = posixpath.normpath(name.parent / entry.link)
            stays = not posixpath.isabs(end) and end.split("/")[0] != ".."
            path = target / name
            path.symlink_to(os.path.relpath(target / end, path.parent) if stays else os.devnull)


def _tar_entries(tar: tarfile.TarFile) -> Iterator[ArchiveEntry]:
    files: dict[PurePosixPath, tarfile.TarInfo] = {}
    for entry in tar:
        name = PurePosixPath(_composed(entry.name))
        if entry.issym():
            yield ArchiveEntry(name, 0, entry.mode, bytes, _composed(entry.linkname))
        elif entry.isfile() or entry.islnk():  # the second is another name of an earlier file
            file = files[PurePosixPath(_composed(entry.linkname))] if entry.islnk() else entry
            files[name] = file
            yield ArchiveEntry(name, file.size, file.mode, partial(tar.extractfile, file))


def _zip_entries(archive: zipfile.ZipFile) -> Iterator[ArchiveEntry]:
    for entry in archive.infolist():
        name = entry.filename
        mode = entry.external_attr >> 16
        link = ""
        if not entry.flag_bits & _UTF8_FLAG:  # which Info-ZIP and macOS do not set
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        name = _composed(name.replace("\\", "/"))
        if stat.S_ISLNK(mode) and entry.file_size < _LONGEST_PATH:
            link = _composed(os.fsdecode(archive.read(entry)))
        if not name.endswith("/"):
            content = partial(archive.open, entry)
            yield ArchiveEntry(PurePosixPath(name), entry.file_size, mode, content, link)


def _composed(name: str) -> str:
    """Join accents to their letters, as code spells them; macOS stores them apart."""
    return unicodedata.normalize("NFC", name)
