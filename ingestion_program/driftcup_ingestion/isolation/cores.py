"""Choosing cores for a run, so that runs on one machine keep out of each other's way."""

from __future__ import annotations

import os
import platform
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .._util.cache import cache_folder
from .._util.locks import locked


def usable_cores() -> list[int]:
    """Return the numbers of the cores that this thread may run on."""
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


@contextmanager
def claim_cores(count: int | None, wait: bool = False) -> Iterator[set[int]]:
    """Pin this thread, and so the processes that it starts, to `count` cores.

    Cores that no other run has claimed come first. If too few are free, share, or `wait`.
    """
    usable = usable_cores()
    count = min(count or len(usable), len(usable))
    if count == len(usable) and not wait:
        yield set(usable)
        return
    # Named after the machine, since workers on several may share a home folder.
    folder = cache_folder() / "cores" / platform.node()
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as claims:
        while len(free := _claim(folder, usable, count, claims)) < count and wait:
            claims.close()
            time.sleep(0.1)
        chosen = set([*free, *(core for core in usable if core not in free)][:count])
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, chosen)
            claims.callback(os.sched_setaffinity, 0, usable)
        yield chosen


def _claim(folder: Path, usable: list[int], count: int, claims: ExitStack) -> list[int]:
    free: list[int] = []
    for core in usable:
        if len(free) == count:
            break
        if claims.enter_context(locked(folder / str(core), wait=False)) is not None:
            free.append(core)
    return free
