"""``driftcup pack``: the zip that both platforms accept."""

from __future__ import annotations

import zipfile
from pathlib import Path

from driftcup_ingestion import (
    DEFAULT_IMAGE,
    SubmissionError,
    UsageError,
    Wheels,
    list_folder,
    locate,
    progress_printer,
    refuse_own_command,
    unpack,
)

from .._util.arguments import as_path
from .._util.check_report import Report
from .._util.copying import zip_folder
from .._util.overwriting import refuse_overwrite
from .._util.staging import staged, temporary_folder
from ..data.practice_kit import read_practice_kit
from ..kit import PathLike
from .source_rules import check_source, known_image
from .wheels import add_wheels

METADATA = "description: A driftcup submission.\n"
COMMENT = b"driftcup submission"
# Earlier runs' results: Codabench may copy them over the real ones, which voids those.
RESULTS = ("*.predict", "receipt-*.json")


def pack(
    submission: PathLike,
    out: PathLike | None = None,
    *,
    with_packages: bool = False,
    image: str | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Path:
    """Zip a submission, with ``model.py`` and ``metadata`` at the top, and return the zip's path.

    It also reads the code, without running it, and prints what would fail on a platform.

    Parameters
    ----------
    out
        Default: the submission's name with ``.zip``, in the working folder.
    with_packages
        Add the wheels of ``requirements.txt``, which a platform then uses with no network.
    image
        The competition's stock image, ``py39`` or ``py312``. Default: in its starting kit, its
        own; else ``py312``.
    force
        Replace a file that `pack` did not write. Its own zips are replaced without asking.

    Examples
    --------
    >>> driftcup.pack("baselines/static").name
    Quick checks: nothing found. `driftcup check` also tries the model on awkward data.
    'static.zip'
    """
    source = locate(as_path(submission, "submission", "a platform takes a folder with a model.py"))
    echo = progress_printer(quiet)
    image = known_image(image) if image else read_practice_kit().image
    report = Report(f"submission {submission}")
    target = Path(out or f"{source.name.removesuffix('.zip')}.zip")
    refuse_overwrite([target], _is_ours, None if target.is_dir() else force)
    with temporary_folder() as temporary:
        folder = temporary
        try:
            unpack(source, folder, {source / "driftcup_output"})
            refuse_own_command(folder)
            if with_packages:
                echo(_describe(add_wheels(folder, source, image or DEFAULT_IMAGE, echo)))
                list_folder(folder)  # which refuses it if it has grown too large
            check_source(folder, image, report)
        except SubmissionError as failure:
            raise UsageError(f"{submission}: {failure}") from None
        for path in list(folder.rglob("*")):
            result = path.parent == folder and any(map(path.match, RESULTS))
            if path.is_file() and (result or _is_ours(path)):
                path.unlink()
        if not (folder / "metadata").exists():  # without one, CodaLab skips ingestion
            (folder / "metadata").write_text(METADATA)
        with staged(target) as partial:
            zip_folder(folder, partial, COMMENT)
    for finding in report.findings:
        echo(str(finding))
    found = f"{len(report.findings)} to look at" if report.findings else "nothing found"
    echo(f"Quick checks: {found}. `driftcup check` also tries the model on awkward data.")
    return target


def _describe(wheels: Wheels) -> str:
    names = ", ".join(f"{name} {version}" for name, version in wheels.versions().items())
    size = sum(path.stat().st_size for path in wheels.files) / 2**20
    listing = f"{names} ({size:.1f} MB)" if names else "none, since it has all that is required"
    if "nvidia-" in names:
        listing += (
            "\nNote: those of nvidia are for a GPU; a package such as xgboost-cpu does without"
        )
    return f"Wheels for the {wheels.image} image: {listing}"


def _is_ours(path: Path) -> bool:
    if path.suffix != ".zip" or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return archive.comment == COMMENT
