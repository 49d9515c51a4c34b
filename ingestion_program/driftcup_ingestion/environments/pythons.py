"""Finding a Python of the version that a submission asks for."""

from __future__ import annotations

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from .._util.cache import cache_folder
from .._util.printing import Echo
from ..errors import SubmissionError
from .installer import building, uv
from .requirements import OWN_VERSION


def find_python(version: str, echo: Echo) -> Path:
    """Find an installed Python of this version, or else install conda-forge's."""
    if version == OWN_VERSION:
        return Path(sys.executable)
    # pyenv's shims refuse every version but the active one, so its own folders are searched first.
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    folders = [*map(str, sorted(pyenv.glob(f"versions/{version}.*/bin"))), *os.get_exec_path()]
    search = ["python", "find", "--no-project", "--system", version]
    with suppress(SubmissionError):
        return Path(uv(search, path=os.pathsep.join(folders)))
    return _install(version, echo)


def _install(version: str, echo: Echo) -> Path:
    folder = cache_folder() / "pythons" / version
    python = folder / "bin" / "python"
    with building(folder, python) as lock:
        if lock is not None:
            echo(f"Python {version} is not installed; fetching it from conda-forge ...")
            script = Path(__file__).with_name("conda_python.py")
            done = subprocess.run(
                [sys.executable, "-c", script.read_text(), version, str(folder)],
                cwd="/",
                capture_output=True,
                errors="replace",
                pass_fds=(lock,),
            )
            if done.returncode:
                raise SubmissionError(
                    "environment_error",
                    f"Python {version} is not installed and conda-forge did not provide it; "
                    "install it, or pass --python",
                    done.stderr.strip()[-600:],
                )
    return python
