"""Printing for people: lines of progress, and text that cannot steer a terminal."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from functools import partial

Echo = Callable[[str], None]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def progress_printer(quiet: bool) -> Echo:
    """Return the function that shows a line of progress at once, or drops it if `quiet`."""
    return (lambda line: None) if quiet else partial(print, flush=True)


def printable(text: object, limit: int) -> str:
    """Cut users' text to length, and make it safe for a terminal and for JSON."""
    return _CONTROL.sub("?", str(text)[:limit])


class Ticker:
    """Passes on a line of progress every few seconds, so that quick work stays silent."""

    def __init__(self, echo: Echo, seconds: float = 3) -> None:
        self._echo = echo
        self._seconds = seconds
        self._last = time.monotonic()

    def __call__(self, line: str) -> None:
        if time.monotonic() - self._last >= self._seconds:
            self._echo(printable(line, 500))
            self._last = time.monotonic()
