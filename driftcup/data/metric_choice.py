"""The metric that an organiser chooses: a built-in one, or a file, which is tried before use."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from driftcup_ingestion import DataError, Dataset, UsageError
from driftcup_scoring import (
    METRICS,
    Metric,
    Scorer,
    UndefinedError,
    UnscorableError,
    is_own,
    load_metric,
)

from .._util.arguments import wrong_kind
from .._util.imports import is_standard, needed_imports
from .scorers import as_data_error, scorer_of
from .targets import TARGET_TYPES, TargetType

# What the scorer can import on both of the platforms' stock images, py39 and py312.
ON_THE_IMAGES = ("numpy", "scipy", "pandas", "sklearn", "numba", "joblib", "dateutil", "yaml")


@dataclass(frozen=True)
class ChosenMetric:
    """A metric, with its name for the info file, and its code if it is the organiser's own."""

    name: str
    metric: Metric
    code: bytes = b""

    @property
    def task(self) -> TargetType:
        """The task that the metric is for."""
        return TARGET_TYPES[self.metric.task]


def choose_metric(given: object, score_columns: Sequence[str] = ()) -> ChosenMetric:
    """Look a name up, or load a file, which runs it."""
    if not isinstance(given, (str, os.PathLike)):
        remedy = "save your own as a file with WORST and score(y, predictions, rows), and name that"
        raise wrong_kind("metric", given, "a name or a .py file", remedy)
    if not is_own(os.fspath(given)):
        if score_columns:
            raise UsageError("--score-column is for a metric of your own; add --metric FILE.py")
        name = metric_named(os.fspath(given))
        return ChosenMetric(name, METRICS[name])
    path = Path(given)
    if not path.is_file():
        raise UsageError(f"--metric {path}: no such file; check the path")
    name = re.sub(r"[^\w.-]+", "_", path.name)
    check_imports(path)
    with as_data_error():
        return ChosenMetric(name, load_metric(path, name[:-3]), path.read_bytes())


def metric_named(name: str) -> str:
    """Return a metric's full name, which may be given without its ``_metric``."""
    for candidate in (name, f"{name.lower()}_metric"):
        if candidate in METRICS:
            return candidate
    raise UsageError(f"unknown metric {name!r}; use one of {', '.join(METRICS)}, or FILE.py")


def as_lists(columns: Mapping[str, pa.Array], rows: np.ndarray) -> dict[str, list[Any]]:
    """Return some rows of the score columns as they are stored: floats or None, or else text."""
    lists = {}
    for name, values in columns.items():
        is_number = pa.types.is_floating(values.type) or pa.types.is_integer(values.type)
        some = values.take(rows)
        lists[name] = (some if is_number else some.cast(pa.string()).fill_null("")).to_pylist()
    return lists


def try_metric(scorer: Scorer, n_classes: int) -> list[str]:
    """Refuse a metric that fails on these labels or on plausible predictions. Return warnings."""
    least = scorer.metric.least_label
    if least is not None and (lowest := min(y.min() for y in scorer.labels)) < least:
        raise DataError(
            f"{scorer.metric.title} takes no label below {least:g}, but the target has {lowest:g}; "
            "correct those rows, or choose another metric"
        )
    if not is_own(scorer.metric_name):
        return []
    cautions = []
    gains = []
    rng = np.random.default_rng(0)
    for number, labels in enumerate(scorer.labels, 1):
        y = labels.astype(scorer.task.label_type)
        metric = scorer.metric.on(scorer.rows(number))
        answer = TARGET_TYPES[metric.task].plausible_predictions(y, n_classes)
        with suppress(UndefinedError):
            value, blind = (_tried(scorer, number, y, a) for a in (answer, rng.permutation(answer)))
            gains.append((value - blind) * (1 if metric.higher_is_better else -1))
            worst = metric.worst(y) if metric.worst else value
            if metric.worse(value, worst) != worst:
                cautions.append(
                    f"{scorer.metric_name} gives a mediocre model {value:.4g}, which is worse than "
                    f"its WORST of {worst:g}, so a model that fails at once would beat it; check "
                    "WORST and HIGHER_IS_BETTER"
                )
    if not gains:
        raise DataError(f"{scorer.metric_name} is undefined on every batch; correct the metric")
    if max(gains) < -1e-9:
        cautions.append(
            f"{scorer.metric_name} ranks a mediocre model below its own answers shuffled, on every "
            "batch; check HIGHER_IS_BETTER, and which class is class 1"
        )
    return cautions[:1]


def _tried(scorer: Scorer, number: int, y: np.ndarray, answer: np.ndarray) -> float:
    rows = scorer.rows(number)
    try:
        value = scorer.metric.on(rows).function(y, answer)
    except UnscorableError as fault:
        cause = fault.detail
        remedy = "correct the metric"
        if str(fault).endswith("raised KeyError"):
            remedy = f"rows holds {list(rows)}; name any other column with --score-column"
        elif answer.shape[1:] > (20,):
            remedy += '; for regression, add TASK = "regression" to it'
        raise DataError(
            f"{fault}{f': {cause}' if cause else ''}, on test batch {number}; {remedy}"
        ) from None
    if not np.isfinite(value):
        missing = [key for key, v in rows.items() if v.dtype.kind == "f" and np.isnan(v).any()]
        hint = f", although {missing[0]!r} has missing values there" if missing else ""
        raise DataError(
            f"{scorer.metric_name} gave {value} on test batch {number}; "
            f"return a finite number{hint}"
        )
    return value


def check_own_metric(dataset: Dataset, scorer: Scorer | None = None) -> list[str]:
    """Refuse a dataset whose own metric would fail on a platform. Return any warnings."""
    for path in dataset.metric_files():
        if path.suffix == ".py":
            check_imports(path)
    scorer = scorer or scorer_of(dataset)
    for number, y in enumerate(scorer.labels, 1):
        if any(len(values) != len(y) for values in scorer.rows(number).values()):
            raise DataError(
                f"{dataset.name}_test{number}.rows lacks a value per row; prepare the data again"
            )
    return try_metric(scorer, dataset.n_classes or 0)


def check_imports(path: Path) -> None:
    """Refuse a metric's file that imports what a platform's scorer would not find."""
    try:
        tree = ast.parse(path.read_bytes(), path.name)
    except (SyntaxError, ValueError) as error:
        raise DataError(f"{path.name} is not valid Python: {error}; correct it") from None
    for line, module in needed_imports(tree):
        top = module.partition(".")[0]
        if top not in (*ON_THE_IMAGES, "driftcup_scoring") and not (top and is_standard(top)):
            raise DataError(
                f"{path.name}, line {line}: it imports {module}, which the scorer cannot count on "
                f"in a bundle's image; use the standard library and {', '.join(ON_THE_IMAGES)}, "
                "and keep the metric in one file"
            )
