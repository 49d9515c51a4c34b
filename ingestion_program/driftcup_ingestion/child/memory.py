"""Handing freed memory back to the system, on either side of the wire.

glibc would keep a batch's worth for itself in each process. Taking it up again costs a sixth of a
run from the cache, so small amounts go back only once a parse has needed the room.
"""

from contextlib import suppress

is_tight = False


def give_back(freed: int) -> int:
    """Trim the heap if `freed` bytes are worth it, and return how many are still held."""
    if freed < (8 << 20 if is_tight else 128 << 20):
        return freed
    with suppress(ImportError, AttributeError, OSError, TypeError):  # other C libraries lack it
        import ctypes

        ctypes.CDLL(None).malloc_trim(0)
    return 0
