"""Scoring every batch of every dataset."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from .files import (
    PredictionError,
    Reference,
    ScoringError,
    class_scores,
    parse_predictions,
    read_solution,
)
from .metrics import METRICS, Metric, UndefinedError
from .provenance import PredictionFolder, open_run
from .record import DatasetRecord


@dataclass(frozen=True)
class BatchScore:
    """One test batch. `score` is None where the metric is undefined; `cause` explains a gap."""

    batch: int
    score: float | None
    chance: float
    valid: bool = True
    cause: str = ""


@dataclass(frozen=True)
class DatasetScore:
    """One dataset: the unweighted mean over its batches, and ingestion's record of it."""

    name: str
    metric: str
    score: float
    batches: list[BatchScore]
    warnings: list[str]
    record: DatasetRecord | None

    @property
    def failed(self) -> bool:
        """Whether a batch lacks valid predictions."""
        return not all(batch.valid for batch in self.batches)


@dataclass(frozen=True)
class Scores:
    """The scores of one run, with datasets in alphabetical order."""

    datasets: list[DatasetScore]
    run: PredictionFolder

    def leaderboard_row(self) -> dict[str, float]:
        """Return what the platforms read: ``set1_score``, ``set2_score``, ..., ``Duration``."""
        # A column that this phase has no dataset for is 0 for everyone; n/a would upset the order.
        values = [dataset.score for dataset in self.datasets]
        values += [0.0] * (self.run.columns - len(values))
        row = {f"set{index}_score": value for index, value in enumerate(values, 1)}
        return {**row, "Duration": self.run.duration()}


def find_metric(name: str, dataset: str) -> Metric:
    """Look a metric up, or say which ones there are."""
    if name not in METRICS:
        raise ScoringError(
            f"{dataset}_public.info: unknown metric {name!r}; use one of {', '.join(METRICS)}"
        )
    return METRICS[name]


def score_run(references: Sequence[Reference], predictions: Path) -> Scores:
    """Score a folder of predictions against the datasets' solutions."""
    run = open_run(predictions, references[0].folder)
    return Scores([_score_dataset(reference, run) for reference in references], run)


def score_values(
    metric: str, number: int, y: np.ndarray, values: np.ndarray, n_classes: int
) -> BatchScore:
    """Score valid predictions that are in memory, exactly as their file would be scored."""
    scores = class_scores(values.reshape(len(y), -1).astype(float), len(y), n_classes, True)
    return _score_batch(number, METRICS[metric], y, scores)


def average(
    name: str,
    metric: str,
    batches: list[BatchScore],
    record: DatasetRecord | None,
    warnings: Sequence[str] = (),
) -> DatasetScore:
    """Return a dataset's score, the mean over the batches on which its metric is defined."""
    left_out = [batch for batch in batches if batch.score is None]
    warnings = [
        *warnings,
        *(f"batch {b.batch} is left out of the mean: {b.cause}" for b in left_out),
    ]
    counted = [batch.score for batch in batches if batch.score is not None]
    if not counted:
        warnings.append(f"{METRICS[metric].title} is undefined on every batch, so the score is 0")
    return DatasetScore(name, metric, fmean(counted or [0.0]), batches, warnings, record)


def _score_dataset(reference: Reference, run: PredictionFolder) -> DatasetScore:
    record, warnings = run.dataset(reference.name), []
    name = reference.info.get("metric") or (record.metric if record else "")
    if not name:
        name = "auc_metric"
        warnings.append(f"no {reference.name}_public.info names a metric, so auc_metric is used")
    metric = find_metric(name, reference.name)
    labels = [read_solution(path).astype(np.int16) for path in reference.solutions]
    n_classes, exact = _count_classes(reference, labels)
    batches = []
    for number, y in enumerate(labels, 1):
        try:
            content = run.predictions(reference.name, number)
            scores = parse_predictions(content, len(y), n_classes, exact)
        except PredictionError as error:
            batches.append(_score_batch(number, metric, y, np.zeros((len(y), n_classes)), error))
        else:
            batches.append(_score_batch(number, metric, y, scores))
    return average(reference.name, name, batches, record, warnings)


def _score_batch(
    number: int, metric: Metric, y: np.ndarray, scores: np.ndarray, fault: Exception | None = None
) -> BatchScore:
    """Score a batch. Even a failed one is left out where the metric is undefined for everyone."""
    y = y.astype(np.int64)
    try:
        value = float(metric.function(y, scores))
    except UndefinedError as reason:
        return BatchScore(number, None, 0.0, not fault, f"{metric.title} is undefined: {reason}")
    if fault or not math.isfinite(value):
        cause = str(fault or f"{metric.title} is not finite on these predictions")
        return BatchScore(number, float(metric.worst(y)), metric.chance(y), False, cause)
    return BatchScore(number, value, metric.chance(y))


def _count_classes(reference: Reference, labels: list[np.ndarray]) -> tuple[int, bool]:
    """Return the number of classes, and whether the info file states it."""
    seen = max(2, *(int(y.max()) + 1 for y in labels))
    task, stated = reference.info.get("task", ""), reference.info.get("label_num", "")
    if task.startswith("binary"):
        stated = "2"
    if not stated.isdecimal():
        return seen, False
    if seen > max(2, int(stated)):
        raise ScoringError(
            f"{reference.name}: the solutions hold class {seen - 1}, but the info file allows "
            f"{stated} classes; correct its task or label_num"
        )
    return max(2, int(stated)), True
