"""The two ways a run goes wrong: the user's input is unusable, or the submission fails."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
MOVE_TMPDIR = "make room there, or set TMPDIR to another folder"
MOVE_OUT = "make room there, or choose another --out"


class UsageError(Exception):
    """An option or a file cannot be used. The message names the place, cause and remedy."""


class DataError(UsageError):
    """A dataset breaks the format."""


class SubmissionError(Exception):
    """A submission failed. That is a result to record, not a reason to stop the run.

    Parameters
    ----------
    status
        One word for the kind of failure, such as ``out_of_time``.
    cause
        What happened, in the harness's words.
    detail
        Text that the submission controls, such as an exception's message. It is kept apart
        because it can hold labels, and a public page must not show it.
    traceback
        The submission's traceback, or the end of its output.
    """

    def __init__(self, status: str, cause: str, detail: str = "", traceback: str = "") -> None:
        super().__init__(f"{cause}: {detail}" if detail else cause)
        self.status = status
        self.cause = cause
        self.detail = detail
        self.traceback = traceback


@contextmanager
def needing_room(folder: object, remedy: str) -> Iterator[None]:
    """Surround code that writes to `folder`, and name that if the disk is full."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise UsageError(
            f"cannot write to {folder} ({os.strerror(error.errno)}); {remedy}"
        ) from None
