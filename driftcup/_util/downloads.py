"""Folders as people download or send them: in an archive, or inside another folder."""

from __future__ import annotations

import atexit
import shutil
from contextlib import ExitStack
from functools import cache
from pathlib import Path, PurePosixPath

from driftcup_ingestion import (
    MOVE_TMPDIR,
    NO_ROOM,
    TARS,
    DataError,
    EscapeError,
    TooLargeError,
    is_clutter,
    open_entries,
    printable,
    safe_entries,
    write_entries,
)

from .staging import temporary_folder

ENDINGS = (".zip", *TARS)
MAX_BYTES = 100 << 30
MAX_FILES = 200_000
_UNTIL_EXIT = ExitStack()
atexit.register(_UNTIL_EXIT.close)


def is_archive(path: Path) -> bool:
    """Tell a zip or a tar archive by its name."""
    return path.name.lower().endswith(ENDINGS) and path.is_file()


def extract(path: Path, target: Path) -> Path:
    """Unpack an archive into the temporary folder `target`, without its clutter."""
    try:
        with open_entries(path) as entries:
            wanted = safe_entries(entries, MAX_BYTES, MAX_FILES)
            if sum(entry.size for entry in wanted.values()) > shutil.disk_usage(target).free:
                raise DataError(f"{target.parent} has no room to unpack {path.name}; {MOVE_TMPDIR}")
            write_entries(wanted, target)
    except TooLargeError as limit:
        raise DataError(
            f"{path.name} unpacks to over {limit}; if that is right, unpack it yourself"
        ) from None
    except EscapeError as name:
        raise DataError(
            f"{path.name} cannot be unpacked ({printable(name, 200)} leads out of its folder); "
            "pack it again"
        ) from None
    except Exception as error:  # each way of compressing has errors of its own
        if isinstance(error, DataError) or getattr(error, "errno", None) in NO_ROOM:
            raise
        raise DataError(
            f"{path.name} cannot be unpacked ({printable(str(error), 200)}); download it again, or "
            "unpack it yourself"
        ) from None
    return target


def as_folder(path: Path) -> Path:
    """Return the folder that a path stands for, without the folders that merely enclose it."""
    if is_archive(path):
        path = unpacked(path)
    while len(inside := listing(path)) == 1 and inside[0].is_dir() and not inside[0].is_symlink():
        path = inside[0]
    return path


def unpacked(archive: Path) -> Path:
    """Return a folder with an archive's files, which stays until Python exits."""
    facts = archive.stat()
    return _unpacked(archive.resolve(), facts.st_size, facts.st_mtime_ns)


def without_ending(name: str) -> str:
    """Return an archive's name without its ``.zip``, ``.tar.gz`` or the like."""
    return next((name[: -len(end)] for end in ENDINGS if name.lower().endswith(end)), name)


def listing(folder: Path) -> list[Path]:
    """List a folder without its hidden files and its clutter."""
    names = (path for path in folder.glob("[!.]*") if not is_clutter(PurePosixPath(path.name)))
    return sorted(path for path in names if path.name not in ("Thumbs.db", "desktop.ini"))


@cache
def _unpacked(path: Path, size: int, changed: int) -> Path:
    with ExitStack() as stack:
        folder = extract(path, stack.enter_context(temporary_folder()))
        _UNTIL_EXIT.push(stack.pop_all())
    return folder
