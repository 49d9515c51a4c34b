"""Measuring, pausing and pinning all the processes of a submission."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress

import psutil

SECONDS_BETWEEN_COUNTS = 2.0
MOST_THREADS_TO_ASK = 100


class ProcessTree:
    """The descendants of the supervisor, as they were at the last `refresh`."""

    def __init__(self, supervisor_pid: int) -> None:
        self._supervisor = psutil.Process(supervisor_pid)
        self._members: list[psutil.Process] = []
        self._next_count = 0.0

    def refresh(self, quickly: bool = True) -> None:
        """List the processes anew. If the supervisor is gone, the last list stands."""
        if quickly and self._is_unchanged():
            return
        with suppress(psutil.Error):
            if self._supervisor.status() != psutil.STATUS_ZOMBIE:
                self._members = self._supervisor.children(recursive=True)

    def _is_unchanged(self) -> bool:
        """Ask Linux for each thread's children, which spares reading all of ``/proc``."""
        children: list[bytes] = []
        pids = self.pids
        try:
            for tasks in (f"/proc/{pid}/task" for pid in (self._supervisor.pid, *pids)):
                threads = os.listdir(tasks)
                if len(children) + len(threads) > MOST_THREADS_TO_ASK:
                    return False
                for thread in threads:
                    with open(f"{tasks}/{thread}/children", "rb", buffering=0) as file:
                        children.append(file.read())
        except OSError:
            return False
        return sorted(map(int, b" ".join(children).split())) == sorted(pids)

    @property
    def pids(self) -> list[int]:
        """The processes' ids."""
        return [process.pid for process in self._members]

    def threads_and_files(self) -> tuple[int, int]:
        """Count the threads and the open files of all processes."""
        threads = files = 0
        for process in self._members:
            with suppress(psutil.Error):
                threads += process.num_threads()
                files += process.num_fds()
        return threads, files

    def memory(self, limit: float) -> int:
        """Return the bytes in use, counting pages that forked processes share only once.

        Pages of mapped files do not count, since the kernel can drop them at any time.

        Sharing out pages is slow, and is done on the submission's cores. So it is repeated only now
        and then, or whenever the plain sum of resident sizes, which is never less, passes `limit`.
        """
        resident = {}
        for process in self._members:
            with suppress(psutil.Error):
                own = _read_bytes(f"/proc/{process.pid}/status", "RssAnon", "RssShmem")
                resident[process] = process.memory_info().rss if own is None else own
        if len(resident) < 2:
            return sum(resident.values())
        if sum(resident.values()) <= limit and time.monotonic() < self._next_count:
            return max(resident.values())
        for process in resident:
            share = _read_bytes(f"/proc/{process.pid}/smaps_rollup", "Pss_Anon", "Pss_Shmem")
            if share is not None:
                resident[process] = share
            elif not _is_alive(process):
                resident[process] = 0
        self._next_count = time.monotonic() + SECONDS_BETWEEN_COUNTS
        return sum(resident.values())

    def cpu_seconds(self) -> float:
        """Return the processor time used so far, that of ended processes included."""
        total = 0.0
        for process in [self._supervisor, *self._members]:
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    def pin(self, cpus: set[int]) -> None:
        """Send back every thread that moved itself to other cores."""
        if not hasattr(os, "sched_setaffinity"):
            return
        for process in self._members:
            with suppress(OSError):
                for thread in map(int, os.listdir(f"/proc/{process.pid}/task")):
                    if not os.sched_getaffinity(thread) <= cpus:
                        os.sched_setaffinity(thread, cpus)

    def pause(self) -> None:
        """Stop every process, looking again for any that was forked meanwhile."""
        stopped: set[psutil.Process] = set()
        for _ in range(10):
            running = set(self._members) - stopped
            if stopped and not running:
                break
            self._signal("suspend")
            stopped |= running
            self.refresh()

    def resume(self) -> None:
        """Let every process go on."""
        self._signal("resume")

    def kill(self) -> None:
        """Kill every listed process."""
        self._signal("kill")

    def _signal(self, action: str) -> None:
        for process in self._members:
            with suppress(psutil.Error):
                getattr(process, action)()


def _read_bytes(path: str, *names: str) -> int | None:
    """Add up these sizes from one of Linux's files about a process. None if it has none of them."""
    try:
        with open(path, "rb") as file:
            text = file.read().decode("latin-1")
    except OSError:
        return None
    sizes = re.findall(rf"\n(?:{'|'.join(names)}):\s*(\d+) kB", text)
    return 1024 * sum(map(int, sizes)) if sizes else None


def _is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.memory_info().rss)
    except psutil.Error:
        return False
