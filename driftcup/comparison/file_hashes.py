"""Hashing a folder's files, without reading again those that have not been touched."""

from __future__ import annotations

import hashlib
import json
import os
import platform
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from driftcup_ingestion import cache_folder, digest_file

FORMAT_VERSION = 1
# File systems round their times, so a file that is newer than this could change again unnoticed.
SETTLED_SECONDS = 3


class FileHashes:
    """The hashes of the files under `root`. If `is_kept`, they pass to later processes."""

    def __init__(self, root: str, is_kept: bool) -> None:
        # Named after the machine too, since workers on several may share a home folder.
        name = hashlib.sha256(os.fsencode(f"{FORMAT_VERSION}\0{platform.node()}\0{root}"))
        self._file = cache_folder() / "digests" / name.hexdigest()
        self._is_kept = is_kept
        self._settled = time.time() - SETTLED_SECONDS
        self._earlier: dict[str, str] = {}
        self._current: dict[str, str] = {}
        if is_kept:
            with suppress(OSError, ValueError, TypeError):
                self._earlier = dict(json.loads(self._file.read_bytes()))

    def of(self, path: str, facts: os.stat_result) -> str:
        """Return a file's hash. Writing to a file changes its ctime, which no program can set."""
        stamp = f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns} {path}"
        digest = self._earlier.get(stamp) or _hashed(path, stamp)
        if facts.st_ctime < self._settled:
            self._current[stamp] = digest
        return digest

    def save(self) -> None:
        """Keep the hashes that were asked for. A full or read-only cache only costs speed."""
        if self._is_kept and self._current != self._earlier:
            with suppress(OSError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                self._file.write_text(json.dumps(self._current))  # a part of it is not JSON


@lru_cache(maxsize=200_000)
def _hashed(path: str, stamp: str) -> str:
    """Hash a file, unless this process has done so since its `stamp` last changed."""
    return digest_file(Path(path))
