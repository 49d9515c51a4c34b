"""Where the kit's own files are, in a checkout and in an installed package alike."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Union

PathLike = Union[str, "os.PathLike[str]"]

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "_kit" if (PACKAGE / "_kit").is_dir() else PACKAGE.parent
TEMPLATES = PACKAGE / "templates"


def sample(name: str) -> Path:
    """Return a folder of the starting kit that we are in, or else the packaged one."""
    return Path(name).resolve() if Path(name).is_dir() else ROOT / name
