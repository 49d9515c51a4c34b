"""An organiser's own metric: a Python file that is stored with its dataset. Loading it runs it."""

from __future__ import annotations

import math
import runpy
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from .metrics import (
    CLASSIFICATION,
    REGRESSION,
    Metric,
    ScoreColumns,
    UndefinedError,
    UnscorableError,
)
from .readers import ScoringError

MAX_DETAIL = 300
ONE_FILE = "keep the metric in one file, which uses no other file, program or network"


@dataclass(frozen=True)
class OwnMetric(Metric):
    """A metric whose `function` also takes the batch's score columns, as ``rows``."""

    def on(self, rows: ScoreColumns) -> Metric:
        """Return the metric for one batch."""
        function: Callable[..., float] = self.function
        return replace(self, function=partial(function, rows=rows))


def is_own(name: str) -> bool:
    """Tell an organiser's file from the name of a built-in metric."""
    return name.endswith(".py")


def load_metric(path: Path, title: str) -> OwnMetric:
    """Run a metric's file in this process, and check what it declares."""
    try:
        names = runpy.run_path(str(path), run_name="driftcup_metric")
    except (Exception, SystemExit) as error:
        fault = f"{type(error).__name__}: {error}"
        remedy = ONE_FILE if isinstance(error, OSError) else "correct it"
        raise ScoringError(f"{_place(error, path)}: {fault}; {remedy}") from None
    worst: Any = names.get("WORST")
    score: Any = names.get("score")
    higher = names.get("HIGHER_IS_BETTER", True)
    task = names.get("TASK", CLASSIFICATION)
    for is_right, rule in (
        (callable(score), "needs a function score(y, predictions, rows)"),
        (
            _is_number(worst) and math.isfinite(worst),
            "needs WORST, the finite score of a failed batch",
        ),
        (isinstance(higher, bool), "HIGHER_IS_BETTER must be True or False"),
        (
            task in (CLASSIFICATION, REGRESSION),
            f"TASK must be {CLASSIFICATION!r} or {REGRESSION!r}",
        ),
    ):
        if not is_right:
            raise ScoringError(f"{path.name}: {rule}")
    function = partial(_call, score, path)
    return OwnMetric(title, function, lambda y: float(worst), None, higher, task)


def _call(
    score: Callable[..., Any], path: Path, y: np.ndarray, scores: np.ndarray, rows: ScoreColumns
) -> float:
    """Call the organiser's function on copies, which it may change."""
    predictions = scores[:, 1] if scores.shape[1:] == (2,) else scores
    try:
        value = score(y.copy(), predictions.copy(), {key: rows[key].copy() for key in rows})
    except UndefinedError:
        raise
    except (Exception, SystemExit) as error:
        cause = f"{_place(error, path)} raised {type(error).__name__}"
        raise UnscorableError(cause, " ".join(str(error).split())[:MAX_DETAIL]) from error
    if not _is_number(value):
        raise UnscorableError(f"{path.name} returned {type(value).__name__}, not a number")
    return float(value)


def _is_number(value: Any) -> bool:
    plain = (
        value.item() if isinstance(value, (np.ndarray, np.generic)) and not value.ndim else value
    )
    return isinstance(plain, (Real, Decimal)) and not isinstance(plain, bool)


def _place(error: BaseException, path: Path) -> str:
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    return f"{path.name}, line {line}" if line else path.name
