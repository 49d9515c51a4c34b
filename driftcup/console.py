"""Printing for people."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from functools import partial

Echo = Callable[[str], None]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def progress_printer(quiet: bool) -> Echo:
    """Return the function that shows a line of progress, or drops it if `quiet`."""
    return (lambda line: None) if quiet else partial(print, flush=True)


class Ticker:
    """Passes on a line of progress every few seconds, so that quick work stays silent."""

    def __init__(self, echo: Echo, seconds: float = 3) -> None:
        self._echo, self._seconds, self._last = echo, seconds, time.monotonic()

    def __call__(self, line: str) -> None:
        if time.monotonic() - self._last >= self._seconds:
            self._echo(printable(line, 500))
            self._last = time.monotonic()


def printable(text: str, limit: int) -> str:
    """Cut users' text to length, and keep it from steering the terminal."""
    return _CONTROL.sub("?", text[:limit])
