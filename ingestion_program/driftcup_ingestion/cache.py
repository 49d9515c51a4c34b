"""The folder that keeps built environments and parsed batches, and the locks in it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import IO


def cache_folder() -> Path:
    """Where they are kept: ``$DRIFTCUP_CACHE``, or else the user's cache folder."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "driftcup"
    return Path(os.environ.get("DRIFTCUP_CACHE") or default).resolve()


def hold_lock(file: IO[str] | int, wait: bool) -> bool:
    """Lock a file until it is closed. Return False if another has it and we do not `wait`."""
    import fcntl  # here, since Windows has none

    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True
