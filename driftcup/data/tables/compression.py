"""Opening files that may be compressed."""

from __future__ import annotations

import bz2
import gzip
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".lzma": lzma.open,
    ".zst": lambda path: pa.input_stream(path, "zstd"),
    ".lz4": lambda path: pa.input_stream(path, "lz4"),
}


def is_compressed(path: Path) -> bool:
    """Tell a compressed file by its name."""
    return path.suffix.lower() in OPENERS


def open_bytes(path: Path) -> IO[bytes]:
    """Open a file, and undo its compression."""
    file: IO[bytes] = OPENERS[path.suffix.lower()](path) if is_compressed(path) else path.open("rb")
    return file
