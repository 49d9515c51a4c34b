"""Run, score and host machine-learning competitions on data that drifts.

Every verb of the ``driftcup`` command is a function here, and `evaluate` and `rank` try models
without leaving Python. Each is imported on first use, so that the command does not wait for pandas
or Dask.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from driftcup_ingestion import UsageError, __version__

if TYPE_CHECKING:
    from driftcup_ingestion import Info

    from .checks.check import check
    from .comparison.compare import compare
    from .comparison.entries import Entry
    from .comparison.rank import rank
    from .data.extend import extend
    from .data.generate import generate
    from .data.load import load
    from .data.prepare import prepare
    from .hosting.bundle import bundle
    from .hosting.codabench.collect import collect
    from .hosting.codabench.publish import publish
    from .hosting.init import init
    from .hosting.server.serve import serve
    from .hosting.server.submit import submit
    from .inspection.inspect import inspect
    from .inspection.policies.study import RetrainingStudy
    from .inspection.result import Inspection
    from .inspection.retraining import retraining
    from .running.evaluate import evaluate
    from .running.results import Evaluation
    from .running.run import run
    from .submissions.pack import pack
else:
    _HOMES = {
        "Info": "driftcup_ingestion",
        "check": ".checks.check",
        "Entry": ".comparison.entries",
        "compare": ".comparison.compare",
        "rank": ".comparison.rank",
        "extend": ".data.extend",
        "generate": ".data.generate",
        "load": ".data.load",
        "prepare": ".data.prepare",
        "evaluate": ".running.evaluate",
        "Evaluation": ".running.results",
        "bundle": ".hosting.bundle",
        "collect": ".hosting.codabench.collect",
        "pack": ".submissions.pack",
        "publish": ".hosting.codabench.publish",
        "init": ".hosting.init",
        "serve": ".hosting.server.serve",
        "submit": ".hosting.server.submit",
        "inspect": ".inspection.inspect",
        "Inspection": ".inspection.result",
        "retraining": ".inspection.retraining",
        "RetrainingStudy": ".inspection.policies.study",
        "run": ".running.run",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"driftcup has no {name!r}; it has {', '.join(_HOMES)}")
        return getattr(import_module(_HOMES[name], __name__), name)


__all__ = [
    "Entry",
    "Evaluation",
    "Info",
    "Inspection",
    "RetrainingStudy",
    "UsageError",
    "__version__",
    "bundle",
    "check",
    "collect",
    "compare",
    "evaluate",
    "extend",
    "generate",
    "init",
    "inspect",
    "load",
    "pack",
    "prepare",
    "publish",
    "rank",
    "retraining",
    "run",
    "serve",
    "submit",
]


def __dir__() -> list[str]:
    return __all__
