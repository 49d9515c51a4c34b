"""Run, score and host machine-learning competitions on data that drifts.

Every verb of the ``driftcup`` command is a function here, and `evaluate` and `rank` try models
without leaving Python. Each is imported on first use, so that the command does not wait for pandas
or Dask.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from driftcup_ingestion import __version__
from driftcup_ingestion.errors import UsageError

if TYPE_CHECKING:
    from .checks.checking import check
    from .comparison.comparing import compare
    from .comparison.entries import Entry
    from .comparison.rank_results import rank
    from .datasets.generating import generate
    from .datasets.loading import load
    from .datasets.preparing import prepare
    from .evaluating import evaluate
    from .evaluation import Evaluation
    from .hosting.bundling import bundle
    from .hosting.collecting import collect
    from .hosting.packing import pack
    from .hosting.publishing import publish
    from .hosting.starting import init
    from .inspection.inspecting import inspect
    from .inspection.inspection import Inspection
    from .running import run
else:
    _HOMES = {
        "check": "checks.checking",
        "Entry": "comparison.entries",
        "compare": "comparison.comparing",
        "rank": "comparison.rank_results",
        "generate": "datasets.generating",
        "load": "datasets.loading",
        "prepare": "datasets.preparing",
        "evaluate": "evaluating",
        "Evaluation": "evaluation",
        "bundle": "hosting.bundling",
        "collect": "hosting.collecting",
        "pack": "hosting.packing",
        "publish": "hosting.publishing",
        "init": "hosting.starting",
        "inspect": "inspection.inspecting",
        "Inspection": "inspection.inspection",
        "run": "running",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"driftcup has no {name!r}; it has {', '.join(_HOMES)}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)


__all__ = [
    "Entry",
    "Evaluation",
    "Inspection",
    "UsageError",
    "__version__",
    "bundle",
    "check",
    "collect",
    "compare",
    "evaluate",
    "generate",
    "init",
    "inspect",
    "load",
    "pack",
    "prepare",
    "publish",
    "rank",
    "run",
]


def __dir__() -> list[str]:
    return __all__
