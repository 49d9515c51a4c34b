"""Describing what went wrong in a model's call."""

import bdb
import errno
import importlib
import os
import re
import traceback
from contextlib import contextmanager
from types import TracebackType
from typing import Dict, Iterator, Optional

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
_PYTHON_2 = (
    r"SyntaxError: (Missing parentheses in call to '(print|exec)'|multiple exception types must)"
    r"|NameError: name '(xrange|unicode|basestring|raw_input|unichr|execfile)' is not"
    r"|ModuleNotFoundError: No module named '(cPickle|c?StringIO|Queue|urllib2|ConfigParser)'"
    r"|AttributeError: 'dict' object has no attribute '(iter(items|keys|values)|has_key)'"
)


class RuleError(Exception):
    """The submission breaks the interface. The arguments are a reason code and a detail."""


class HarnessError(Exception):
    """driftcup's own code failed, while it made a batch ready for the model."""


@contextmanager
def own_work() -> Iterator[None]:
    """Mark code that calls nothing of the model's, so that a fault in it is not blamed on that."""
    try:
        yield
    except (MemoryError, HarnessError):  # it is the model that has taken the memory
        raise
    except Exception as error:
        raise HarnessError("{}: {}".format(type(error).__name__, error)) from error


def describe_exception(error: BaseException, folder: str = "") -> Dict[str, str]:
    """Return a reason code for an exception, with its message and traceback.

    Paths are shown from the submission's `folder` on.
    """
    if isinstance(error, RuleError):
        return {"reason": error.args[0], "detail": error.args[1]}
    if isinstance(error, SystemExit) and isinstance(error.code, str):
        return {"reason": "refusal", "detail": error.code[:1000]}  # a message needs no traceback
    text = "".join(traceback.format_exception(type(error), error, _from_the_model(error)))
    text = text.replace(folder + os.sep, "") if folder else text
    lines = traceback.format_exception_only(type(error), error)
    detail = next((line for line in lines if not line.startswith(" ")), "").strip()[:1000]
    if len(text) > 8000:
        text = "  ...\n" + (text[-7900:].partition("\n")[2] or detail)
    return {"reason": _reason(error, detail, text), "detail": detail, "traceback": text}


def _reason(error: BaseException, detail: str, text: str) -> str:
    """Name a cause only where the exception shows it. Otherwise the traceback speaks."""
    if isinstance(error, HarnessError):
        return "harness"
    if isinstance(error, (OSError, ImportError)) and re.search(_NO_OPENMP, text):
        return "openmp"
    if re.match(_PYTHON_2, detail):
        return "python2"
    if isinstance(error, ImportError):
        if "attempted relative import with no known parent" in detail:
            return "relative_import"
        is_missing = isinstance(error, ModuleNotFoundError) and "." not in (error.name or ".")
        return "import" if is_missing else "broken_import"
    if isinstance(error, PermissionError) and error.filename and error.errno == errno.EACCES:
        return "permission"
    if isinstance(error, OSError) and error.errno in _ERRORS:
        return _ERRORS[error.errno]
    if detail == "EOFError: EOF when reading a line":
        return "eof"
    kinds = {SystemExit: "exit", bdb.BdbQuit: "breakpoint", MemoryError: "memory"}
    other = "network" if re.search(_NO_NETWORK, text) else "exception"
    return next((name for kind, name in kinds.items() if isinstance(error, kind)), other)


def _from_the_model(error: BaseException) -> Optional[TracebackType]:
    """Return the traceback from where it first leaves this package, which calls the model."""
    frames = error.__traceback__
    entered = False
    while frames:
        ours = frames.tb_frame.f_code.co_filename.startswith(_PLUMBING)
        if entered and not ours:
            break
        frames = frames.tb_next
        entered = entered or ours
    return frames
