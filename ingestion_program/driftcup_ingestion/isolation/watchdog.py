"""The clock and the memory gauge of one child, and the thread that enforces both."""

from __future__ import annotations

import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..errors import SubmissionError
from .processes import ProcessTree

POLL_SECONDS = 0.1
POLLS_PER_LISTING = 3  # listing the processes reads all of /proc
MEGABYTE = 1 << 20


@dataclass(frozen=True)
class Limits:
    """What one child may use: seconds on the clock, megabytes, and which cores.

    `ends` is the Unix time at which the platform's own limit falls, pauses or not.
    """

    seconds: float
    memory_mb: int
    cpus: set[int]
    ends: float


class Watchdog:
    """Keeps a child's accounts, and calls `stop` once it passes a limit.

    The clock starts now. While it is paused the child's processes are stopped; if they contrive
    to run anyway, the processor time that they take is charged.
    """

    def __init__(self, tree: ProcessTree, limits: Limits, stop: Callable[[], None]) -> None:
        self.verdict: SubmissionError | None = None
        self._tree, self._limits, self._stop = tree, limits, stop
        self._charged = 0.0
        self._running_since: float | None = time.monotonic()
        self._cpu_at_pause = 0.0
        self._peak = 0
        self._lock = threading.RLock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def seconds_used(self) -> float:
        """Return the time charged so far."""
        since = self._running_since
        return self._charged + (0.0 if since is None else time.monotonic() - since)

    def seconds_left(self) -> float:
        """Return what remains of the budget."""
        own = self._limits.seconds - self.seconds_used()
        return max(0.0, min(own, self._limits.ends - time.time()))

    def take_peak_mb(self) -> float:
        """Return the highest memory use since the last time this was asked."""
        with self._lock:
            peak, self._peak = self._peak, 0
        return round(peak / MEGABYTE, 1)

    def pause(self) -> None:
        """Stop the child and the clock, and judge both limits."""
        with self._lock:
            self._stop_clock()
            self._tree.pause()
            self._cpu_at_pause = self._tree.cpu_seconds()
            self._judge()

    def resume(self) -> None:
        """Start the clock and the child again."""
        with self._lock:
            if self._running_since is None:
                self._tree.refresh()
                self._charged += max(0.0, self._tree.cpu_seconds() - self._cpu_at_pause)
                self._running_since = time.monotonic()
                self._tree.resume()

    def close(self) -> None:
        """Stop watching, and stop the clock for good."""
        self._closed.set()
        self._thread.join()
        self._stop_clock()

    def _stop_clock(self) -> None:
        self._charged, self._running_since = self.seconds_used(), None

    def _watch(self) -> None:
        polls = itertools.count()
        while not self.verdict and not self._closed.wait(POLL_SECONDS):
            with self._lock:
                if self._running_since is not None and next(polls) % POLLS_PER_LISTING == 0:
                    self._tree.refresh()
                    self._tree.pin(self._limits.cpus)
                self._judge()

    def _judge(self) -> None:
        if self.verdict:
            return
        memory = self._tree.memory(self._limits.memory_mb * MEGABYTE)
        self._peak = max(self._peak, memory)
        if memory > self._limits.memory_mb * MEGABYTE:
            self.verdict = SubmissionError(
                "out_of_memory",
                f"out of memory: the submission's processes took {memory // MEGABYTE} MB, "
                f"over the limit of {self._limits.memory_mb} MB",
            )
        elif not self.seconds_left():
            self.verdict = SubmissionError(
                "out_of_time",
                f"out of time: the budget of {self._limits.seconds:.4g} s is used up; "
                "plan with info.time_left()",
            )
        if self.verdict:
            self._stop()
