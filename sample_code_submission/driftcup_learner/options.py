"""The ``--set`` keys, and the tables of parts that they choose from."""

from __future__ import annotations

from dataclasses import dataclass, fields
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from .detectors import DETECTORS, Detector, make_detector
from .history import History
from .info import Info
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
DETECTOR_PREFIX = "detector."


@dataclass(frozen=True)
class Options:
    """The keys of ``--set`` with their defaults.

    Parameters
    ----------
    strategy, search, detector
        A name from the table of that part. Unless `search` is set, the portfolio is used where
        auto-sklearn is not available. A detector may also be a class's dotted path, such as
        ``river.drift.ADWIN``, and takes its own arguments as ``detector.NAME=VALUE``.
    window, delta
        FHDDM's n and δ. With neither, `adaptive` stacks several windows, and sets δ for each batch.
    trials
        The most pipelines that the first search tries. Later searches try half as many.
    """

    strategy: str = "adaptive"
    search: str = "auto-sklearn"
    detector: Any = "fhddm"
    window: int = 100
    delta: float | None = None
    trials: int = 25


def read_options(params: dict[str, Any]) -> Options:
    """Check ``info.params``. A mistake is answered with the valid keys or values."""
    keys = [field.name for field in fields(Options)]
    params = {key: value for key, value in params.items() if not key.startswith(DETECTOR_PREFIX)}
    for key in params:
        if key not in keys:
            raise SystemExit(f"unknown --set key {key!r}; use one of {', '.join(keys)}")
    options = Options(**params)
    tables: dict[str, Any] = {"strategy": STRATEGIES, "search": SEARCHES, "detector": DETECTORS}
    for key, table in tables.items():
        value = getattr(options, key)
        if str(value) not in table and not (key == "detector" and _is_path_or_instance(value)):
            raise SystemExit(f"unknown {key} {value!r}; use one of {', '.join(table)}")
    for key in ("window", "trials"):
        value = getattr(options, key)
        if not isinstance(value, int) or value < 1:
            raise SystemExit(f"--set {key} must be a whole number from 1 up, not {value!r}")
    delta = options.delta
    if delta is not None and not (isinstance(delta, float) and 0 < delta < 1):
        raise SystemExit(f"--set delta must be between 0 and 1, not {delta!r}")
    return options


def _is_path_or_instance(detector: object) -> bool:
    return "." in detector if isinstance(detector, str) else hasattr(detector, "__dict__")


def assemble(info: Info, history: History, plan: Plan) -> tuple[Detector, Strategy]:
    """Return the detector and the strategy that ``info.params`` asks for."""
    options = read_options(info.params)
    strategy_class = _import(STRATEGIES[options.strategy])
    search_class = _search_class(info, options, strategy_class)
    strategy = strategy_class(
        info, history, plan, search_class(info, history.layout, options.trials)
    )
    return _detector(info, options, strategy), strategy


def _detector(info: Info, options: Options, strategy: Strategy) -> Detector:
    arguments = {
        key.removeprefix(DETECTOR_PREFIX): value
        for key, value in info.params.items()
        if key.startswith(DETECTOR_PREFIX)
    }
    name = options.detector
    is_default = name == "fhddm" and {"window", "delta"}.isdisjoint([*info.params, *arguments])
    if is_default and strategy.stacks_windows:
        name = "stacked"
    try:
        return make_detector(name, arguments, options.window, options.delta or strategy.delta)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise SystemExit(f"the detector {name!r} cannot be made: {error}") from error


def _search_class(info: Info, options: Options, strategy: type[Strategy]) -> Any:
    """Return the search that was named; or else auto-sklearn, if it is there and time allows."""
    if "search" in info.params:
        return _import(SEARCHES[options.search])
    try:
        if info.time_budget >= strategy.least_budget_to_search or not find_spec("autosklearn"):
            return _import(SEARCHES[options.search])
        least = strategy.least_budget_to_search
        info.report("no-search", f"auto-sklearn needs a time budget of {least:g} s or more")
    except ImportError as error:
        reason = error.__cause__ or error
        info.report(
            "no-auto-sklearn",
            f"auto-sklearn is not available ({reason}); scikit-learn's models are used",
        )
    return _import(SEARCHES["portfolio"])


def _import(path: str) -> Any:
    module, name = path.rsplit(".", 1)
    return getattr(import_module(module), name)
