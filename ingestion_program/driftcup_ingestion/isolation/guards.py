"""Starting the child with the strongest guards that this machine allows."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

from . import landlock as confinement
from . import namespaces
from . import seccomp as filters
from . import shm_tracker as ledger
from .kernel import LINUX
from .scratch import LEDGER

# What becomes of the child's shared memory, best first.
PRIVATE, REMOVED, SHARED = "private", "removed", "shared"
Orders = dict[str, Any]


def start_child(orders: Orders) -> tuple[subprocess.Popen[bytes], str]:
    """Return the child, and what becomes of its shared memory. Only trying tells what works."""
    needed = [orders["scratch"], *orders["keeps"], *orders["access"]["read"]]
    if LINUX and not any(path.startswith(os.path.realpath(namespaces.SHM)) for path in needed):
        with suppress(subprocess.SubprocessError, OSError):
            return _spawn(orders, private=True), PRIVATE
    if filters.can_filter() and ledger.can_watch():
        with suppress(subprocess.SubprocessError, OSError):
            return _spawn_watched(orders), REMOVED
    return _spawn(orders), SHARED


def _spawn_watched(orders: Orders) -> subprocess.Popen[bytes]:
    import socket

    ours, theirs = socket.socketpair()
    with ours, theirs:
        child = _spawn(
            orders, hand_over=lambda listener: socket.send_fds(theirs, [b"."], [listener])
        )
        try:
            (listener,) = socket.recv_fds(ours, 1, 1)[1]
            ledger.watch(listener, child.pid, os.path.join(orders["scratch"], LEDGER))
        except OSError:
            os.killpg(child.pid, signal.SIGKILL)  # it has had no call yet
            child.wait()
            raise
    return child


def _spawn(orders: Orders, private: bool = False, hand_over: Any = None) -> subprocess.Popen[bytes]:
    scratch, access = orders["scratch"], orders["access"]
    can_filter = filters.can_filter()

    def guard() -> None:
        if private:
            namespaces.enter(os.path.join(scratch, "shm"), [scratch, *orders["keeps"]])
        _set_ceilings(orders["ceilings"])
        confinement.confine(**access)
        if can_filter:
            some_ports = access["ports"] is not None
            listener = filters.install(access["no_network"], some_ports, bool(hand_over))
            if hand_over:
                hand_over(listener)

    return subprocess.Popen(
        orders["command"],
        cwd=orders["cwd"],
        env=orders["variables"],
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        pass_fds=orders["descriptors"],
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
