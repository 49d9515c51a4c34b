"""Where the kit's own files are, in a checkout and in an installed package alike."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Union

PathLike = Union[str, "os.PathLike[str]"]

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "_kit" if (_PACKAGE / "_kit").is_dir() else _PACKAGE.parent
TEMPLATES = _PACKAGE / "templates"


def sample(name: str) -> Path:
    """Return a folder of the starting kit that we are in, or else the packaged one."""
    return Path(name).resolve() if Path(name).is_dir() else ROOT / name
