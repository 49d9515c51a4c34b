"""Calling Linux where Python's own library does not."""

from __future__ import annotations

import ctypes
import os
import sys

LINUX = sys.platform == "linux"


def libc(name: str, *arguments: object) -> int:
    """Call a function of the C library, and raise OSError if it fails."""
    function = getattr(ctypes.CDLL(None, use_errno=True), name)
    result = function(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return int(result)
