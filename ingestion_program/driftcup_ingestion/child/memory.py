"""Handing freed memory back to the system, on either side of the wire."""

import ctypes
from contextlib import suppress

WORTHWHILE_BYTES = 8 << 20


def give_back(freed: int) -> int:
    """Trim the heap if `freed` bytes are worth it, and return how many are still held.

    glibc would keep a batch's worth for itself, in each process.
    """
    if freed < WORTHWHILE_BYTES:
        return freed
    with suppress(AttributeError, OSError, TypeError):  # other C libraries lack it
        ctypes.CDLL(None).malloc_trim(0)
    return 0
