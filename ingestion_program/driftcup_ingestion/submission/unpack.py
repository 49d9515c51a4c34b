"""Listing and unpacking a submission, whether it is a folder, a zip or a tar archive."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from .._util.archives import (
    CLUTTER,
    PACKED,
    EscapeError,
    TooLargeError,
    check_size,
    is_clutter,
    open_entries,
    safe_entries,
    write_entries,
)
from ..data.header import SECRET_SUFFIXES
from ..errors import NO_ROOM, SubmissionError, UsageError

MAX_SUBMISSION_BYTES = 2 << 30
MAX_SUBMISSION_FILES = 20_000


@contextmanager
def _within_limits() -> Iterator[None]:
    try:
        yield
    except EscapeError as name:
        raise _invalid("an entry of the zip leaves its folder; use `driftcup pack`", name) from None
    except TooLargeError as limit:
        raise _invalid(
            f"the submission unpacks to more than {limit}; keep only the model's own files in it"
        ) from None


def locate(submission: Path) -> Path:
    """Check that a submission exists. A path to ``model.py`` stands for its folder."""
    if not submission.exists():
        raise UsageError(f"{submission} does not exist; give a submission's folder or zip")
    return (submission.parent if submission.name == "model.py" else submission).resolve()


def unpack(submission: Path, target: Path, hidden: Collection[Path] = ()) -> None:
    """Copy a submission's files to `target`, so that ``model.py`` is directly in it.

    Caches, virtual environments and whatever lies in a `hidden` folder are left behind. A full disk
    is not the submission's fault, so its OSError is raised as it is.
    """
    with _reading():
        if submission.is_dir():
            for name, source in list_folder(submission, hidden).items():
                shutil.copy(source, _place(target, name))
        else:
            _extract(submission, target)


def check_archive(path: Path) -> None:
    """Refuse an archive as `unpack` would, as far as its list of files tells."""
    with _reading(), open_entries(path) as listed, _within_limits():
        _model_folder(safe_entries(listed, MAX_SUBMISSION_BYTES, MAX_SUBMISSION_FILES))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except SubmissionError:
        raise
    except OSError as error:
        if error.errno in NO_ROOM:
            raise
        raise _invalid("the submission's files could not be copied", error) from None
    except Exception as error:  # each way of compressing has errors of its own
        raise _invalid(
            "the submission is neither a folder nor a readable zip; zip a folder with a model.py",
            error,
        ) from None


@_within_limits()
def list_folder(folder: Path, hidden: Collection[Path] = ()) -> dict[PurePosixPath, Path]:
    """Map each name in the submission to its file in `folder`. Links inside it are followed."""
    folder = folder.resolve()
    inside = [path for path in hidden if folder in path.parents]
    files: dict[PurePosixPath, Path] = {}
    size = 0
    for count, (directory, subfolders, names) in enumerate(os.walk(folder, followlinks=True)):
        here = Path(directory)
        check_size(count, 0, MAX_SUBMISSION_BYTES, MAX_SUBMISSION_FILES)
        wanted = [
            name
            for name in subfolders
            if name not in CLUTTER and not (here / name / "pyvenv.cfg").exists()
        ]
        subfolders.clear()
        for path in (here / name for name in sorted(names + wanted)):
            name = PurePosixPath(path.relative_to(folder).as_posix())
            real = Path(os.path.realpath(path))
            if not real.is_relative_to(folder):
                raise _invalid("a link leaves the submission's folder; copy its target in", name)
            is_data = any(map(real.is_relative_to, inside)) or (
                real.parent in hidden and real.suffix in (".data", *SECRET_SUFFIXES)
            )
            if is_data or is_clutter(name):
                continue
            if real.is_dir() and not here.resolve().is_relative_to(real):
                subfolders.append(path.name)
            elif real.is_file():
                files[name] = path
                size += real.stat().st_size
                check_size(len(files), size, MAX_SUBMISSION_BYTES, MAX_SUBMISSION_FILES)
    root = _model_folder(files)
    return {name.relative_to(root): path for name, path in files.items() if root in name.parents}


def _extract(path: Path, target: Path) -> None:
    with open_entries(path) as listed, _within_limits():
        entries = safe_entries(listed, MAX_SUBMISSION_BYTES, MAX_SUBMISSION_FILES)
        root = _model_folder(entries)
        own = {name.relative_to(root): m for name, m in entries.items() if root in name.parents}
        if not any(entry.link for entry in own.values()):
            write_entries(own, target)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as linked:
            write_entries(own, Path(linked))
            unpack(Path(linked), target)  # which treats the links as those of any folder


def _model_folder(names: Collection[PurePosixPath]) -> PurePosixPath:
    """Find ``model.py`` at the top, or else inside enclosing folders."""
    folders = [name.parent for name in names if name.name == "model.py"]
    if not folders:
        code = [str(name) for name in names if name.suffix.lower() in (".py", ".ipynb")]
        packed = [str(name) for name in names if name.name.lower().endswith(PACKED)]
        remedy = "give that name to the file that defines Model"
        if packed and not code:
            remedy = "submit a single zip that holds it, and no other archive around or beside it"
        near = ", ".join([*code, *packed][:5])
        raise _invalid(f"the submission has no model.py; {remedy}", near and f"it has {near}")
    depth = min(len(folder.parts) for folder in folders)
    first, *others = [folder for folder in folders if len(folder.parts) == depth]
    if others:
        raise _invalid("several folders hold a model.py; submit one", f"{first}, {others[0]}")
    return first


def _place(target: Path, name: PurePosixPath) -> Path:
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    return target / name


def _invalid(cause: str, detail: object = "") -> SubmissionError:
    return SubmissionError("invalid_submission", cause, str(detail))
