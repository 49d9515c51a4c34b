"""The wheels that a submission brings. They are only unzipped, so no code of theirs runs here."""

from __future__ import annotations

import json
import platform
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from .._util.archives import (
    ArchiveEntry,
    EscapeError,
    TooLargeError,
    open_entries,
    safe_entries,
    without_links,
    write_entries,
)
from ..errors import NO_ROOM, SubmissionError
from .images import IMAGES

WHEELS_FOLDER = "driftcup_wheels"
WHEELS_MANIFEST = "wheels.json"
WHEELS_FORMAT = 1
MAX_BYTES = 8 << 30
MAX_FILES = 200_000
ON_X86_LINUX = sys.platform == "linux" and platform.machine() == "x86_64"
REMEDY = "pack again with `driftcup pack --with-packages`"
_NAME = re.compile(r"([\w.]+)-([\w.!+]+)(?:-\d\w*)?-([\w.]+)-([\w.]+)-([\w.]+)\.whl")


@dataclass(frozen=True)
class Wheels:
    """Wheel files, and the name of the image that they were chosen for."""

    image: str
    files: list[Path]

    def versions(self) -> dict[str, str]:
        """Return each package's version."""
        names = (path.name.split("-") for path in self.files)
        return {name.lower().replace("_", "-"): version for name, version, *_ in names}

    def fit(self, python: str) -> bool:
        """Tell whether a Python of this version can import them on this machine."""
        minor = int(python.split(".")[1])
        for tags, abi, system in (path.stem.split("-")[-3:] for path in self.files):
            built_for = [int(number) for number in re.findall(r"cp3(\d+)", tags)] or [minor]
            if not (min(built_for) <= minor if abi == "abi3" else minor in built_for):
                return False
            if system != "any" and not ON_X86_LINUX:
                return False
        return True

    def modules(self) -> set[str]:
        """Return the top-level names that they let a model import."""
        with self._entries() as entries:
            return {name.parts[0].partition(".")[0] for name in entries}

    def install(self, target: Path) -> None:
        """Unzip them into a folder for ``PYTHONPATH``."""
        try:
            with self._entries() as entries:
                write_entries(without_links(entries), target)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError) as error:
            if getattr(error, "errno", None) in NO_ROOM:
                raise
            raise _invalid("a wheel could not be unzipped", error) from None

    @contextmanager
    def _entries(self) -> Iterator[dict[PurePosixPath, ArchiveEntry]]:
        """Yield the files of all wheels, by the names that they are imported from."""
        with ExitStack() as stack:
            listed = (e for path in self.files for e in stack.enter_context(open_entries(path)))
            try:
                entries = safe_entries(map(_as_installed, listed), MAX_BYTES, MAX_FILES)
            except EscapeError as name:
                raise _invalid("an entry of a wheel leaves its folder", name) from None
            except TooLargeError as limit:
                raise SubmissionError(
                    "invalid_submission",
                    f"the wheels unzip to more than {limit}; list fewer packages in "
                    "requirements.txt",
                ) from None
            yield {name: entry for name, entry in entries.items() if name.parts}


def _as_installed(entry: ArchiveEntry) -> ArchiveEntry:
    name = re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", str(entry.name))
    return replace(entry, name=PurePosixPath(name))


def read_wheels(submission: Path) -> Wheels | None:
    """Return what `pack --with-packages` put into an unpacked submission, if anything."""
    path = submission / WHEELS_FOLDER / WHEELS_MANIFEST
    if not path.is_file():
        return None
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format_version"] > WHEELS_FORMAT:
            raise _invalid("the wheels were packed by a newer driftcup than this one")
        wheels = Wheels(manifest["image"], sorted(path.parent.glob("*.whl")))
        if wheels.image in IMAGES and all(_NAME.fullmatch(file.name) for file in wheels.files):
            wheels.modules()  # reads their lists of files
            return wheels
    except (ValueError, KeyError, TypeError, RecursionError, OSError, zipfile.BadZipFile):
        pass
    raise _invalid(f"{WHEELS_FOLDER} is damaged")


def _invalid(cause: str, detail: object = "") -> SubmissionError:
    return SubmissionError("invalid_submission", f"{cause}; {REMEDY}", str(detail))
