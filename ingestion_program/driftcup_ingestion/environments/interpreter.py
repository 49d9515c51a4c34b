"""Asking a Python interpreter where it lives, and setting the variables that it starts with."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError

_PROBE = """
import sys
del sys.path[0]
import json, os, platform, site
if sys.version_info < (3, 6):
    sys.exit("it is Python %s, and 3.6 or later is needed" % platform.python_version())
from importlib.util import find_spec
for name in sys.argv[1:]:
    if not find_spec(name):
        sys.exit("it has no %s; install numpy and pandas in it" % name)
    if not os.path.exists(find_spec(name).cached or "/"):
        __import__(name)  # writes the byte code, which the confined child cannot do
versions, stores = {"python": platform.python_version()}, []
for folder in reversed(list(filter(os.path.isdir, sys.path))):
    for entry in os.listdir(folder):
        if entry.endswith((".dist-info", ".egg-info")) and "-" in entry.rpartition(".")[0]:
            name, version = entry.rpartition(".")[0].split("-")[:2]
            versions[name.lower().replace("_", "-")] = version
            metadata = os.path.join(folder, entry, "METADATA")
            if os.path.islink(metadata):  # the package is links into a store, such as uv's cache
                stores.append(os.path.dirname(os.path.dirname(os.path.realpath(metadata))))
roots = sys.path + stores + [sys.prefix, sys.base_prefix, os.path.realpath(sys.executable)]
print(json.dumps([sys.executable, roots, sys.base_prefix, site.getuserbase(), versions]))
"""
_INHERITED = ("PATH", "TZ", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR")
_INHERITED_PREFIXES = ("LANG", "LC_", "CUDA_", "NVIDIA_", "OPENBLAS_")
_THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)


@dataclass(frozen=True)
class Interpreter:
    """A Python that can host a submission, and the folders that it needs to read.

    `base` is the root that holds the whole installation. If it `adds_wheels`, those that the
    submission brings come before its own packages.
    """

    executable: str
    roots: list[str]
    base: str
    user_base: str
    versions: dict[str, str]
    adds_wheels: bool = False

    def variables(self, home: Path, cores: int, seed: int) -> dict[str, str]:
        """Return the child's environment. Few variables are inherited, so none leaks a secret."""
        variables = {
            name: value
            for name, value in os.environ.items()
            if name in _INHERITED or name.startswith(_INHERITED_PREFIXES)
        }
        path = [os.path.dirname(self.executable), variables.get("PATH", os.defpath)]
        return {
            **variables,
            **dict.fromkeys(_THREAD_COUNTS, str(cores)),
            "PATH": os.pathsep.join(path),
            "HOME": str(home),
            "TMPDIR": str(home),
            "PYTHONUSERBASE": self.user_base,
            "PYTHONHASHSEED": str(seed),
            "PYTHONIOENCODING": "utf-8:backslashreplace",
            "MPLBACKEND": "Agg",
        }


def probe(python: str, needs: Sequence[str] = ("numpy", "pandas")) -> Interpreter:
    """Describe the interpreter at a path, or of a name on ``PATH``. This runs it, unconfined."""
    executable = shutil.which(os.path.expanduser(python))
    if not executable:
        raise UsageError(f"--python {python}: no such program; give a Python interpreter's path")
    done = subprocess.run(
        [os.path.abspath(executable), "-E", "-c", _PROBE, *needs],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
    )
    try:
        return Interpreter(*json.loads(done.stdout.splitlines()[-1]))
    except (ValueError, TypeError, IndexError):
        reason = done.stderr.strip()[-300:] or "it is not a Python interpreter"
        raise UsageError(f"{python} cannot run a submission: {reason}") from None
