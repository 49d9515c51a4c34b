"""Checking and grouping the arguments of the public functions."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from driftcup_ingestion.errors import UsageError

Group = TypeVar("Group")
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


def gather(group: type[Group], arguments: Mapping[str, Any]) -> Group:
    """Fill a dataclass from the arguments of its fields' names. None leaves a field's default."""
    names = [field.name for field in fields(group)]  # type: ignore[arg-type]
    given = {name: arguments[name] for name in names if arguments.get(name) is not None}
    # numpy's numbers, as a loop over np.arange gives them, would not fit into JSON.
    return group(**{k: v.item() if getattr(v, "ndim", 1) == 0 else v for k, v in given.items()})
