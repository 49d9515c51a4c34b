"""Starting the child with the strongest guards that this machine allows."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

from . import landlock, namespaces, seccomp, shm_tracker
from .kernel import LINUX
from .scratch import SHM_LINKS

# What becomes of the child's shared memory, best first.
PRIVATE = "private"
REMOVED = "removed"
SHARED = "shared"
ProcessSpec = dict[str, Any]


def start_child(spec: ProcessSpec) -> tuple[subprocess.Popen[bytes], str]:
    """Return the child, and what becomes of its shared memory. Only trying tells what works."""
    needed = [spec["scratch"], *spec["keeps"], *spec["access"]["read"]]
    if LINUX and not any(path.startswith(os.path.realpath(namespaces.SHM)) for path in needed):
        with suppress(subprocess.SubprocessError, OSError):
            return _spawn(spec, private=True), PRIVATE
    if seccomp.can_filter() and shm_tracker.can_watch():
        with suppress(subprocess.SubprocessError, OSError):
            return _spawn_watched(spec), REMOVED
    return _spawn(spec), SHARED


def _spawn_watched(spec: ProcessSpec) -> subprocess.Popen[bytes]:
    import socket

    ours, theirs = socket.socketpair()
    with ours, theirs:
        child = _spawn(spec, hand_over=lambda listener: socket.send_fds(theirs, [b"."], [listener]))
        try:
            (listener,) = socket.recv_fds(ours, 1, 1)[1]
            shm_tracker.watch(listener, child.pid, os.path.join(spec["scratch"], SHM_LINKS))
        except OSError:
            os.killpg(child.pid, signal.SIGKILL)  # it has had no call yet
            child.wait()
            raise
    return child


def _spawn(
    spec: ProcessSpec, private: bool = False, hand_over: Any = None
) -> subprocess.Popen[bytes]:
    scratch = spec["scratch"]
    access = spec["access"]
    can_filter = seccomp.can_filter()

    def guard() -> None:
        if private:
            namespaces.enter(os.path.join(scratch, "shm"), [scratch, *spec["keeps"]])
        _set_ceilings(spec["ceilings"])
        landlock.confine(**access)
        if can_filter:
            some_ports = access["ports"] is not None
            listener = seccomp.install(access["no_network"], some_ports, bool(hand_over))
            if hand_over:
                hand_over(listener)

    return subprocess.Popen(
        spec["command"],
        cwd=spec["cwd"],
        env=spec["variables"],
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        pass_fds=spec["descriptors"],
        start_new_session=True,
        preexec_fn=guard,
    )


def _set_ceilings(ceilings: dict[str, int]) -> None:
    """Have the kernel hold what could flood the machine between two looks of the watchdog."""
    import resource  # here, since Windows has none

    for name, ceiling in ceilings.items():
        kind = getattr(resource, name)
        limits = [ceiling if n < 0 else min(n, ceiling) for n in resource.getrlimit(kind)]
        with suppress(OSError, ValueError, OverflowError):  # macOS refuses some
            resource.setrlimit(kind, (limits[0], limits[1]))
