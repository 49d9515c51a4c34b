"""A stranger's ``requirements.txt``, installed so that none of it runs outside the sandbox.

The wheels go into a plain folder, beside an empty environment. Only the confined child has that
folder on its path, so no other start of that Python, to probe or to compile, runs a ``.pth`` file.
"""

from __future__ import annotations

import hashlib
import os
import platform
import re
import subprocess
from dataclasses import replace
from pathlib import Path

from ..cache import cache_folder
from ..errors import SubmissionError
from ..failures import printable
from ..files import read_listing
from ..progress import Echo
from .building import Declaration, building, find_python, uv
from .interpreter import Interpreter, probe

MAX_REQUIREMENTS = 500
_VERSION = r"(?:[<>]=?|[=~!]=|===)\s*[\w.*+!-]+\s*"
_NAMED = re.compile(
    rf"(?P<name>[A-Za-z0-9][\w.-]*)\s*(?:\[[\w\s,.-]*\]\s*)?(?:\(?{_VERSION}(?:,\s*{_VERSION})*\)?)?"
    r"""(?:\s*;[\w\s.<>=!~()"'*+,]*)?""",
    re.ASCII,
)
_ARCHIVES = (".whl", ".zip", ".gz", ".tgz", ".tar", ".bz2", ".tbz", ".xz", ".txz", ".zst", ".lz")


def named_requirements(path: Path) -> list[str]:
    """Return a file's requirements. Each must be a name, perhaps with versions and markers."""
    found: list[str] = []
    for number, line in enumerate(read_listing(path).splitlines(), 1):
        text = re.sub(r"(^|\s)#.*|--hash[= ]\w+:\w+|\\$", "", line[:1000]).strip()
        if not text:
            continue
        match = _NAMED.fullmatch(text)
        if not match or match["name"].lower().endswith(_ARCHIVES):
            raise SubmissionError(
                "environment_error",
                f"requirements.txt, line {number}: only packages' names and versions are allowed, "
                "and no option, path or address; delete the line, and list only what is imported",
                printable(text, 200),
            )
        found.append(text)
    if len(found) > MAX_REQUIREMENTS:
        cause = f"requirements.txt has over {MAX_REQUIREMENTS} lines; list only what is imported"
        raise SubmissionError("environment_error", cause)
    return found


def wheels_only(declaration: Declaration, echo: Echo) -> Interpreter:
    """Return an interpreter with the declared packages, from the user's own index."""
    lines = "\n".join(
        [*named_requirements(declaration.folder / "requirements.txt"), "numpy", "pandas"]
    )
    digest = hashlib.sha256(f"{platform.machine()}\n{lines}".encode()).hexdigest()[:16]
    folder = cache_folder() / "environments" / f"{declaration.python}-wheels-{digest}"
    python, packages = folder / "python" / "bin" / "python", folder / "packages"
    with building(folder, python) as lock:
        if lock is not None:
            echo(f"Fetching the submission's wheels for Python {declaration.python} (once) ...")
            base = find_python(declaration.python, echo)
            uv(["venv", "--no-project", "--python", str(base), str(folder / "python")], lock=lock)
            (folder / "requirements.txt").write_text(lines)
            # Not in the submission's folder, where a uv.toml could name another index.
            install = ["pip", "install", "--only-binary", ":all:", "--python", str(python)]
            try:
                uv([*install, "--target", str(packages), "-r", "requirements.txt"], folder, lock)
            except SubmissionError as failure:
                cause = "requirements.txt cannot be met with wheels from the package index"
                raise SubmissionError(
                    failure.status, cause, failure.detail or failure.cause
                ) from None
            compile_all = [str(python), "-I", "-m", "compileall", "-qq", "-j0", str(packages)]
            subprocess.run(compile_all, cwd="/", stdin=subprocess.DEVNULL, capture_output=True)
    bare = probe(str(python), needs=())
    names = (
        name[:-10].partition("-") for name in os.listdir(packages) if name.endswith(".dist-info")
    )
    versions = {name.lower().replace("_", "-"): version for name, _, version in names}
    return replace(
        bare,
        roots=[*bare.roots, str(packages)],
        versions={**versions, **bare.versions},
        packages=str(packages),
    )
