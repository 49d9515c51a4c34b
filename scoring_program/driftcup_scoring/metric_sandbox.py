"""Confining this process to computing: no user's file, no network, and no other process.

The ingestion program has a fuller sandbox, for models. This program must work without that one.
"""

from __future__ import annotations

import ctypes
import errno
import os
import platform
import struct
import sys
from collections.abc import Iterable, Iterator

# For x86-64 and for 64-bit Arm: the architecture's mark, and the numbers of seccomp and clone.
_MACHINES = {"x86_64": (0xC000003E, 317, 56), "aarch64": (0xC00000B7, 277, 220)}
# The calls that Landlock does not bar, or not on every kernel, by their numbers on the two.
_REFUSED = {
    "socket, socketpair": ([41, 53], [198, 199]),
    "execve, execveat, fork, vfork": ([59, 322, 57, 58], [221, 281]),
    "the signals": ([62, 200, 234, 129, 297], [129, 130, 131, 138, 240]),
    "chmod and chown": ([90, 91, 92, 93, 94, 260, 268], [52, 53, 54, 55]),
    "times, and truncate": ([132, 235, 261, 280, 76], [88, 45]),
    "extended attributes": ([188, 189, 190, 197, 198, 199], [5, 6, 7, 14, 15, 16]),
    "keys": ([248, 249, 250], [217, 218, 219]),
    "System V's objects, and queues": (
        [29, 30, 31, 64, 65, 66, 220, 68, 69, 70, 71, 240, 241],
        [*range(186, 197), 180, 181],
    ),
}
_FIRST_NEW_CALL = 424  # io_uring is among those from here on, and the C library can do without all
_CLONE_THREAD = 0x10000
_CAP_DAC_OVERRIDE = 2
_NO_NEW_PRIVILEGES = 38
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_WRITE = 2
_READ = 4
_LIST = 8
_LOAD = 0x20
_EQUALS = 0x15
_AT_LEAST = 0x35
_HAS_BIT = 0x45
_RETURN = 0x06
_ALLOW = 0x7FFF0000
_FAIL = 0x50000


def can_confine() -> bool:
    """Tell whether this system has both Landlock and seccomp."""
    if sys.platform != "linux" or platform.machine() not in _MACHINES or sys.maxsize < 2**32:
        return False
    try:
        _call("syscall", _MACHINES[platform.machine()][1], 2, 0, struct.pack("I", _FAIL))
        return _landlock_version() > 0
    except OSError:
        return False


def confine(readable: Iterable[str], scratch: str) -> None:
    """From now on, read only the `readable` paths, and write only in `scratch`.

    It holds for this thread and for those that it starts, so call it before there is another.
    """
    _call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    kept = _CAP_DAC_OVERRIDE if _has_capability(_CAP_DAC_OVERRIDE) else 0  # root's reach of files
    _call("capset", struct.pack("Ii", 0x20080522, 0), struct.pack("6I", kept, kept, 0, 0, 0, 0))
    everything = 2 ** min(12 + _landlock_version(), 15) - 1
    rights = {path: _READ | _LIST if os.path.isdir(path) else _READ for path in readable}
    rights.update({os.devnull: _READ | _WRITE, scratch: everything})
    rules = _call("syscall", _CREATE_RULESET, struct.pack("Q", everything), 8, 0)
    for path in filter(os.path.exists, rights):
        opened = os.open(path, os.O_PATH)
        _call("syscall", _ADD_RULE, rules, 1, struct.pack("=Qi", rights[path], opened), 0)
        os.close(opened)
    _call("syscall", _RESTRICT_SELF, rules, 0)
    steps = [struct.pack("HBBI", *step) for step in _filter()]
    program = ctypes.create_string_buffer(b"".join(steps))
    described = struct.pack("HP", len(steps), ctypes.addressof(program))
    _call("syscall", _MACHINES[platform.machine()][1], 1, 0, described)


def _filter() -> Iterator[tuple[int, int, int, int]]:
    """Yield seccomp's steps: an operation, how many to skip if true and if false, and a value."""
    machine = platform.machine()
    architecture, _, clone = _MACHINES[machine]
    unknown, denied = ((_RETURN, 0, 0, _FAIL | code) for code in (errno.ENOSYS, errno.EPERM))
    yield from ((_LOAD, 0, 0, 4), (_EQUALS, 1, 0, architecture), unknown)
    yield from ((_LOAD, 0, 0, 0), (_AT_LEAST, 0, 1, _FIRST_NEW_CALL), unknown)
    for numbers in _REFUSED.values():
        for number in numbers[list(_MACHINES).index(machine)]:
            yield from ((_EQUALS, 0, 1, number), denied)
    yield from ((_EQUALS, 0, 3, clone), (_LOAD, 0, 0, 16), (_HAS_BIT, 1, 0, _CLONE_THREAD), denied)
    yield _RETURN, 0, 0, _ALLOW


def _landlock_version() -> int:
    return _call("syscall", _CREATE_RULESET, 0, 0, 1)


def _has_capability(bit: int) -> bool:
    sets = ctypes.create_string_buffer(24)
    _call("capget", struct.pack("Ii", 0x20080522, 0), sets)
    return bool(sets.raw[0] & bit)


def _call(function: str, *arguments: object) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
