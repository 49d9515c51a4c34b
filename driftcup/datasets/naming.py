"""The names of a new dataset: its own, its folder's and its metric's."""

from __future__ import annotations

import re
from pathlib import Path

from driftcup_ingestion.errors import UsageError
from driftcup_scoring.metrics import METRICS

from ..files import refuse_overwrite


def check_name(name: str) -> str:
    """Return `name` if it can start a dataset's file names."""
    if not re.fullmatch(r"\w[\w.-]{0,79}", name):
        raise UsageError(
            f"{name!r} cannot name a dataset; give --name with letters, digits, '_', '-' and '.'"
        )
    return name


def metric_named(name: str) -> str:
    """Return a metric's full name, which may be given without its ``_metric``."""
    for candidate in (name, f"{name.lower()}_metric"):
        if candidate in METRICS:
            return candidate
    raise UsageError(f"unknown metric {name!r}; use one of {', '.join(METRICS)}")


def dataset_folder(out: Path, name: str, force: bool) -> Path:
    """Return ``out/name``, after making sure that writing a dataset there loses nothing else."""
    folder = out / check_name(name)
    refuse_overwrite(folder, force)
    for path in folder.iterdir() if folder.is_dir() else ():
        ours = rf"{re.escape(name)}_\w+\.(data|solution|info|type|name|json)|\.DS_Store"
        if not re.fullmatch(ours, path.name):
            raise UsageError(f"{folder} holds {path.name}, which is no part of a dataset; move it")
    return folder
