"""Stopping in good order when asked to."""

from __future__ import annotations

import signal


class StopSignals:
    """Turns the first request to stop into KeyboardInterrupt, so that a run can clear up."""

    def __init__(self) -> None:
        self._received: list[int] = []
        numbers = [signal.SIGINT, signal.SIGTERM]
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
            numbers.append(signal.SIGHUP)
        for number in numbers:
            signal.signal(number, self._interrupt)

    def exit_code(self) -> int:
        """Return the code by which a shell knows what stopped a program."""
        return 128 + (self._received[0] if self._received else signal.SIGINT)

    def _interrupt(self, number: int, _frame: object) -> None:
        self._received.append(number)
        if len(self._received) == 1:  # a second signal must not cut the clearing up short
            raise KeyboardInterrupt
