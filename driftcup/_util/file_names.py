"""Turning people's names into file names."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable


def file_names(names: Iterable[str], suffix: str) -> dict[str, str]:
    """Give each of people's names a file name that every system takes and tells apart."""
    files: dict[str, str] = {}
    taken = set()
    for name in names:
        stem = re.sub(r"[^\w@+=. -]|^[.=@+ -]", "_", name).encode()[:150].decode(errors="ignore")
        candidates = (f"{stem}-{n}{suffix}" if n > 1 else stem + suffix for n in itertools.count(1))
        files[name] = next(file for file in candidates if file.casefold() not in taken)
        taken.add(files[name].casefold())
    return files
