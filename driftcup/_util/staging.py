"""Working folders that one command holds at a time, and that the next clears after a kill."""

from __future__ import annotations

import errno
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from driftcup_ingestion import MOVE_OUT, MOVE_TMPDIR, UsageError, needing_room

LOCK = "driftcup.lock"
USED = "driftcup.used"  # made once the lock is held
NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


@contextmanager
def claimed(target: Path, shown: Path | None = None) -> Iterator[Path]:
    """Yield a hidden folder beside `target`, and meanwhile refuse anyone else who asks for it."""
    missing = [parent for parent in target.parents if not parent.exists()]
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _sweep(target.parent, ".partial-")
        name = hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]
        with _held(target.parent / f".partial-{name}", MOVE_OUT) as holder:
            yield holder
    except Timeout:
        raise UsageError(
            f"another driftcup is writing to {shown or target}; wait, or choose another --out"
        ) from None
    finally:
        for parent in missing:  # unless something was written, leave no trace
            with suppress(OSError):
                parent.rmdir()


@contextmanager
def claimed_folder(folder: Path) -> Iterator[Path]:
    """Be the only command that writes into a folder. Yields a hidden one inside it."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"cannot write to {folder}, which is a file; choose another --out")
    with claimed(folder / "all", folder) as holder:
        yield holder


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to build a file or folder at. It becomes `target` only if all goes well."""
    with claimed(target) as holder:
        yield holder / "new"
        if target.is_dir() and (holder / "new").is_dir():
            (holder / "replaced").mkdir()
            target.rename(holder / "replaced" / target.name)
        os.replace(holder / "new", target)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Yield an empty folder under ``TMPDIR``, and name that as the cause if it is full."""
    _sweep(Path(tempfile.gettempdir()), "driftcup-work-")
    with _held(Path(tempfile.mkdtemp(prefix="driftcup-work-")), MOVE_TMPDIR) as holder:
        (holder / "files").mkdir()
        yield holder / "files"


@contextmanager
def _held(holder: Path, if_full: str, seconds: float = 0.2) -> Iterator[Path]:
    lock = FileLock(holder / LOCK, timeout=seconds)
    with needing_room(holder.parent, if_full):
        holder.mkdir(exist_ok=True)
        if not (is_locked := _acquire(lock)):  # so take a folder that nobody else will use or sweep
            if not (holder / USED).exists():  # else it is in use by one who can lock it
                _remove(holder)
            holder = Path(tempfile.mkdtemp(prefix=f"{holder.name}-", dir=holder.parent))
        try:
            if is_locked:
                (holder / USED).touch()
            yield holder
        finally:
            _remove(holder)
            lock.release()
            if os.name == "nt":  # where an open file cannot be deleted
                _remove(holder)


def _acquire(lock: BaseFileLock) -> bool:
    """Take a lock, or return False on one of the network drives that have none."""
    try:
        lock.acquire()
    except FileNotFoundError:  # its holder has only just removed it
        raise Timeout(lock.lock_file) from None
    except (NotImplementedError, OSError) as error:
        if isinstance(error, OSError) and error.errno not in NO_LOCKS:
            raise
        return False
    return True


def _remove(holder: Path) -> None:
    """Remove a working folder, after putting back what was moved there and never replaced."""
    for old in holder.glob("replaced/*"):
        if not (holder.parent / old.name).exists():
            old.rename(holder.parent / old.name)
    shutil.rmtree(holder, ignore_errors=True)


def _sweep(parent: Path, prefix: str) -> None:
    """Remove the working folders of commands that were killed. They can hold labels."""
    for holder in parent.glob(f"{prefix}*"):
        with suppress(OSError, UsageError):  # a Timeout is one: that folder is in use
            names = set(os.listdir(holder))
            # The first release took no lock, and put its work under the name "new".
            is_old = re.fullmatch(r"\.partial-\w{8}", holder.name) and names <= {"new", "kit"}
            is_mine = not hasattr(os, "getuid") or holder.lstat().st_uid == os.getuid()
            if (USED in names or is_old) and is_mine and not holder.is_symlink():
                with _held(holder, "", seconds=0):
                    pass
