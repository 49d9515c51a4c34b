"""``driftcup check``: tell a submission, a dataset and a bundle apart, and check it."""

from __future__ import annotations

import zipfile
from pathlib import Path
from typing import Any

from driftcup_ingestion.data.dataset import INFO_SUFFIX
from driftcup_ingestion.errors import UsageError

from ..kit import PathLike
from .bundle_rules import check_bundle
from .dataset_rules import check_datasets
from .findings import Report
from .trial import check_submission


def check(path: PathLike, *, data: PathLike | None = None, **settings: Any) -> Report:
    """Check a submission, a dataset (or a folder of them) or a bundle.

    Parameters
    ----------
    data
        For a submission: give the trial's data the columns and classes of these datasets.
    **settings
        For a submission's trial, as for `run`.
    """
    path = Path(path)
    if not path.exists():
        raise UsageError(f"{path} does not exist; give a submission, a dataset or a bundle")
    if path.is_dir():
        names = [str(p.relative_to(path)) for depth in ("*", "*/*") for p in path.glob(depth)]
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    elif path.name == "model.py":
        names = [path.name]
    else:
        raise UsageError(
            f"{path} is neither a folder nor a zip; for a table, use `driftcup prepare`"
        )
    if "model.py" not in names:
        if any(Path(name).name == "competition.yaml" for name in names):
            return check_bundle(path)
        if path.is_dir() and any(name.endswith((INFO_SUFFIX, "_train1.data")) for name in names):
            return check_datasets(path)
    return check_submission(path, names, data, settings)
