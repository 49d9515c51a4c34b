"""Checking the arguments of the public functions."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from driftcup_ingestion import UsageError

FOR_A_MODEL = "for a model in Python, call driftcup.evaluate(model, data)"
FOR_A_FRAME = (
    "driftcup.prepare(frame, target, out) makes a dataset of a DataFrame, and "
    "driftcup.evaluate(model, frame, target=...) takes one as it is"
)


class ArgumentError(UsageError, TypeError):
    """An argument is of the wrong kind. The message names the call that takes it."""


def wrong_kind(place: str, value: object, expected: str, remedy: str = "") -> ArgumentError:
    """Describe an argument that is not what `place` takes."""
    found = f"the class {value.__name__}" if isinstance(value, type) else type(value).__name__
    return ArgumentError(f"{place} must be {expected}, not {found}{remedy and '; '}{remedy}")


def as_path(value: object, place: str, for_a_model: str = FOR_A_MODEL) -> Path:
    """Return an argument that must be a path."""
    if isinstance(value, (str, os.PathLike)):
        return Path(value)
    is_model = callable(value) or hasattr(value, "predict")
    remedy = FOR_A_FRAME if hasattr(value, "columns") else for_a_model if is_model else ""
    raise wrong_kind(place, value, "a path", remedy)


def without_none(given: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the arguments that are None, so that their defaults hold."""
    # numpy's numbers, as a loop over np.arange gives them, would not fit into JSON.
    return {
        name: value.item() if getattr(value, "ndim", 1) == 0 else value
        for name, value in given.items()
        if value is not None
    }
