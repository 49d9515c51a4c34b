"""Describing what went wrong in a model's call."""

import bdb
import errno
import importlib
import os
import re
import traceback
from types import TracebackType
from typing import Dict, Optional

_PLUMBING = (os.path.dirname(os.path.abspath(__file__)), "<frozen", importlib.__file__ or "<frozen")
_NO_OPENMP = r"libgomp\S*: cannot open shared object|Library not loaded: \S*libomp"
_ERRORS = {
    errno.EFBIG: "file_size",
    errno.ENOSPC: "disk_full",
    errno.EMFILE: "files",
    errno.EXDEV: "rename",
    errno.EROFS: "permission",
}
# The sandbox's answer to a socket, or a failed look-up of a name, however a library wraps them.
_NO_NETWORK = r"Network is down|\bgaierror\b|failure in name resolution|Name or service not known"


class RuleError(Exception):
    """The submission breaks the interface. The arguments are a reason code and a detail."""


def describe(error: BaseException) -> Dict[str, str]:
    """Return a reason code for an exception, with its message and traceback."""
    if isinstance(error, RuleError):
        return {"reason": error.args[0], "detail": error.args[1]}
    if isinstance(error, SystemExit) and isinstance(error.code, str):
        return {"reason": "refusal", "detail": error.code[:1000]}  # a message needs no traceback
    text = "".join(traceback.format_exception(type(error), error, _from_the_model(error)))
    text = text.replace(os.getcwd() + os.sep, "")
    reasons = [
        (ImportError, "import"),
        (SystemExit, "exit"),
        (bdb.BdbQuit, "breakpoint"),
        (MemoryError, "memory"),
        (EOFError, "eof"),
        (PermissionError, "permission"),
    ]
    reason = next((name for kind, name in reasons if isinstance(error, kind)), "exception")
    if isinstance(error, OSError):
        reason = _ERRORS.get(error.errno or 0, reason)
    if reason == "exception" and re.search(_NO_NETWORK, text):
        reason = "network"
    no_openmp = isinstance(error, (OSError, ImportError)) and re.search(_NO_OPENMP, text)
    return {
        "reason": "openmp" if no_openmp else reason,
        "detail": traceback.format_exception_only(type(error), error)[-1].strip()[:1000],
        "traceback": text[-8000:],
    }


def _from_the_model(error: BaseException) -> Optional[TracebackType]:
    """Return the traceback from where it first leaves this package, which calls the model."""
    frames, entered = error.__traceback__, False
    while frames:
        ours = frames.tb_frame.f_code.co_filename.startswith(_PLUMBING)
        if entered and not ours:
            break
        frames, entered = frames.tb_next, entered or ours
    return frames
