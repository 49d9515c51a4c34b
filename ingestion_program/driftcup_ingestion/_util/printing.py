"""Progress for work that may or may not take long."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..submission.failures import printable

Echo = Callable[[str], None]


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
