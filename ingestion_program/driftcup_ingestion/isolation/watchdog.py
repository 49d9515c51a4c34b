"""The clock and the gauges of one child, and the thread that enforces their limits."""

from __future__ import annotations

import itertools
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import SubmissionError
from ..settings import DEFAULT_DISK_MB
from .processes import ProcessTree
from .scratch import MAX_FILES, DiskGauge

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
    disk_mb: int = DEFAULT_DISK_MB

    @property
    def processes(self) -> int:
        """The most processes."""
        return 250 + 4 * len(self.cpus)

    @property
    def handles(self) -> int:
        """The most threads, and the most open files. Each of a pool's workers has many of both."""
        return 4000 + 4 * len(self.cpus) ** 2

    def ceilings(self) -> dict[str, int]:
        """Return the kernel's own limits, set so that the watchdog's are passed first."""
        ceilings = {
            "RLIMIT_FSIZE": 2 * self.disk_mb * MEGABYTE,
            "RLIMIT_NOFILE": 2 * self.handles,
            "RLIMIT_CORE": 0,
        }
        with suppress(OSError, ValueError, IndexError):  # it counts the user's other threads too
            others = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
            ceilings["RLIMIT_NPROC"] = others + self.handles + self.processes
        return ceilings


class Watchdog:
    """Keeps a child's accounts, and calls `stop` once it passes a limit.

    The clock starts now. While it is paused the child's processes are stopped; if they contrive
    to run anyway, the processor time that they take is charged.
    """

    def __init__(
        self,
        tree: ProcessTree,
        limits: Limits,
        stop: Callable[[], None],
        disk: DiskGauge | None = None,
    ) -> None:
        self.verdict: SubmissionError | None = None
        self._tree = tree
        self._limits = limits
        self._stop = stop
        self._disk = disk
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
            peak = self._peak
            self._peak = 0
        return round(peak / MEGABYTE, 1)

    def pause(self) -> None:
        """Stop the child and the clock, and judge the limits."""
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

    def refund(self, seconds: float) -> None:
        """Take time that was not the model's off the clock."""
        with self._lock:
            self._charged -= seconds

    def close(self) -> None:
        """Stop watching, and stop the clock for good."""
        self._closed.set()
        self._thread.join()
        self._stop_clock()

    def _stop_clock(self) -> None:
        self._charged = self.seconds_used()
        self._running_since = None

    def _watch(self) -> None:
        polls = itertools.count()
        while not self.verdict and not self._closed.wait(POLL_SECONDS):
            with self._lock:
                if self._running_since is not None and next(polls) % POLLS_PER_LISTING == 0:
                    self._tree.refresh(quickly=False)
                    self._tree.pin(self._limits.cpus)
                self._judge()

    def _judge(self) -> None:
        if not self.verdict:  # a flood comes first, since it makes the other gauges slow
            self.verdict = self._flood() or self._memory() or self._space() or self._time()
            if self.verdict:
                self._stop()

    def _flood(self) -> SubmissionError | None:
        limits = self._limits
        fewer = "reuse a pool of info.cores workers"
        if len(self._tree.pids) > limits.processes:
            return SubmissionError(
                "too_many_processes", f"over {limits.processes} processes at once; {fewer}"
            )
        threads, files = self._tree.threads_and_files()
        if threads > limits.handles:
            return SubmissionError(
                "too_many_processes", f"over {limits.handles} threads at once; {fewer}"
            )
        if files > limits.handles:
            return SubmissionError(
                "too_many_files",
                f"over {limits.handles} open files at once; close them, or start fewer workers",
            )
        return None

    def _memory(self) -> SubmissionError | None:
        memory = self._tree.memory(self._limits.memory_mb * MEGABYTE)
        self._peak = max(self._peak, memory)
        if memory <= self._limits.memory_mb * MEGABYTE:
            return None
        return SubmissionError(
            "out_of_memory",
            f"out of memory: the submission's processes took {memory // MEGABYTE} MB, "
            f"over the limit of {self._limits.memory_mb} MB",
        )

    def _space(self) -> SubmissionError | None:
        limit = self._limits.disk_mb * MEGABYTE
        size, files = self._disk.usage(self._tree.pids, limit) if self._disk else (0, 0)
        if size <= limit and files <= MAX_FILES:
            return None
        what = (
            f"{self._limits.disk_mb} MB"
            if size > limit
            else f"{MAX_FILES:,} files, or nested too deep"
        )
        return SubmissionError(
            "out_of_disk",
            f"out of disk: the submission's files are over {what}; delete those not needed",
        )

    def _time(self) -> SubmissionError | None:
        if self.seconds_left():
            return None
        return SubmissionError(
            "out_of_time",
            f"out of time: the budget of {self._limits.seconds:.4g} s is used up; "
            "plan with info.time_left()",
        )
