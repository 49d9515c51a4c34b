"""A small process between harness and child, which outlives both to clear up.

It reads its spec as one line of JSON, starts the child, confined, and prints what will become
of its shared memory. When the child ends, or its own standard input closes because the harness is
done or dead, it kills every descendant, removes the scratch folder and prints the exit code.
"""

from __future__ import annotations

import json
import os
import select
import signal
import sys
from contextlib import suppress
from typing import Any


def supervise(spec: dict[str, Any]) -> int | None:
    """Run the child to its end. Return its exit code, or None if it had to be killed."""
    from driftcup_ingestion.isolation import guards, landlock

    landlock.adopt_orphans()
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])  # a cluster's worker blocks some
    child, shared_memory = guards.start_child(spec)
    _tell(shared_memory)
    landlock.shield_memory()
    for descriptor in spec["descriptors"]:
        os.close(descriptor)
    try:
        while sys.stdin not in select.select([sys.stdin, woken], [], [])[0]:
            if set(os.read(woken, 4096)) != {signal.SIGCHLD}:
                break
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == child.pid:
                    return os.waitstatus_to_exitcode(ended[1])
        return None
    finally:
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
        _kill_descendants()


def _kill_descendants() -> None:
    import psutil

    with suppress(ChildProcessError):  # orphans come to us, so no child means no descendant
        while True:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    # A group dies at once, so a flood cannot fork faster than it is killed.
                    with suppress(OSError):
                        if (group := os.getpgid(process.pid)) != os.getpgrp():
                            os.killpg(group, signal.SIGKILL)
                    process.kill()
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            select.select([], [], [], 0.002)


def _tell(value: object) -> None:
    with suppress(BrokenPipeError):
        os.write(1, json.dumps(value).encode() + b"\n")


def remove_scratch(folder: str) -> None:
    """Remove all that a run has left on disk."""
    from driftcup_ingestion.isolation import scratch

    scratch.remove_scratch(folder)


if __name__ == "__main__":
    SPEC = json.loads(sys.stdin.readline())
    sys.path[:] = SPEC["path"]
    try:
        CODE = supervise(SPEC)
    finally:
        remove_scratch(SPEC["scratch"])
    _tell(CODE)
