"""The seccomp filter: system calls that the child may not make, or that the supervisor must see.

Landlock's own network rules miss UDP and MPTCP, and Docker allows no network namespace. A filter
needs no privileges. The harness cannot count on libseccomp, so the program is put together here.
"""

from __future__ import annotations

import ctypes
import errno
import os
import struct
from contextlib import suppress

from .kernel import LINUX, libc

# Each call's number on x86-64 and on 64-bit Arm.
_NUMBERS = {
    **{"seccomp": (317, 277), "socket": (41, 198), "socketpair": (53, 199)},
    **{"io_uring_setup": (425, 425), "io_uring_enter": (426, 426), "openat2": (437, 437)},
    "fallocate": (285, 47),
    **{"sendto": (44, 206), "sendmsg": (46, 211), "sendmmsg": (307, 269)},
    **{"add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219)},
    **{
        "setxattr": (188, 5),
        "lsetxattr": (189, 6),
        "fsetxattr": (190, 7),
        "setxattrat": (463, 463),
    },
    **{"shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195)},
    **{"semget": (64, 190), "semop": (65, 193), "semctl": (66, 191), "semtimedop": (220, 192)},
    **{"msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187)},
    **{"mq_open": (240, 180), "mq_unlink": (241, 181)},
    **{"openat": (257, 56), "mkdirat": (258, 34), "mknodat": (259, 33), "linkat": (265, 37)},
    **{"symlinkat": (266, 36), "renameat": (264, 38), "renameat2": (316, 276)},
    **{"open": (2, None), "creat": (85, None), "mkdir": (83, None), "mknod": (133, None)},
    **{"link": (86, None), "symlink": (88, None), "rename": (82, None)},
}
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_MACHINE = (
    _MACHINES.get(os.uname().machine)
    if hasattr(os, "uname") and LINUX and struct.calcsize("P") == 8
    else None
)
NUMBERS = {name: n for name, pair in _NUMBERS.items() if _MACHINE and (n := pair[_MACHINE[0]])}

# The calls that make a name, each with the position of the argument that holds it.
MAKERS = {
    **dict.fromkeys(("open", "creat", "mkdir", "mknod"), 0),
    **dict.fromkeys(("openat", "mkdirat", "mknodat", "link", "symlink", "rename"), 1),
    **{"symlinkat": 2, "linkat": 3, "renameat": 3, "renameat2": 3},
}
# io_uring would do unseen what the filter bars, keys and attributes outlive a process, and
# fallocate fills a disk at once. Programs know how to do without each.
_ALWAYS = {
    **dict.fromkeys(("io_uring_setup", "io_uring_enter"), errno.ENOSYS),
    **dict.fromkeys(("add_key", "request_key", "keyctl"), errno.ENOSYS),
    **{name: errno.ENOTSUP for name in _NUMBERS if "xattr" in name or name == "fallocate"},
}
_IPC = [name for name in _NUMBERS if name.startswith(("shm", "sem", "msg", "mq_"))]

_LOAD = 0x20
_IF_EQUAL = 0x15
_IF_AT_LEAST = 0x35
_IF_ANY_BIT = 0x45
_RETURN = 0x06
_ALLOW = 0x7FFF0000
_NOTIFY = 0x7FC00000
_ERRNO = 0x50000
_CALL = 0
_ARCHITECTURE = 4
_ARGUMENTS = 16
_X32 = 0x40000000
_AF_UNIX = 1
_UDP = 17  # the protocols above UDP include SCTP and MPTCP
_FAST_OPEN = 0x20000000
_SET_FILTER = 1
_HAS_ACTION = 2
_KEEP_SPECULATION = 4
_NEW_LISTENER = 8
_UNINTERRUPTED = 32
Step = tuple[int, int, int, int]  # an operation, the steps to skip if true and if false, a value


def can_filter() -> bool:
    """Tell whether this machine takes a filter."""
    with suppress(OSError, KeyError):
        return not libc("syscall", NUMBERS["seccomp"], _HAS_ACTION, 0, struct.pack("I", _ERRNO))
    return False


def install(no_network: bool, some_ports: bool, watch_names: bool) -> int:
    """Filter this process and its descendants, for good.

    With `some_ports`, the ways to connect that Landlock's rules for ports miss are refused.
    With `watch_names`, System V's shared objects and POSIX queues are refused, and a call that
    makes a name waits for an answer on the descriptor that is returned.
    """
    assert _MACHINE
    # The calls of i386 and x32 have other numbers.
    foreign: Step = (_RETURN, 0, 0, _ERRNO | errno.ENOSYS)
    steps = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, _MACHINE[1]), foreign]
    steps += [(_LOAD, 0, 0, _CALL), (_IF_AT_LEAST, 0, 1, _X32), foreign]
    refused = dict(_ALWAYS)
    if watch_names:
        refused.update(dict.fromkeys([*_IPC, "openat2"], errno.ENOSYS))
    for name, code in refused.items():
        steps += _rule(name, _ERRNO | code)
    for name in ("socket", "socketpair") if no_network else ():
        steps += _rule(name, _ERRNO | errno.ENETDOWN, 0, (_IF_EQUAL, 1, 0, _AF_UNIX))
    if some_ports and not no_network:
        steps += _rule("socket", _ERRNO | errno.EPROTONOSUPPORT, 2, (_IF_AT_LEAST, 0, 1, _UDP + 1))
        for name, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):
            steps += _rule(name, _ERRNO | errno.ENOTSUP, flags, (_IF_ANY_BIT, 0, 1, _FAST_OPEN))
    for name in MAKERS.keys() & NUMBERS if watch_names else ():
        creates = (_IF_ANY_BIT, 0, 1, os.O_CREAT) if name.startswith("open") else None
        steps += _rule(name, _NOTIFY, MAKERS[name] + 1, creates)
    steps.append((_RETURN, 0, 0, _ALLOW))
    text = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(text))
    listen = _NEW_LISTENER if watch_names else 0
    with suppress(OSError):  # older kernels lack these refinements
        flags = _KEEP_SPECULATION | listen | (_UNINTERRUPTED if watch_names else 0)
        return libc("syscall", NUMBERS["seccomp"], _SET_FILTER, flags, program)
    return libc("syscall", NUMBERS["seccomp"], _SET_FILTER, listen, program)


def _rule(name: str, action: int, argument: int = 0, test: Step | None = None) -> list[Step]:
    """Give a call an action, unless the `test` of an `argument` skips a step."""
    body: list[Step] = [(_RETURN, 0, 0, action)]
    if test:
        body = [(_LOAD, 0, 0, _ARGUMENTS + 8 * argument), test, *body, (_RETURN, 0, 0, _ALLOW)]
    return [(_IF_EQUAL, 0, len(body), NUMBERS[name]), *body]
