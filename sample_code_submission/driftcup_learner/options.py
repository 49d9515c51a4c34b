"""The ``--set`` keys, and the tables of parts that they choose from."""

from __future__ import annotations

from dataclasses import dataclass, fields
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from .detectors import DETECTORS, Detector, make_detector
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
OWN = "detector."


@dataclass(frozen=True)
class Options:
    """The keys of ``--set`` with their defaults.

    Parameters
    ----------
    strategy, search, detector
        A name from the table of that part. Unless `search` is set, the portfolio stands in
        where auto-sklearn is not available.
        A detector may also be a class's dotted path, such as ``river.drift.ADWIN``, and takes its
        own arguments as ``detector.NAME=VALUE``.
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
    params = {key: value for key, value in params.items() if not key.startswith(OWN)}
    for key in params:
        if key not in keys:
            raise SystemExit(f"unknown --set key {key!r}; use one of {', '.join(keys)}")
    options = Options(**params)
    tables: dict[str, Any] = {"strategy": STRATEGIES, "search": SEARCHES, "detector": DETECTORS}
    for key, table in tables.items():
        value = getattr(options, key)
        is_own = key == "detector" and (
            "." in value if isinstance(value, str) else hasattr(value, "__dict__")
        )
        if str(value) not in table and not is_own:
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
    kind = _load(STRATEGIES[options.strategy])
    strategy = kind(
        info, history, plan, _search(info, options, kind)(info, history.layout, options.trials)
    )
    name, is_set = options.detector, not {"window", "delta"}.isdisjoint(info.params)
    own = {key[len(OWN) :]: value for key, value in info.params.items() if key.startswith(OWN)}
    if (
        name == "fhddm"
        and strategy.stacks_windows
        and not (is_set or own.keys() & {"window", "delta"})
    ):
        name = "stacked"
    try:
        return make_detector(name, own, options.window, options.delta or strategy.delta), strategy
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise SystemExit(f"the detector {name!r} cannot be made: {error}") from error


def _search(info: Any, options: Options, strategy: type[Strategy]) -> Any:
    """Return the search that was named; or else auto-sklearn, if it is there and time allows."""
    if "search" in info.params:
        return _load(SEARCHES[options.search])
    try:
        if info.time_budget >= strategy.least_budget_to_search or not find_spec("autosklearn"):
            return _load(SEARCHES[options.search])
        least = strategy.least_budget_to_search
        info.report("no-search", f"auto-sklearn needs a time budget of {least:g} s or more")
    except ImportError as error:
        reason = error.__cause__ or error
        info.report(
            "no-auto-sklearn",
            f"auto-sklearn is not available ({reason}); scikit-learn's models stand in",
        )
    return _load(SEARCHES["portfolio"])


def _load(path: str) -> Any:
    module, name = path.rsplit(".", 1)
    return getattr(import_module(module), name)
