"""Parsed batches on disk, so that the same text is parsed only once.

An entry is named after a digest of the file's content and of the parser's state. It is an encoded
batch and a checksum. Whatever goes wrong here only costs a parse.
"""

from __future__ import annotations

import hashlib
import mmap
import os
import re
import shutil
import tempfile
import time
import zlib
from contextlib import suppress
from pathlib import Path

from .._util.cache import cache_folder
from ..child.wire import STABLE_CODES
from ..settings import Settings
from .batch_bytes import BATCH_FORMAT, decode_batch, encode_batch
from .parser import BatchParser, ParsedBatch

SMALL_BYTES = 256 << 10
MAX_BYTES = 20 << 30
RECENT_SECONDS = 3  # some file systems cannot tell two changes apart within two seconds
_OURS = re.compile(r"[0-9a-f]{64}|partial-\w{8}")


def batches_folder() -> Path:
    """Where parsed batches are kept. No submission may read it."""
    return (cache_folder() / "batches").resolve()


def open_cache(settings: Settings) -> BatchCache | None:
    """Return the cache, if a run is to use it."""
    return None if settings.no_cache else BatchCache(batches_folder())


class BatchCache:
    """One run's use of the cache. To make room it removes what has gone unused the longest.

    It never removes what was used since the run began, so that a dataset too large for the cache
    keeps its first batches there.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._began = time.time()
        self._room = 0  # that is known to be left

    def read(self, parser: BatchParser, path: Path) -> ParsedBatch:
        """Return what ``parser.read(path)`` does."""
        before = path.stat()
        if before.st_size < SMALL_BYTES:  # as quick to parse
            return parser.read(path)
        is_recent = time.time() - before.st_ctime < RECENT_SECONDS
        entry = self._folder / _key(parser, path)
        if batch := _load(entry):
            return parser.learn(batch)
        batch = parser.parse(path)
        with suppress(OSError):
            if _stamp(path.stat()) == _stamp(before) and (
                not is_recent or _key(parser, path) == entry.name
            ):
                self._store(entry, batch)
        return parser.learn(batch)

    def _store(self, entry: Path, batch: ParsedBatch) -> None:
        parts = encode_batch(batch)
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        if not self._make_room(4 + sum(memoryview(part).nbytes for part in parts)):
            return
        descriptor, partial = tempfile.mkstemp(prefix="partial-", dir=self._folder)
        try:
            with open(descriptor, "wb") as file:
                checksum = zlib.crc32(entry.name.encode())
                for part in parts:
                    file.write(part)
                    checksum = zlib.crc32(part, checksum)
                file.write(checksum.to_bytes(4, "big"))
            os.replace(partial, entry)
        finally:
            Path(partial).unlink(missing_ok=True)

    def _make_room(self, size: int) -> bool:
        if size > self._room:
            ours = (path for path in self._folder.iterdir() if _OURS.fullmatch(path.name))
            entries = sorted(((p.stat(), p) for p in ours), key=lambda pair: pair[0].st_mtime)
            used = sum(facts.st_size for facts, _ in entries)
            room = min(MAX_BYTES, (used + shutil.disk_usage(self._folder).free) // 4) - used
            for facts, path in entries:
                if size <= room or facts.st_mtime > self._began - RECENT_SECONDS:
                    break
                path.unlink(missing_ok=True)
                room += facts.st_size
            if size > room:
                return False
            self._room = min(room, MAX_BYTES // 200)  # then look again, as other runs write too
        self._room -= size
        return True


def _stamp(facts: os.stat_result) -> tuple[int, ...]:
    return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


def _key(parser: BatchParser, path: Path) -> str:
    digest = hashlib.sha256(b"%d %d %b" % (BATCH_FORMAT, STABLE_CODES, parser.state()))
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 18):
            digest.update(block)
    return digest.hexdigest()


def _load(entry: Path) -> ParsedBatch | None:
    with suppress(OSError, ValueError, KeyError, TypeError), entry.open("rb") as file:
        whole = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        checksum = zlib.crc32(memoryview(whole)[:-4], zlib.crc32(entry.name.encode()))
        if whole[-4:] != checksum.to_bytes(4, "big"):
            return None
        batch = decode_batch(whole)
        with suppress(OSError):
            os.utime(entry)
        return batch
    return None
