"""Telling whether files are the same as before."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path


def digest_file(path: Path) -> str:
    """Hash one file's content."""
    return _digest(_blocks(path))


def digest_files(root: Path, paths: Iterable[Path]) -> str:
    """Hash the files among `paths`: their content, and their names from `root` on."""

    def pieces() -> Iterator[bytes]:
        for path in sorted(filter(Path.is_file, paths)):
            yield os.fsencode(f"{path.relative_to(root)}\0{path.stat().st_size}\0")
            yield from _blocks(path)

    return _digest(pieces())


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 16):
            yield block


def _digest(pieces: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()
