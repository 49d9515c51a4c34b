"""Telling whether files are the same as before."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path


def digest_files(root: Path, paths: Iterable[Path]) -> str:
    """Hash the files among `paths`: their content, and their names from `root` on."""
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, paths)):
        digest.update(os.fsencode(f"{path.relative_to(root)}\0{path.stat().st_size}\0"))
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
