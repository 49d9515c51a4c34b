"""The process in which a dataset's own metric runs. `confined_metric` starts it, as a script.

It reads pickles from its standard input, and answers each with a line of JSON.
"""

from __future__ import annotations

import json
import os
import pickle
import runpy
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

SYSTEM = (
    *("/usr", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/etc/localtime", "/dev/urandom"),
    *("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu", "/sys/fs/cgroup"),
)
MAX_FILE_BYTES = 100 << 20


def serve(path: Path, title: str, packages: list[str]) -> Iterator[dict[str, Any]]:
    """Confine this process, and yield what the metric declares, then the reply to each request."""
    import resource

    package = Path(__file__).resolve().parent
    # Importing the package imports numpy, which starts threads. So that waits until after this.
    confine = runpy.run_path(str(package / "metric_sandbox.py"))["confine"]
    spec = PathFinder.find_spec(package.name, [str(package.parent)])
    assert spec and spec.loader
    sys.path += packages
    # Packages may be links into a store, such as uv's cache.
    files = (file for folder in packages for file in Path(folder).glob("*.dist-info/METADATA"))
    stores = {str(file.resolve().parents[1]) for file in files}
    libraries = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    memory = int(0.8 * os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for kind, most in ((resource.RLIMIT_DATA, memory), (resource.RLIMIT_FSIZE, MAX_FILE_BYTES)):
        limit = min(value for value in (most, *resource.getrlimit(kind)) if value >= 0)
        resource.setrlimit(kind, (limit, limit))
    python = [sys.base_prefix, *sys.path, *stores, *libraries, str(package)]
    confine([*SYSTEM, *python, str(path)], scratch=os.getcwd())
    sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])

    import numpy as np

    from driftcup_scoring.metrics import UndefinedError, UnscorableError
    from driftcup_scoring.own_metric import load_metric
    from driftcup_scoring.readers import ScoringError

    try:
        metric = load_metric(path, title)
    except ScoringError as error:
        yield {"error": str(error)}
        return
    assert metric.worst
    worst = metric.worst(np.empty(0))
    yield {"worst": worst, "higher_is_better": metric.higher_is_better, "task": metric.task}
    np.seterr(all="ignore")
    while True:
        try:
            y, scores, rows = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            yield {"value": metric.on(rows).function(y, scores)}
        except UndefinedError as reason:
            yield {"undefined": str(reason)}
        except UnscorableError as fault:
            yield {"error": str(fault), "detail": fault.detail}


if __name__ == "__main__":
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)  # so that what the metric prints is no reply
        for reply in serve(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]):
            print(json.dumps(reply), file=replies, flush=True)
