"""Running uv with the user's own rights and settings, and the folders that it fills."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from .._util.locks import locked
from ..errors import SubmissionError


def uv_command() -> list[str]:
    """Return how every call of uv starts."""
    try:
        from uv import find_uv_bin
    except ImportError:
        raise SubmissionError(
            "environment_error",
            "building an environment needs uv; run `pip install uv py-rattler`, or pass --python",
        ) from None
    return [find_uv_bin(), "--no-python-downloads", "--color=never"]


def uv(
    arguments: Sequence[str],
    cwd: Path | None = None,
    lock: int | None = None,
    variables: Mapping[str, str] | None = None,
    path: str | None = None,
) -> str:
    """Run uv and return what it prints. It keeps `lock` held even if it outlives this process.

    The user's own settings win over `variables`, but a `path` replaces their ``PATH``.
    """
    environment = {**(variables or {}), **os.environ}
    if path:
        environment["PATH"] = path
    done = subprocess.run(
        [*uv_command(), *arguments],
        cwd=cwd or "/",
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        pass_fds=() if lock is None else (lock,),
    )
    if done.returncode:
        raise not_built(done.stderr)
    return done.stdout.strip()


def not_built(output: str, remedy: str = "") -> SubmissionError:
    """Return the failure of a call of uv that printed `output`."""
    return SubmissionError(
        "environment_error",
        f"the environment could not be built on {platform.system()} {platform.machine()}; "
        f"check requirements.txt and the network, or pass --python{remedy}",
        output.strip()[-1500:],
    )


@contextmanager
def building(folder: Path, python: Path) -> Iterator[int | None]:
    """Yield None if `folder` is ready. Otherwise empty it and yield the lock that guards it.

    Only a build that ends well leaves a mark beside it, so an interrupted one is done again.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    ready = folder.with_name(f"{folder.name}.ready")
    with locked(folder.with_name(f"{folder.name}.lock"), wait=True) as lock:
        if ready.exists() and python.exists():
            yield None
            return
        ready.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        yield lock
        ready.touch()
