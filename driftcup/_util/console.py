"""Printing for people."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

Echo = Callable[[str], None]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def progress_printer(quiet: bool) -> Echo:
    """Return the function that shows a line of progress, or drops it if `quiet`."""
    return (lambda line: None) if quiet else partial(print, flush=True)


def printable(text: str, limit: int) -> str:
    """Cut users' text to length, and keep it from steering the terminal."""
    return _CONTROL.sub("?", text[:limit])
