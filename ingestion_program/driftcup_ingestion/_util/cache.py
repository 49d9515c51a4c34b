"""The folder that keeps built environments and parsed batches."""

from __future__ import annotations

import os
from pathlib import Path


def cache_folder() -> Path:
    """Where they are kept: ``$DRIFTCUP_CACHE``, or else the user's cache folder."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "driftcup"
    return Path(os.environ.get("DRIFTCUP_CACHE") or default).resolve()
