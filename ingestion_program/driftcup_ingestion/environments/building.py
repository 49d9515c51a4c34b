"""Building and caching the environment that a submission declares.

Named wheels are only unpacked, so the user's own uv installs them, with its cache and passwords.
Anything else runs its author's code, and is left to `confined_build`. Once a package is in an
environment, that Python is never started outside a sandbox, since it would run the package's
``.pth`` files; all that we know of it was asked while it was empty.
"""

from __future__ import annotations

import hashlib
import json
import os
import platform
import subprocess
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from .._util.cache import cache_folder
from .._util.digests import digest_files
from .._util.printing import Echo
from ..errors import SubmissionError
from ..settings import Settings
from .confined_build import run_confined
from .installer import building, uv, uv_command
from .interpreter import Interpreter, probe
from .pythons import find_python
from .requirements import Declaration, read_requirements
from .sources import borrowed_from_pip

FORMAT_VERSION = 2
ALWAYS = ("numpy", "pandas")
# The packages' own tests, which no model imports, are most of the code in numpy and pandas.
_TESTS = "/site-packages/.+/tests/"


def build_environment(
    declaration: Declaration, settings: Settings, hidden: Collection[Path], echo: Echo
) -> Interpreter:
    """Return the declared environment, building it on first use."""
    name = f"{declaration.python}-{_key(declaration, settings.untrusted)}"
    folder = cache_folder() / "environments" / name
    python = folder / "bin" / "python"
    record = folder.with_name(f"{name}.json")
    with building(folder, python) as lock:
        if lock is not None:
            echo(f"Building the submission's Python {declaration.python} environment (once) ...")
            base = find_python(declaration.python, echo)
            uv(["venv", "--no-project", "--python", str(base), str(folder)], lock=lock)
            empty = probe(str(python), needs=())
            # A build could turn a root inside the folder into a link to anywhere.
            roots = [root for root in empty.roots if folder not in Path(root).parents]
            empty = replace(empty, roots=roots)
            if not _install_wheels(declaration, folder, settings.untrusted, lock):
                _install_confined(declaration, folder, empty, settings, hidden)
            built = replace(empty, versions={**_versions(folder), **empty.versions})
            record.write_text(json.dumps({"format_version": FORMAT_VERSION, **asdict(built)}))
    stored = json.loads(record.read_bytes())
    del stored["format_version"]
    return Interpreter(**stored)


def _key(declaration: Declaration, wheels_only: bool) -> str:
    """Name an environment after all that its build is given."""
    folder = declaration.folder
    files = digest_files(folder, folder.rglob("*")) if folder else ""
    lines = [requirement.text for requirement in declaration.requirements]
    text = json.dumps([FORMAT_VERSION, platform.machine(), wheels_only, lines, files])
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _install_wheels(declaration: Declaration, folder: Path, wheels_only: bool, lock: int) -> bool:
    """Install the named requirements from wheels, if they have any. Return whether that is all."""
    requirements = declaration.requirements
    if any(requirement.text.startswith("-") for requirement in requirements):
        return False  # an option may say where the packages come from
    named = [requirement.text for requirement in requirements if requirement.is_named]
    # A later build must not be able to write through a hard link into uv's cache.
    how = ["--python", str(folder / "bin" / "python"), "--only-binary", ":all:"]
    how += ["--link-mode", "hardlink" if wheels_only else "copy", "--no-compile-bytecode"]
    base = os.path.realpath(folder / "bin" / "python")
    try:
        _install([*named, *ALWAYS], how, lock)
    except SubmissionError as failure:
        if not wheels_only:
            return False
        cause = "requirements.txt cannot be met with wheels from the package index"
        raise SubmissionError(failure.status, cause, failure.detail or failure.cause) from None
    # The confined child cannot write byte code, and would compile on its own clock.
    compile_all = [base, "-I", "-S", "-m", "compileall", "-qq", "-j0", "-x", _TESTS]
    compile_all.append(str(folder / "lib"))
    subprocess.run(compile_all, cwd="/", stdin=subprocess.DEVNULL, capture_output=True)
    return len(named) == len(requirements)


def _install_confined(
    declaration: Declaration,
    folder: Path,
    python: Interpreter,
    settings: Settings,
    hidden: Collection[Path],
) -> None:
    command = [*uv_command(), "--no-config", "pip", "install", "--python", python.executable]
    command += ["--compile-bytecode", "--link-mode", "copy", "-r", "requirements.txt"]
    requirements = [*declaration.requirements, *read_requirements("\n".join(ALWAYS))]
    whole = replace(declaration, requirements=requirements)
    run_confined(command, whole, folder, python, settings, hidden)


def _install(lines: Sequence[str], options: Sequence[str], lock: int) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".txt", prefix="driftcup-") as listing:
        print(*lines, sep="\n", file=listing, flush=True)
        uv(
            ["pip", "install", *options, "-r", listing.name],
            lock=lock,
            variables=borrowed_from_pip(),
        )


def _versions(folder: Path) -> dict[str, str]:
    names = (path.stem.partition("-") for path in folder.glob("lib/*/site-packages/*.dist-info"))
    return {name.lower().replace("_", "-"): version for name, _, version in names}
