"""Ending a command in good order: on a user's mistake, or when asked to stop."""

from __future__ import annotations

import errno
import io
import signal
import sys
from collections.abc import Callable

from ..errors import UsageError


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


def guarded(command: Callable[[], int], keeps_work: bool = True) -> int:
    """Run a command, turning a user's mistake or a request to stop into a line and an exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' text may not fit the terminal
    signals = StopSignals()
    try:
        return command()
    except (UsageError, OSError) as error:
        is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        remedy = "; make room for --out, TMPDIR and DRIFTCUP_CACHE" if is_full else ""
        print(f"Error: {error}{remedy}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        kept = " Finished work is kept." if keeps_work else ""
        print(f"Interrupted.{kept}", file=sys.stderr)
        return signals.exit_code()
