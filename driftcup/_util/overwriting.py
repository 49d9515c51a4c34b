"""Deciding whether a command may replace a file. It never replaces one of the user's unasked."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

from driftcup_ingestion import UsageError


def refuse_overwrite(
    paths: Iterable[Path],
    is_ours: Callable[[Path], bool] = lambda path: False,
    force: bool | None = None,
    cause: str = "already exists",
) -> None:
    """Stop at the first of `paths` that exists, and is not one that we may replace.

    Parameters
    ----------
    is_ours
        Recognises the command's own earlier output, by whatever mark its format has.
    force
        The command's ``--force``, or None if that does not apply.
    cause
        What the message says of the path.
    """
    for path in paths:
        if not force and path.exists() and not is_ours(path):
            remedy = "move it, or write to another place"
            if force is not None:
                remedy = "choose another --out, or pass --force"
            raise UsageError(f"{path} {cause}; {remedy}")
