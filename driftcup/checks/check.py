"""``driftcup check``: tell a submission, a dataset and a bundle apart, and check it."""

from __future__ import annotations

import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from driftcup_ingestion import (
    INFO_SUFFIX,
    Echo,
    Settings,
    UsageError,
    open_entries,
    printable,
    progress_printer,
)

from .._util.arguments import as_path
from .._util.check_report import Report, Reports
from .._util.downloads import as_folder, is_archive
from .._util.keywords import spelt_out
from ..data.practice_kit import read_practice_kit
from ..kit import PathLike
from ..running.limits import RunKeywords, make_settings
from ..submissions.hand_ins import for_hand_ins, hand_ins, refuse_loose_model
from ..submissions.trial import check_submission
from .bundle_rules import check_bundle
from .dataset_rules import check_datasets

if TYPE_CHECKING:
    from typing_extensions import Unpack


@spelt_out(RunKeywords, Settings)
def check(
    path: PathLike | Sequence[PathLike],
    *,
    data: PathLike | None = None,
    image: str | None = None,
    cores: int | None = None,
    seed: int = 0,
    quiet: bool = False,
    **options: Unpack[RunKeywords],
) -> Report:
    """Check a submission, a dataset (or a folder of them) or a bundle.

    Parameters
    ----------
    path
        One, or a list. A folder or export of hand-ins stands for all of them, and they are
        `untrusted` unless you say that they are `trusted`. With ``untrusted=True``, a path is
        always checked as a submission, even if it looks like a dataset or a bundle.
    data
        For a submission: give the trial's data the columns and classes of these datasets.
    image
        For a submission: the stock image to hold its imports against, ``py39`` or ``py312``.
        Default: in a competition's starting kit, its own; else that of its wheels, or ``py312``.
    cores, seed
        For a submission's trial run, as for `run`.
    quiet
        Print no progress.
    time_budget
        Seconds for each dataset of a submission's trial run. Default: 30. The keywords below
        apply to that run too.
    **options
        The limits and guards of a run: the fields of ``Settings``.

    Examples
    --------
    >>> driftcup.check("sample_data/stagger").ok
    True
    """
    settings = make_settings(cores=cores, seed=seed, **options)
    untrusted = settings.untrusted
    echo = progress_printer(quiet)
    image = image or read_practice_kit().image
    given = [as_path(one, "path") for one in (path if isinstance(path, (list, tuple)) else [path])]
    subjects: list[tuple[Path, Settings, str]] = []
    for one in given:
        if not one.exists():
            raise UsageError(f"{one} does not exist; give a submission, a dataset or a bundle")
        is_bundle = not untrusted and any(Path(n).name == "competition.yaml" for n in _names(one))
        found = {} if is_bundle else hand_ins(one, untrusted and len(given) == 1, echo)
        if not (found or is_bundle or untrusted):
            refuse_loose_model(one)
        own = for_hand_ins(settings) if found else settings
        subjects += [(p, own, f"{one}/{name}") for name, p in found.items()] or [(one, own, "")]
    if len(subjects) == 1:
        ((one, own, name),) = subjects
        is_packed = is_archive(one) or zipfile.is_zipfile(one)
        if not (one.is_dir() or one.name == "model.py" or is_packed):
            raise UsageError(
                f"{one} is neither a folder nor a zip; for a table, use `driftcup prepare`"
            )
        return _named(_check_one(one, data, own, image, echo), name)
    parts = []
    for count, (one, own, name) in enumerate(subjects, 1):
        echo(printable(f"[{count}/{len(subjects)}] {name or one}", 500))
        parts.append(_named(_check_one(one, data, own, image, echo), name))
    return Reports(
        f"{sum(part.ok for part in parts)} of {len(parts)} passed",
        [f for part in parts for f in part.findings],
        parts,
    )


def _named(report: Report, hand_in: str) -> Report:
    """Call a hand-in by its owner's name, since its files may lie in a temporary folder."""
    return replace(report, subject=f"submission {hand_in}") if hand_in else report


def _names(path: Path) -> list[str]:
    """List an archive's files, or the first levels of a folder's."""
    if path.is_dir():
        found = (file for depth in ("*", "*/*", "*/*/*", "*/*/*/*") for file in path.glob(depth))
        return [file.relative_to(path).as_posix() for file in found]
    with suppress(Exception), open_entries(path) as entries:  # unpacking it will name the fault
        return [str(entry.name) for entry in islice(entries, 200_000)]
    return [path.name]


def _check_one(
    path: Path, data: PathLike | None, settings: Settings, image: str | None, echo: Echo
) -> Report:
    names = _names(path)
    files = {Path(name).name for name in names}
    if "model.py" in names or settings.untrusted:
        return check_submission(path, names, data, settings, image)
    if "competition.yaml" in files:
        return check_bundle(path)
    depths = [name.count("/") for name in names if name.endswith((INFO_SUFFIX, "_train1.data"))]
    if not depths or ("model.py" in files and min(depths) > 1):
        return check_submission(path, names, data, settings, image)
    folder = as_folder(path)
    phases = sorted({file.parents[1] for file in folder.glob(f"*/*/*{INFO_SUFFIX}")})
    if len(phases) < 2 or any(folder.glob(f"*/*{INFO_SUFFIX}")):
        return check_datasets(path, settings.trusted, echo)
    reports = (check_datasets(phase, settings.trusted, echo) for phase in phases)
    found = [finding for report in reports for finding in report.findings]
    return Report(f"data {path} ({', '.join(phase.name for phase in phases)})", found)
