"""The ``--set`` keys, and the tables of parts that they choose from."""

from __future__ import annotations

from dataclasses import dataclass, fields
from importlib import import_module
from typing import Any

from .detectors import DETECTORS, Detector
from .history import History
from .plan import Plan
from .strategy import Strategy

# Strategies and searches are imported only if chosen, since each needs its own libraries.
STRATEGIES = {
    "adaptive": "driftcup_learner.adaptive.strategy.Adaptive",
    "base": "driftcup_learner.paper.strategies.Base",
    "replacement": "driftcup_learner.paper.strategies.Replacement",
    "wu-all": "driftcup_learner.paper.strategies.WUAll",
    "wu-latest": "driftcup_learner.paper.strategies.WULatest",
    "add-new": "driftcup_learner.paper.strategies.AddNew",
}
SEARCHES = {
    "auto-sklearn": "driftcup_learner.search.auto_sklearn.AutoSklearn",
    "portfolio": "driftcup_learner.search.portfolio.Portfolio",
}


@dataclass(frozen=True)
class Options:
    """The keys of ``--set`` with their defaults.

    Parameters
    ----------
    strategy, search, detector
        A name from the table of that part. Unless `search` is set, the portfolio stands in
        where auto-sklearn is not available.
    window, delta
        FHDDM's n and δ. Without `delta`, the strategy's own is used.
    trials
        The most pipelines that the first search tries. Later searches try half as many.
    """

    strategy: str = "adaptive"
    search: str = "auto-sklearn"
    detector: str = "fhddm"
    window: int = 100
    delta: float | None = None
    trials: int = 25


def read_options(params: dict[str, Any]) -> Options:
    """Check ``info.params``. A mistake is answered with the valid keys or values."""
    keys = [field.name for field in fields(Options)]
    for key in params:
        if key not in keys:
            raise SystemExit(f"unknown --set key {key!r}; use one of {', '.join(keys)}")
    options = Options(**params)
    tables: dict[str, Any] = {"strategy": STRATEGIES, "search": SEARCHES, "detector": DETECTORS}
    for key, table in tables.items():
        if str(value := getattr(options, key)) not in table:
            raise SystemExit(f"unknown {key} {value!r}; use one of {', '.join(table)}")
    for key in ("window", "trials"):
        if not isinstance(value := getattr(options, key), int) or value < 1:
            raise SystemExit(f"--set {key} must be a whole number from 1 up, not {value!r}")
    if options.delta is not None and not (
        isinstance(options.delta, float) and 0 < options.delta < 1
    ):
        raise SystemExit(f"--set delta must be between 0 and 1, not {options.delta!r}")
    return options


def assemble(info: Any, history: History, plan: Plan) -> tuple[Detector, Strategy]:
    """Return the detector and the strategy that ``info.params`` asks for."""
    options = read_options(info.params)
    try:
        kind = _load(SEARCHES[options.search])
    except ImportError as error:
        if "search" in info.params:  # asked for by name
            raise
        reason = error.__cause__ or error
        message = f"auto-sklearn is not available ({reason}); scikit-learn's models stand in"
        info.report("no-auto-sklearn", message)
        kind = _load(SEARCHES["portfolio"])
    search = kind(info, history.layout, options.trials)
    strategy = _load(STRATEGIES[options.strategy])(info, history, plan, search)
    return DETECTORS[options.detector](options.window, options.delta or strategy.delta), strategy


def _load(path: str) -> Any:
    module, name = path.rsplit(".", 1)
    return getattr(import_module(module), name)
