"""The wheels that a submission brings. They are only unzipped, so no code of theirs runs here."""

from __future__ import annotations

import json
import platform
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import NO_ROOM, SubmissionError
from .images import IMAGES

FOLDER = "driftcup_wheels"
MANIFEST = "wheels.json"
FORMAT_VERSION = 1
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
        return {re.split(r"[/.]", entry.filename)[0] for _, entry in self._entries()}

    def install(self, target: Path) -> None:
        """Unzip them into a folder for ``PYTHONPATH``."""
        try:
            for archive, entry in self._entries():
                path = Path(archive.extract(entry, target))
                if entry.external_attr >> 16 & 0o100:
                    path.chmod(0o755)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError) as error:
            if getattr(error, "errno", None) in NO_ROOM:
                raise
            raise _invalid("a wheel could not be unzipped", error) from None

    def _entries(self) -> Iterator[tuple[zipfile.ZipFile, zipfile.ZipInfo]]:
        size = count = 0
        for path in self.files:
            with zipfile.ZipFile(path) as archive:
                for entry in archive.infolist():
                    size = size + entry.file_size
                    count = count + 1
                    if size > MAX_BYTES or count > MAX_FILES:
                        raise SubmissionError(
                            "invalid_submission",
                            f"the wheels unzip to more than {MAX_BYTES >> 30} GB or "
                            f"{MAX_FILES:,} files; list fewer packages in requirements.txt",
                        )
                    entry.filename = re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", entry.filename)
                    if entry.filename:
                        yield archive, entry


def read_wheels(submission: Path) -> Wheels | None:
    """Return what `pack --with-packages` put into an unpacked submission, if anything."""
    path = submission / FOLDER / MANIFEST
    if not path.is_file():
        return None
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise _invalid("the wheels were packed by a newer driftcup than this one")
        wheels = Wheels(manifest["image"], sorted(path.parent.glob("*.whl")))
        if wheels.image in IMAGES and all(_NAME.fullmatch(file.name) for file in wheels.files):
            wheels.modules()  # reads their lists of files
            return wheels
    except (ValueError, KeyError, TypeError, RecursionError, OSError, zipfile.BadZipFile):
        pass
    raise _invalid(f"{FOLDER} is damaged")


def _invalid(cause: str, detail: object = "") -> SubmissionError:
    return SubmissionError("invalid_submission", f"{cause}; {REMEDY}", str(detail))
