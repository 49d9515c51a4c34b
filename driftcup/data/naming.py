"""The names of a new dataset: its own and its folder's."""

from __future__ import annotations

import re
from pathlib import Path

from driftcup_ingestion import UsageError

from .._util.overwriting import refuse_overwrite

ENDINGS = (
    r"(train|test)\d+\.(data|solution|arrival|due|rows|steps)|(public|private)\.info|feat\.type"
    r"|(feat|label|target)\.name|(dates|drift|order|recipe)\.json|metric\.py"
)


def check_name(name: str) -> str:
    """Return `name` if it can start a dataset's file names."""
    if not re.fullmatch(r"\w[\w.-]{0,79}", name):
        raise UsageError(
            f"{name!r} cannot name a dataset; give --name with letters, digits, '_', '-' and '.'"
        )
    return name


def dataset_folder(out: Path, name: str, force: bool) -> Path:
    """Return ``out/name``, after making sure that writing a dataset there loses nothing else."""
    folder = out / check_name(name)
    refuse_overwrite([folder], lambda path: path.is_dir() and not any(path.iterdir()), force)
    ours = re.compile(rf"{re.escape(name)}_({ENDINGS})|\.DS_Store")
    others = (path for path in folder.glob("*") if not ours.fullmatch(path.name))
    refuse_overwrite(others, cause="is no part of a dataset")
    return folder
