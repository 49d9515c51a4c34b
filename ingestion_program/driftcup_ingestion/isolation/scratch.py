"""A child's scratch folder: its layout, how much it holds, and its removal."""

from __future__ import annotations

import os
import shutil
import stat
import subprocess
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress

from .shm_tracker import made

WRITABLE = ("work", "tmp", "shm")
SHM_LINKS = "links"
MAX_FILES = 250_000
LEAST_BYTES = 4096  # what a file counts for, so that empty ones are not free
SHARE_OF_TIME = 0.02  # for scanning


class DiskGauge:
    """Measures what a run has added to its scratch folder, to ``/dev/shm`` and to `others`.

    Walking a full folder is slow. So it is done only now and then, or when the file systems have
    lost enough room for a limit to be in doubt.
    """

    def __init__(self, scratch: str, others: Iterable[str] = ()) -> None:
        self._scratch = scratch
        self._given = (0, 0)
        self._folders = [*(os.path.join(scratch, name) for name in WRITABLE), *others]
        self._given = self._scan(())
        self._used = (0, 0)
        self._room = self._free()
        self._next_scan = 0.0

    def usage(self, pids: Iterable[int], limit: int) -> tuple[int, int]:
        """Return the bytes and the files. Deleted files count while one of `pids` has them open."""
        started = time.monotonic()
        room = self._free()
        lost = [before - now for before, now in zip(self._room, room)]
        left = limit - self._used[0], MAX_FILES - self._used[1]
        if started > self._next_scan or any(2 * gone > rest for gone, rest in zip(lost, left)):
            self._used = self._scan(pids)
            self._room = room
            took = time.monotonic() - started
            self._next_scan = started + took / SHARE_OF_TIME
        return self._used

    def _free(self) -> tuple[int, int]:
        systems = [os.statvfs(path) for path in (self._scratch, "/dev/shm") if os.path.isdir(path)]
        files = sum(system.f_ffree for system in systems)
        return sum(
            system.f_bfree * system.f_frsize for system in systems
        ) + files * LEAST_BYTES, files

    def _scan(self, pids: Iterable[int]) -> tuple[int, int]:
        sizes: dict[tuple[int, int], int] = {}
        paths = self._folders + made(os.path.join(self._scratch, SHM_LINKS))
        for path in paths:  # it grows
            if len(paths) > MAX_FILES + self._given[1] or len(path) > 4000:  # or too deep to follow
                return 0, MAX_FILES + 1
            with suppress(OSError):
                facts = os.lstat(path)
                sizes[facts.st_dev, facts.st_ino] = max(512 * facts.st_blocks, LEAST_BYTES)
                if stat.S_ISDIR(facts.st_mode):
                    if facts.st_mode & 0o500 != 0o500:
                        os.chmod(path, facts.st_mode | 0o500)
                    paths += [os.path.join(path, name) for name in os.listdir(path)]
        for folder in (f"/proc/{pid}/fd" for pid in pids):
            with suppress(OSError):
                for name in os.listdir(folder):
                    with suppress(OSError):
                        facts = os.stat(f"{folder}/{name}")
                        if stat.S_ISREG(facts.st_mode) and not facts.st_nlink:
                            sizes[facts.st_dev, facts.st_ino] = 512 * facts.st_blocks
        return sum(sizes.values()) - self._given[0], len(sizes) - self._given[1]


def make_scratch() -> str:
    """Make a scratch folder under ``TMPDIR``."""
    scratch = os.path.realpath(tempfile.mkdtemp(prefix="driftcup-"))
    for name in (*WRITABLE, SHM_LINKS):
        os.mkdir(os.path.join(scratch, name))
    return scratch


def short_name(scratch: str) -> str:
    """Return a path to the child's ``TMPDIR`` that leaves room for a Unix socket's name."""
    home = os.path.join(scratch, "tmp")
    link = _link(scratch)
    if len(os.fsencode(home)) > 60:
        with suppress(OSError):
            os.symlink(home, link)
            return link
    return home


def _link(scratch: str) -> str:
    return f"/tmp/{os.path.basename(scratch)}-tmp"


def remove_scratch(folder: str) -> None:
    """Remove a scratch folder and what its run made in ``/dev/shm``, whatever their modes."""
    with suppress(OSError):
        if os.readlink(_link(folder)) == os.path.join(folder, "tmp"):
            os.unlink(_link(folder))
    for path in [*made(os.path.join(folder, SHM_LINKS)), folder]:
        with suppress(OSError, RecursionError):
            if os.path.islink(path) or not os.path.isdir(path):
                os.unlink(path)
            else:
                shutil.rmtree(path)
        if os.path.isdir(path) and not os.path.islink(path):  # it is locked, or very deep
            for command in (["chmod", "-R", "u+rwX", path], ["rm", "-rf", path]):
                with suppress(OSError):
                    subprocess.run(command, capture_output=True)
