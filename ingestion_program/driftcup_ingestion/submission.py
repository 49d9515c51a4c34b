"""Listing and unpacking a submission, whether it is a folder or a zip."""

from __future__ import annotations

import os
import shutil
import zipfile
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from .data.header import SECRET_SUFFIXES
from .errors import SubmissionError, UsageError

MAX_BYTES = 2 << 30
MAX_FILES = 20_000
CLUTTER = {
    "__pycache__",
    "__MACOSX",
    ".DS_Store",
    ".git",
    ".ipynb_checkpoints",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
}


def locate(submission: Path) -> Path:
    """Check that a submission exists. A path to ``model.py`` stands for its folder."""
    if not submission.exists():
        raise UsageError(f"{submission} does not exist; give a submission's folder or zip")
    return (submission.parent if submission.name == "model.py" else submission).resolve()


def unpack(submission: Path, target: Path, hidden: Collection[Path] = ()) -> None:
    """Copy a submission's files to `target`, so that ``model.py`` is directly in it.

    Caches, virtual environments and whatever lies in a `hidden` folder are left behind.
    """
    try:
        if submission.is_dir():
            for name, source in list_folder(submission, hidden).items():
                shutil.copy(source, _place(target, name))
        else:
            _unzip(submission, target)
    except SubmissionError:
        raise
    except OSError as error:
        raise _invalid("the submission's files could not be copied", error) from None
    except Exception as error:  # each way of compressing has errors of its own
        raise _invalid("the submission is neither a folder nor a readable zip", error) from None


def list_folder(folder: Path, hidden: Collection[Path] = ()) -> dict[PurePosixPath, Path]:
    """Map each name in the submission to its file in `folder`."""
    folder = folder.resolve()
    files: dict[PurePosixPath, Path] = {}
    size = 0
    for directory, subfolders, names in os.walk(folder):
        here = Path(directory)
        subfolders[:] = sorted(
            name
            for name in subfolders
            if name not in CLUTTER
            and here / name not in hidden
            and not (here / name / "pyvenv.cfg").exists()
        )
        for path in (here / name for name in sorted(names + subfolders)):
            name, real = PurePosixPath(path.relative_to(folder).as_posix()), path.resolve()
            if not real.is_relative_to(folder):
                raise _invalid("a link leaves the submission's folder; copy its target in", name)
            is_data = real.parent in hidden and real.suffix in (".data", *SECRET_SUFFIXES)
            if real.is_file() and not is_data and not _is_clutter(name):
                files[name] = path
                size += real.stat().st_size
                _check_size(len(files), size)
    root = _model_folder(files)
    return {name.relative_to(root): path for name, path in files.items() if root in name.parents}


def _unzip(path: Path, target: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        entries = {}
        for entry in archive.infolist():
            name = PurePosixPath(entry.filename.replace("\\", "/"))
            if name.is_absolute() or ".." in name.parts:
                raise _invalid("an entry of the zip leaves its folder; use `driftcup pack`", name)
            if not entry.filename.endswith(("/", "\\")) and not _is_clutter(name):
                entries[name] = entry
        # zipfile never yields more than an entry's declared size, so the sum can be trusted.
        _check_size(len(entries), sum(entry.file_size for entry in entries.values()))
        root = _model_folder(entries)
        for name, entry in entries.items():
            if root in name.parents:
                file = _place(target, name.relative_to(root))
                with archive.open(entry) as source, file.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                if entry.external_attr >> 16 & 0o100:
                    file.chmod(0o755)


def _model_folder(names: Collection[PurePosixPath]) -> PurePosixPath:
    """Find ``model.py`` at the top, or else inside enclosing folders."""
    folders = [name.parent for name in names if name.name == "model.py"]
    if not folders:
        raise _invalid("the submission has no model.py; add one that defines a class Model")
    depth = min(len(folder.parts) for folder in folders)
    first, *others = [folder for folder in folders if len(folder.parts) == depth]
    if others:
        raise _invalid("several folders hold a model.py; submit one", f"{first}, {others[0]}")
    return first


def _is_clutter(name: PurePosixPath) -> bool:
    return not CLUTTER.isdisjoint(name.parts) or name.name.startswith("._")


def _check_size(count: int, size: int) -> None:
    if count > MAX_FILES or size > MAX_BYTES:
        raise _invalid(
            f"the submission unpacks to more than {MAX_BYTES >> 30} GB or {MAX_FILES} files; "
            "keep only the model's own files in it"
        )


def _place(target: Path, name: PurePosixPath) -> Path:
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    return target / name


def _invalid(cause: str, detail: object = "") -> SubmissionError:
    return SubmissionError("invalid_submission", cause, str(detail))
