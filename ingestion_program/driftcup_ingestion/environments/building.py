"""Building and caching the Python environment that a submission declares."""

from __future__ import annotations

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..cache import cache_folder, hold_lock
from ..errors import SubmissionError
from ..files import read_listing
from ..progress import Echo

OWN_VERSION = "{}.{}".format(*sys.version_info)


@dataclass(frozen=True)
class Declaration:
    """What a submission asks for in ``runtime.txt`` and ``requirements.txt``."""

    folder: Path
    python: str
    has_requirements: bool


def read_declaration(folder: Path) -> Declaration | None:
    """Return what the unpacked submission declares, or None if the harness's Python will do."""
    runtime, requirements = folder / "runtime.txt", folder / "requirements.txt"
    wanted = read_listing(runtime).strip() if runtime.is_file() else OWN_VERSION
    lines = read_listing(requirements).splitlines() if requirements.is_file() else []
    version = re.fullmatch(r"(?:python[- ]?)?(3\.\d+(?:\.\d+)?)", wanted, re.IGNORECASE)
    if not version:
        raise _failure("runtime.txt must hold one line such as python-3.9", wanted[:60])
    has_requirements = any(line.partition("#")[0].strip() for line in lines)
    if version[1] == OWN_VERSION and not has_requirements:
        return None
    return Declaration(folder, version[1], has_requirements)


def build_environment(declaration: Declaration, echo: Echo) -> Path:
    """Return the interpreter of the declared environment, building it on first use."""
    digest = hashlib.sha256(platform.machine().encode())
    for path in _sources(declaration.folder):
        digest.update(path.read_bytes())
    folder = cache_folder() / "environments" / f"{declaration.python}-{digest.hexdigest()[:16]}"
    python = folder / "bin" / "python"
    with building(folder, python) as lock:
        if lock is not None:
            echo(f"Building the submission's Python {declaration.python} environment (once) ...")
            base = find_python(declaration.python, echo)
            uv(["venv", "--no-project", "--python", str(base), str(folder)], lock=lock)
            packages = ["-r", "requirements.txt"] if declaration.has_requirements else []
            # The confined child cannot write byte code, and would compile on its own clock.
            install = ["pip", "install", "--compile-bytecode", "--python", str(python)]
            uv([*install, *packages, "numpy", "pandas"], declaration.folder, lock)
    return python


def _sources(folder: Path) -> list[Path]:
    """List what a build reads: ``requirements.txt``, or everything if that names local files."""
    requirements = folder / "requirements.txt"
    if not requirements.is_file():
        return []
    text = read_listing(requirements)
    if re.search(r"(?m)^\s*(-e|--editable)", text):
        raise _failure("requirements.txt cannot hold an editable install; remove its -e")
    local = re.search(r"(?m)^\s*(\.|-[rcf]|--(req|con|find)|[\w-]+/|\S+\.(whl|gz|zip)\b)", text)
    return sorted(filter(Path.is_file, folder.rglob("*"))) if local else [requirements]


def uv(arguments: Sequence[str], cwd: Path | None = None, lock: int | None = None) -> str:
    """Run uv and return what it prints. It keeps `lock` held even if it outlives this process."""
    try:
        from uv import find_uv_bin
    except ImportError:
        raise _failure(
            "building an environment needs uv; run `pip install uv py-rattler`, or pass --python"
        ) from None
    done = subprocess.run(
        [find_uv_bin(), "--no-python-downloads", "--color=never", *arguments],
        cwd=cwd or "/",
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        pass_fds=() if lock is None else (lock,),
    )
    if done.returncode:
        raise _failure(
            f"the environment could not be built on {platform.system()} {platform.machine()}; "
            "check requirements.txt and the network, or pass --python",
            done.stderr.strip()[-1500:],
        )
    return done.stdout.strip()


@contextmanager
def building(folder: Path, python: Path) -> Iterator[int | None]:
    """Yield None if `folder` is ready. Otherwise empty it and yield the lock that guards it.

    Only a build that ends well leaves the ``ready`` mark, so an interrupted one is done again.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    ready = folder / "ready"
    with (folder.parent / f"{folder.name}.lock").open("w") as lock:
        hold_lock(lock, wait=True)
        if ready.exists() and python.exists():
            yield None
            return
        shutil.rmtree(folder, ignore_errors=True)
        yield lock.fileno()
        ready.touch()


def find_python(version: str, echo: Echo) -> Path:
    """Find an installed Python of this version, or else install conda-forge's."""
    if version == OWN_VERSION:
        return Path(sys.executable)
    try:
        return Path(uv(["python", "find", "--no-project", "--system", version]))
    except SubmissionError:
        pass
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for installed in sorted(pyenv.glob(f"versions/{version}.*/bin/python")):
        return installed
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
                raise _failure(
                    f"Python {version} is not installed and conda-forge did not provide it; "
                    "install it, or pass --python",
                    done.stderr.strip()[-600:],
                )
    return python


def _failure(cause: str, detail: str = "") -> SubmissionError:
    return SubmissionError("environment_error", cause, detail)
