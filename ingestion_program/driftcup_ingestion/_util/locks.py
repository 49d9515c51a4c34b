"""Locks that end with the process that holds them, however it ends."""

from __future__ import annotations

import errno
import hashlib
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, wait: bool) -> Iterator[int | None]:
    """Lock a folder, or a file that is made for it, and yield the descriptor that holds the lock.

    Yields None if another has it and we do not `wait`.
    """
    import fcntl  # here, since Windows has none

    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT, 0o666)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            is_held = True
        except BlockingIOError:
            is_held = False
        except OSError:  # some network drives have no locks
            is_held = _hold_name(path, descriptor, wait)
        yield descriptor if is_held else None
    finally:
        os.close(descriptor)


def _hold_name(path: Path, descriptor: int, wait: bool) -> bool:
    """Make `descriptor` an abstract socket named after `path`: a lock for this machine alone."""
    name = b"\0driftcup-" + hashlib.sha256(os.fsencode(path.resolve())).hexdigest().encode()
    with socket.socket(socket.AF_UNIX) as holder:
        while True:
            try:
                holder.bind(name)
                os.dup2(holder.fileno(), descriptor, inheritable=False)
                return True
            except OSError as error:
                if error.errno != errno.EADDRINUSE:  # only Linux has such sockets
                    return True
            if not wait:
                return False
            time.sleep(0.1)
