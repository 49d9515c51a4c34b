"""Deciding which Python, with which packages, a submission runs on."""

from __future__ import annotations

import platform
import sys
import tempfile
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from .._util.printing import Echo
from ..errors import MOVE_TMPDIR, SubmissionError, needing_room
from ..settings import Settings
from ..submission.own_command import refuse_own_command
from ..submission.unpack import unpack
from .building import build_environment
from .images import IMAGES, stock_tag
from .interpreter import Interpreter, probe
from .requirements import made_relative, read_declaration, refuse_unnamed
from .wheels import ON_X86_LINUX, Wheels, read_wheels

NOT_INSTALLED = (
    "Note: requirements.txt is not installed here. A model can import what the competition's "
    "image holds, and what `driftcup pack --with-packages` puts into its zip."
)


def choose_interpreter(
    submission: Path, settings: Settings, hidden: Collection[Path], echo: Echo, hosted: bool = False
) -> Interpreter:
    """Return ``--python``, or else the environment that the submission declares, or our own.

    A submission that brings wheels runs with their image's packages, as it will on a platform.
    """
    with tempfile.TemporaryDirectory(prefix="driftcup-") as temporary:
        folder = Path(temporary)
        with needing_room(folder.parent, MOVE_TMPDIR):
            unpack(submission, folder, hidden)
        wheels = read_wheels(folder)
        if hosted:
            refuse_own_command(submission, folder)
            if not wheels and (folder / "requirements.txt").exists():
                echo(NOT_INSTALLED)
        if tag := stock_tag(str(settings.python)):
            return _with(wheels, probe(str(IMAGES[tag].local_python(echo))))
        if settings.python or hosted:
            return _with(wheels, probe(settings.python or sys.executable))
        if wheels and ON_X86_LINUX:
            return _with(wheels, _image_of(wheels, echo))
        declaration = read_declaration(folder)
        if not declaration:
            return probe(sys.executable)
        if settings.untrusted:
            refuse_unnamed(declaration.requirements)
        declaration = made_relative(declaration, submission, settings.allow_read, hidden)
        return build_environment(declaration, settings, hidden, echo)


def _image_of(wheels: Wheels, echo: Echo) -> Interpreter:
    try:
        return probe(str(IMAGES[wheels.image].local_python(echo)))
    except SubmissionError:
        if not wheels.fit(platform.python_version()):
            raise
        echo(f"Warning: installing the {wheels.image} image's packages failed; using this Python")
        return probe(sys.executable)


def _with(wheels: Wheels | None, python: Interpreter) -> Interpreter:
    if not wheels:
        return python
    version = python.versions["python"].rpartition(".")[0]
    if wheels.fit(version):
        return replace(python, versions={**python.versions, **wheels.versions()}, adds_wheels=True)
    right = [name for name, image in IMAGES.items() if image.python == version and ON_X86_LINUX]
    remedy = f"pack again with --image {right[0]}" if right else "pack without --with-packages"
    raise SubmissionError(
        "environment_error",
        f"the wheels are for the {wheels.image} image, but this is Python {version} on "
        f"{platform.system()} {platform.machine()}; {remedy}",
    )
