"""Fetching the wheels that a submission's ``requirements.txt`` needs on a stock image."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from driftcup_ingestion.environments import wheels
from driftcup_ingestion.environments.images import IMAGES, PLATFORM, Image
from driftcup_ingestion.environments.installer import uv
from driftcup_ingestion.errors import SubmissionError, UsageError

from ..staging import temporary_folder

SYSTEMS = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(28, 4, -1))]


def add_wheels(submission: Path, name: str) -> wheels.Wheels:
    """Put into an unpacked submission the wheels that the image of this `name` lacks."""
    image, folder = IMAGES[name], submission / wheels.FOLDER
    if not (submission / "requirements.txt").is_file():
        raise UsageError("--with-packages needs a requirements.txt beside model.py; add one")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with temporary_folder() as temporary:
        pinned = temporary / "pinned.txt"
        lines = _resolve(submission, name, pinned, preferred=image.requirements())
        if _replaces(lines, image):
            # Then all four must suit each other. Old builds do not say that they need numpy 1.
            preferred = "" if any(x.startswith("numpy==2") for x in lines) else image.requirements()
            lines = _resolve(submission, name, pinned, preferred, "\n".join(image.pins))
        pinned.write_text("\n".join(lines), encoding="utf-8")
        if any(not line.startswith("-") for line in lines):
            _download(submission, image, pinned)
    manifest = {"format_version": wheels.FORMAT_VERSION, "image": name}
    (folder / wheels.MANIFEST).write_text(json.dumps(manifest))
    return wheels.Wheels(name, sorted(folder.glob("*.whl")))


def _resolve(
    submission: Path, name: str, pinned: Path, preferred: str, also: str = ""
) -> list[str]:
    """Pin the requirements, to the `preferred` versions where they do. Omit what the image has."""
    image, extra = IMAGES[name], pinned.with_name("also.in")
    pinned.write_text(preferred)  # uv keeps to what its output file holds already
    extra.write_text(also)
    target = ["--python", sys.executable, "--python-version", image.python]
    form = ["--no-header", "--no-annotate", "--emit-index-url", "--emit-find-links"]
    how = [*target, "--python-platform", PLATFORM, "--only-binary", ":all:", *form]
    try:
        uv(
            ["pip", "compile", "-q", *how, "requirements.txt", str(extra), "-o", str(pinned)],
            submission,
        )
    except SubmissionError as failure:
        raise UsageError(
            f"no wheels were found for requirements.txt on the {name} image "
            f"(Python {image.python}, Linux on x86-64); check the network, or change the "
            f"requirement:\n{failure.detail}"
        ) from None
    lines = pinned.read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and line not in image.requirements().split()]


def _replaces(lines: list[str], image: Image) -> bool:
    return any(re.split(r"[= ]", line)[0] in image.pins for line in lines)


def _download(submission: Path, image: Image, pinned: Path) -> None:
    """Let pip fetch the files, which uv only ever unpacks."""
    command = [sys.executable, "-E", "-m", "pip", "download", "--quiet", "--no-input", "--no-deps"]
    command += [
        "--only-binary",
        ":all:",
        "--python-version",
        image.python,
        "--implementation",
        "cp",
    ]
    command += [f"--platform={system}_x86_64" for system in SYSTEMS]
    command += ["--disable-pip-version-check", "--dest", wheels.FOLDER, "-r", str(pinned)]
    done = subprocess.run(command, cwd=submission, capture_output=True, errors="replace")
    strays = [path.name for path in (submission / wheels.FOLDER).iterdir() if path.suffix != ".whl"]
    if done.returncode or strays:
        raise UsageError(
            "the wheels could not be fetched; check the network, and that requirements.txt names "
            f"released packages or .whl files:\n{done.stderr.strip()[-1000:] or ', '.join(strays)}"
        )
