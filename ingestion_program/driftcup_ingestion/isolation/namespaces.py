"""Giving the child its own ``/dev/shm``, System V objects and queues, which end with it."""

from __future__ import annotations

import os
import struct
from collections.abc import Sequence
from contextlib import suppress

from .kernel import libc

SHM = "/dev/shm"
_NEW_MOUNTS = 0x20000
_NEW_IPC = 0x8000000
_NEW_USER = 0x10000000
_BIND = 0x1000
_RECURSIVE = 0x4000
_PRIVATE = 0x40000
_MOUNT_SETATTR = 442
_HERE = -100
_AT_RECURSIVE = 0x8000
_READ_ONLY = 1


def enter(shm: str, writable: Sequence[str]) -> None:
    """Move this process to new namespaces, in which the folder `shm` is ``/dev/shm``.

    All but the `writable` folders is mounted read-only. That keeps files' modes and times from
    being changed, which Landlock does not. After an OSError the process is of no use.
    """
    user = os.geteuid()
    group = os.getegid()
    try:
        libc("unshare", _NEW_MOUNTS | _NEW_IPC)  # root would lose its reach in a user namespace
    except PermissionError:
        libc("unshare", _NEW_USER | _NEW_MOUNTS | _NEW_IPC)
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, line in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(line)
    libc("mount", None, b"/", None, _RECURSIVE | _PRIVATE, None)  # so that no mount reaches out
    _bind(shm, SHM)
    for folder in writable:
        _bind(folder, folder)
    with suppress(OSError):  # before Linux 5.12
        _set_read_only("/", True, _AT_RECURSIVE)
        for folder in (*writable, SHM):
            _set_read_only(folder, False)
    os.chdir(os.getcwd())


def _bind(source: str, target: str) -> None:
    libc("mount", os.fsencode(source), os.fsencode(target), None, _BIND, None)


def _set_read_only(path: str, value: bool, flags: int = 0) -> None:
    to_set = _READ_ONLY if value else 0
    to_clear = 0 if value else _READ_ONLY
    change = struct.pack("4Q", to_set, to_clear, 0, 0)
    libc("syscall", _MOUNT_SETATTR, _HERE, os.fsencode(path), flags, change, len(change))
