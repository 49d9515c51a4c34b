"""``driftcup pack``: the zip that both platforms accept."""

from __future__ import annotations

import tempfile
import zipfile
from pathlib import Path

from driftcup_ingestion.errors import SubmissionError, UsageError
from driftcup_ingestion.submission import locate, unpack
from driftcup_ingestion.vault import refuse_own_command

from ..arguments import as_path
from ..files import staged
from ..kit import PathLike

METADATA = "description: A driftcup submission.\n"
COMMENT = b"driftcup submission"
# Earlier runs' results: Codabench may copy them over the real ones, which voids those.
RESULTS = ("*.predict", "receipt-*.json")


def pack(submission: PathLike, out: PathLike | None = None, *, force: bool = False) -> Path:
    """Zip a submission, with ``model.py`` and ``metadata`` at the top, and return the zip's path.

    Parameters
    ----------
    out
        Default: the submission's name with ``.zip``, in the working folder.
    force
        Replace a file that `pack` did not write. Its own zips are replaced without asking.

    Examples
    --------
    >>> driftcup.pack("baselines/static").name
    'static.zip'
    """
    source = locate(as_path(submission, "submission", "a platform takes a folder with a model.py"))
    target = Path(out or f"{source.name.removesuffix('.zip')}.zip")
    if target.is_dir() or (target.exists() and not force and not _is_ours(target)):
        raise UsageError(f"{target} already exists; choose another --out, or pass --force")
    with tempfile.TemporaryDirectory(prefix="driftcup-") as temporary:
        folder = Path(temporary)
        try:
            unpack(source, folder, {source / "driftcup_output"})
            refuse_own_command(folder)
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
    return target


def zip_folder(folder: Path, target: Path, comment: bytes = b"") -> None:
    """Zip a folder's content, ``competition.yaml`` first as CodaLab needs."""
    paths = sorted(folder.rglob("*"), key=lambda path: (path != folder / "competition.yaml", path))
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.comment = comment
        for path in filter(Path.is_file, paths):
            stored = zipfile.ZIP_STORED if path.suffix == ".zip" else None
            archive.write(path, path.relative_to(folder), stored, compresslevel=3)


def _is_ours(path: Path) -> bool:
    if path.suffix != ".zip" or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return archive.comment == COMMENT
