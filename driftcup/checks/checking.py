"""``driftcup check``: tell a submission, a dataset and a bundle apart, and check it."""

from __future__ import annotations

import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from driftcup_ingestion.data.header import INFO_SUFFIX
from driftcup_ingestion.errors import UsageError
from driftcup_ingestion.settings import Settings

from ..arguments import as_path, gather
from ..console import printable, progress_printer
from ..hand_ins import hand_ins
from ..kit import PathLike
from .bundle_rules import check_bundle
from .dataset_rules import check_datasets
from .findings import Report, Reports
from .trial import check_submission


def check(
    path: PathLike | Sequence[PathLike],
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
    disk_limit: int | None = None,
    no_network: bool = False,
    untrusted: bool = False,
    quiet: bool = False,
) -> Report:
    """Check a submission, a dataset (or a folder of them) or a bundle.

    Parameters
    ----------
    path
        One, or a list. A folder of hand-ins stands for all of them. If `untrusted`, each is taken
        for a submission, since a dataset can carry code that runs unconfined.
    data
        For a submission: give the trial's data the columns and classes of these datasets.
    image
        For a submission: the stock image to hold its imports against, ``py39`` or ``py312``.
        Default: that of its wheels, or else ``py312``.
    time_budget, memory_limit, cores, seed, params, python, require_isolation, allow_read
    disk_limit, no_network, untrusted
        For a submission's trial, as for `run`. The budget defaults to 30 s.
    quiet
        Print no progress while several are checked.

    Examples
    --------
    >>> driftcup.check("sample_data/stagger").ok
    True
    """
    settings, echo = gather(Settings, locals()), progress_printer(quiet)
    given = [as_path(one, "path") for one in (path if isinstance(path, (list, tuple)) else [path])]
    paths: list[Path] = []
    for one in given:
        if not one.exists():
            raise UsageError(f"{one} does not exist; give a submission, a dataset or a bundle")
        is_bundle = (one / "competition.yaml").exists()
        found = {} if is_bundle else hand_ins(one, untrusted and len(given) == 1, echo)
        paths += found.values() or [one]
    if len(paths) == 1:
        if not (
            paths[0].is_dir()
            or paths[0].name == "model.py"
            or paths[0].suffix == ".zip"
            or zipfile.is_zipfile(paths[0])
        ):
            raise UsageError(
                f"{paths[0]} is neither a folder nor a zip; for a table, use `driftcup prepare`"
            )
        return _check_one(paths[0], data, settings, image)
    parts = []
    for count, one in enumerate(paths, 1):
        echo(printable(f"[{count}/{len(paths)}] {one}", 500))
        parts.append(_check_one(one, data, settings, image))
    return Reports(
        f"{sum(part.ok for part in parts)} of {len(parts)} passed",
        [f for part in parts for f in part.findings],
        parts,
    )


def _check_one(path: Path, data: PathLike | None, settings: Settings, image: str | None) -> Report:
    names = [path.name]
    if path.is_dir():
        names = [p.relative_to(path).as_posix() for depth in ("*", "*/*") for p in path.glob(depth)]
    else:
        with (
            suppress(OSError, ValueError, RuntimeError, zipfile.BadZipFile),
            zipfile.ZipFile(path) as archive,
        ):
            names = archive.namelist()
    if "model.py" not in names and not settings.untrusted:
        if any(Path(name).name == "competition.yaml" for name in names):
            return check_bundle(path)
        if path.is_dir() and any(name.endswith((INFO_SUFFIX, "_train1.data")) for name in names):
            return check_datasets(path)
        phases = sorted({p.parents[1] for p in path.glob(f"*/*/*{INFO_SUFFIX}")})
        if phases and not any(path.rglob("model.py")):  # as --final-from writes them
            found = [finding for phase in phases for finding in check_datasets(phase).findings]
            return Report(f"data {', '.join(map(str, phases))}", found)
    return check_submission(path, names, data, settings, image)
