"""Run, score and host machine-learning competitions on data that drifts.

Every verb of the ``driftcup`` command is a function here. Each is imported on first use, so that
``driftcup run`` does not wait for pandas or Dask.
"""

from importlib import import_module
from typing import Any

from driftcup_ingestion import __version__
from driftcup_ingestion.errors import UsageError

_HOMES = {
    "run": "running",
    "check": "checks.checking",
    "pack": "hosting.packing",
    "prepare": "datasets.preparing",
    "generate": "datasets.generating",
    "bundle": "hosting.bundling",
    "compare": "comparison.comparing",
    "Entry": "comparison.comparing",
    "init": "hosting.starting",
    "load": "datasets.loading",
}
__all__ = ["UsageError", "__version__"]
__all__.extend(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"driftcup has no {name!r}; it has {', '.join(_HOMES)}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
