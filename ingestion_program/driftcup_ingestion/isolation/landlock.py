"""Confining the child with Landlock, Linux's sandbox for unprivileged processes.

The three system calls are made directly. Of the two libraries on PyPI, ``landlock`` cannot
restrict signals and ``py-landlock`` does not run on Python 3.9.
"""

from __future__ import annotations

import ctypes
import os
import struct
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from .kernel import LINUX, libc

SYSTEM_FOLDERS = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/proc", "/sys"),
    *("/nix/store", "/run/systemd/resolve"),
)
# /dev/shm is where multiprocessing keeps its semaphores.
DEVICES = ("null", "zero", "full", "random", "urandom", "shm", "nvidia*", "dri", "kfd")

_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_EXECUTE = 1
_WRITE_FILE = 2
_READ_FILE = 4
_READ_DIR = 8
_MAKE_CHAR = 1 << 6
_MAKE_BLOCK = 1 << 11
_TRUNCATE = 1 << 14
_IOCTL = 1 << 15
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}  # how many bits each version knows; 16 from 5 on
_SCOPE_SOCKETS_AND_SIGNALS = 3
_RESOLVE_UNIX = 1 << 16
_CONNECT_TCP = 2
PORTS_ABI = 4  # Linux 6.7
SIGNALS_ABI = 6  # Linux 6.12
UNIX_SOCKETS_ABI = 9  # Linux 7.1
_PR_SET_DUMPABLE = 4
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITIES_V3 = 0x20080522
_CAP_DAC_OVERRIDE = 1 << 1


def landlock_abi() -> int:
    """Return the kernel's Landlock version, or 0 where it has none."""
    try:
        return libc("syscall", _CREATE_RULESET, 0, 0, 1) if LINUX else 0
    except OSError:
        return 0


def reachable(roots: Iterable[str | Path], hidden: Collection[Path]) -> list[str]:
    """Return paths that cover `roots` except for the `hidden` folders.

    Landlock can only allow, so a root that holds a hidden folder gives way to its other entries.
    """

    def carve(path: Path) -> Iterator[Path]:
        if any(folder.is_relative_to(path) for folder in hidden):
            if path not in hidden:
                for entry in path.iterdir():
                    if not entry.is_symlink():
                        yield from carve(entry)
        elif path.parent not in hidden or path.is_dir():
            yield path

    real = {Path(root).resolve() for root in roots if root and os.path.exists(root)}
    return sorted({str(path) for root in real for path in carve(root)})


def devices() -> list[Path]:
    """Return the devices that a submission may use."""
    return [path for pattern in DEVICES for path in Path("/dev").glob(pattern)]


def confine(
    read: Iterable[str],
    write: Iterable[str],
    browse: Iterable[str],
    abi: int | None = None,
    no_network: bool = False,
    ports: Iterable[int] | None = None,
) -> None:
    """Limit this process and its descendants, for good, to the given paths.

    `browse` allows listing names only, which Python needs to import from a carved folder.
    Landlock also bars the memory and open files of every process outside the sandbox.
    As far as its version `abi` can, it bars connections to any TCP port but the `ports`, if those
    are given; and then, or with `no_network`, to other programs' Unix sockets.
    """
    if not LINUX:
        return
    libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _drop_capabilities()
    abi = landlock_abi() if abi is None else abi
    if not abi:
        return
    handled = (1 << _RIGHTS_BY_ABI.get(abi, 16)) - 1
    is_limited = no_network or ports is not None
    sockets = _RESOLVE_UNIX if is_limited and abi >= UNIX_SOCKETS_ABI else 0  # granted nowhere
    tcp = _CONNECT_TCP if ports is not None and abi >= PORTS_ABI else 0
    scope = _SCOPE_SOCKETS_AND_SIGNALS if abi >= SIGNALS_ABI else 0
    attributes = struct.pack("QQQ", handled | sockets, tcp, scope)
    ruleset = libc("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for port in ports if ports and tcp else ():
        libc("syscall", _ADD_RULE, ruleset, 2, struct.pack("QQ", tcp, port), 0)
    for paths, rights in (
        (browse, _READ_DIR),
        (read, _EXECUTE | _READ_FILE | _READ_DIR),
        (write, handled & ~(_MAKE_CHAR | _MAKE_BLOCK)),
    ):
        for path in filter(os.path.exists, paths):
            allowed = rights if os.path.isdir(path) else rights & _FILE_RIGHTS
            if allowed:
                descriptor = os.open(path, os.O_PATH)
                libc("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0)
                os.close(descriptor)
    libc("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def shield_memory() -> None:
    """Bar other processes of this user from this one's memory, even without Landlock."""
    if LINUX:
        libc("prctl", _PR_SET_DUMPABLE, 0, 0, 0, 0)


def adopt_orphans() -> None:
    """Become the parent of every descendant that detaches itself."""
    if LINUX:
        libc("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _drop_capabilities() -> None:
    """Give up root's powers, except that of opening other users' files where Landlock allows."""
    header = struct.pack("Ii", _CAPABILITIES_V3, 0)
    current = ctypes.create_string_buffer(24)
    libc("capget", header, current)
    kept = struct.unpack("6I", current.raw)[0] & _CAP_DAC_OVERRIDE
    libc("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))
