"""Noting what the child makes in a ``/dev/shm`` that it shares, as in Docker.

A file does not say which program made it. So the supervisor is shown each call that makes a name,
and keeps a link to every new one under ``/dev/shm``. Only those are counted and removed.
"""

from __future__ import annotations

import errno
import os
import re
import struct
import threading
from contextlib import suppress

from .namespaces import SHM
from .seccomp import MAKERS, NUMBERS

_RECEIVE = 0xC0502100
_ANSWER = 0xC0182101
_CARRY_ON = 1
_HERE = -100
_CALLS = {number: name for name, number in NUMBERS.items()}


def can_watch() -> bool:
    """Tell whether the kernel, as from Linux 5.5, lets a call go on after we have seen it."""
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (5, 5)


def watch(listener: int, child: int, links: str) -> None:
    """Answer the filter from now on. Raises OSError if the child's memory cannot be read."""
    os.close(os.open(f"/proc/{child}/mem", os.O_RDONLY))
    threading.Thread(target=_serve, args=(listener, links), daemon=True).start()


def made(links: str) -> list[str]:
    """List what the run has made in ``/dev/shm``. Some of it may be gone again."""
    try:
        return [os.path.join(SHM, name) for name in os.listdir(links)]
    except OSError:
        return []


def _serve(listener: int, links: str) -> None:
    import fcntl  # here, since Windows has none
    import select

    shm = os.path.join(os.path.realpath(SHM), "")
    waiting = select.poll()
    waiting.register(listener)
    while waiting.poll()[0][1] & select.POLLIN:
        with suppress(OSError):  # the caller was killed meanwhile
            notice = fcntl.ioctl(listener, _RECEIVE, bytes(80))
            number, thread, _, call, _, _, *arguments = struct.unpack("QIIiIQ6Q", notice)
            answer = 0, _CARRY_ON
            try:
                path = _path(thread, _CALLS[call], arguments)
                name = path[len(shm) :].partition("/")[0]
                if path.startswith(shm) and not os.path.lexists(shm + name):
                    with suppress(FileExistsError):
                        os.symlink(shm + name, os.path.join(links, name))
            except (OSError, OverflowError, RecursionError):
                answer = -errno.EACCES, 0
            fcntl.ioctl(listener, _ANSWER, struct.pack("QqiI", number, 0, *answer))


def _path(thread: int, call: str, arguments: list[int]) -> str:
    """Return the real path of the name that a thread is about to make."""
    position = MAKERS[call]
    own = f"/proc/{thread}"
    with open(f"{own}/mem", "rb", buffering=0) as memory:
        text = os.pread(memory.fileno(), 4096, arguments[position]).partition(b"\0")[0]
    (folder,) = struct.unpack("i4x", struct.pack("Q", arguments[position - 1]))
    relative = call.rstrip("2").endswith("at") and call != "creat" and folder != _HERE
    path = os.path.join(f"{own}/fd/{folder}" if relative else f"{own}/cwd", os.fsdecode(text))
    return os.path.realpath(re.sub(r"^/+(proc/+(thread-)?self|dev(?=/+fd/))", own, path))
