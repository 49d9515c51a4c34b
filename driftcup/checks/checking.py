"""``driftcup check``: tell a submission, a dataset and a bundle apart, and check it."""

from __future__ import annotations

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from driftcup_ingestion.data.header import INFO_SUFFIX
from driftcup_ingestion.errors import UsageError
from driftcup_ingestion.settings import Settings

from ..arguments import as_path, gather
from ..kit import PathLike
from .bundle_rules import check_bundle
from .dataset_rules import check_datasets
from .findings import Report
from .trial import check_submission


def check(
    path: PathLike,
    *,
    data: PathLike | None = None,
    image: str | None = None,
    time_budget: float | None = None,
    memory_limit: int | None = None,
    cores: int | None = None,
    seed: int = 0,
    params: dict[str, Any] | None = None,
    python: PathLike | None = None,
    require_isolation: bool = False,
    allow_read: Sequence[PathLike] = (),
    quiet: bool = False,
) -> Report:
    """Check a submission, a dataset (or a folder of them) or a bundle.

    Parameters
    ----------
    data
        For a submission: give the trial's data the columns and classes of these datasets.
    image
        For a submission: the stock image to hold its imports against, ``py39`` or ``py312``.
        Default: that of its wheels, or else ``py312``.
    time_budget, memory_limit, cores, seed, params, python, require_isolation, allow_read
        For a submission's trial, as for `run`. The budget defaults to 30 s.
    quiet
        Has no effect, since a check prints nothing until its report is shown.

    Examples
    --------
    >>> driftcup.check("sample_data/stagger").ok
    True
    """
    settings, path = gather(Settings, locals()), as_path(path, "path")
    if not path.exists():
        raise UsageError(f"{path} does not exist; give a submission, a dataset or a bundle")
    if path.is_dir():
        names = [p.relative_to(path).as_posix() for depth in ("*", "*/*") for p in path.glob(depth)]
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
        phases = sorted({p.parents[1] for p in path.glob(f"*/*/*{INFO_SUFFIX}")})
        if phases and not any(path.rglob("model.py")):  # as --final-from writes them
            found = [finding for phase in phases for finding in check_datasets(phase).findings]
            return Report(f"data {', '.join(map(str, phases))}", found)
    return check_submission(path, names, data, settings, image)
