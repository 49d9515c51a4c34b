"""Making a submission's wheels ready to import, once for all the datasets of a run."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import MOVE_TMPDIR, needing_room
from ..submission.unpack import unpack
from .interpreter import Interpreter
from .wheels import read_wheels

COMPILE_SECONDS = 25


@contextmanager
def unpacked_wheels(
    submission: Path, python: Interpreter, hidden: Collection[Path]
) -> Iterator[Path]:
    """Yield a folder for ``PYTHONPATH``. None of the wheels' code runs here."""
    with tempfile.TemporaryDirectory(prefix="driftcup-") as temporary:
        root = Path(temporary).resolve()
        with needing_room(root.parent, MOVE_TMPDIR):
            unpack(submission, root / "submission", hidden)
            if wheels := read_wheels(root / "submission"):
                wheels.install(root / "packages")
        # The child cannot write byte code here, and would compile on its own clock.
        command = [python.executable, "-I", "-S", "-m", "compileall", "-qq", "-x", "/tests?/"]
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                [*command, "packages"],
                cwd=root,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=COMPILE_SECONDS,
            )
        yield root / "packages"
