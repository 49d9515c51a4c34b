"""Scoring one dataset, batch by batch."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import groupby
from statistics import fmean

import numpy as np

from .confined_metric import load_confined
from .metrics import (
    CLASSIFICATION,
    METRICS,
    REGRESSION,
    STANDARD,
    Metric,
    ScoreColumns,
    UndefinedError,
    UnscorableError,
)
from .own_metric import is_own
from .prediction_forms import PredictionForm, read_labels
from .prediction_warnings import NO_UPDATE, prediction_warning
from .readers import Reference, ScoringError, read_dates, read_score_columns
from .record import DatasetRecord

FAR_OFF = 1000  # times the largest label: the error that a failed batch is scored with
LARGEST_SCORE = 1e150  # beyond it, the squares that statistics need would overflow


@dataclass(frozen=True)
class BatchScore:
    """One test batch. `score` is None where the metric is undefined; `cause` says why.

    `others` has those of the task's other standard metrics that are defined here. `doubt` says what
    is odd about the predictions. `detail` adds to the cause in words that can quote labels.
    """

    batch: int
    score: float | None
    chance: float
    valid: bool = True
    cause: str = ""
    others: dict[str, float] = field(default_factory=dict)
    doubt: str = ""
    detail: str = ""

    def outcome(self) -> tuple[float | None, str]:
        """Return the score; or None, and the whole cause if that is a failure."""
        if self.valid:
            return self.score, ""
        return None, ": ".join(filter(None, [self.cause, self.detail]))


@dataclass(frozen=True)
class DatasetScore:
    """One dataset: the unweighted mean over its batches, and ingestion's record of it.

    `dates` has each batch's first and last moment, if the dataset tells them. `skill` is the score
    on a scale that all metrics share; it is worked out only where a leaderboard needs it.
    """

    name: str
    metric: str
    score: float
    batches: list[BatchScore]
    warnings: list[str]
    record: DatasetRecord | None
    title: str
    higher_is_better: bool
    dates: Sequence[tuple[str, str]]
    skill: float = 0.0

    @property
    def failed(self) -> bool:
        """Whether a batch lacks valid predictions."""
        return not all(batch.valid for batch in self.batches)

    @property
    def chance(self) -> float:
        """What a model that has learnt nothing would score."""
        return fmean([batch.chance for batch in self.batches if batch.score is not None] or [0.0])

    def failures(self, public: bool = False) -> list[str]:
        """Say which batches got the worst score, and why. If `public`, quote no detail."""
        failed = [batch for batch in self.batches if not batch.valid and batch.score is not None]
        lines = []
        for cause, group in groupby(failed, lambda batch: batch.cause):
            batches = list(group)
            detail = "" if public or not batches[0].detail else f": {batches[0].detail}"
            numbers = _listed([batch.batch for batch in batches])
            which = f"batch {numbers} gets" if len(batches) == 1 else f"batches {numbers} get"
            lines.append(f"{which} the worst score: {cause}{detail}")
        return lines

    @property
    def caption(self) -> str:
        """The metric's title, and its direction if that is not the usual one."""
        return self.title if self.higher_is_better else f"{self.title}, lower is better"


@dataclass(frozen=True)
class Scorer:
    """All that it takes to score a dataset. `rows` gives a batch's score columns, by its number."""

    name: str
    metric_name: str
    metric: Metric
    task: PredictionForm
    labels: Sequence[np.ndarray]
    rows: Callable[[int], ScoreColumns]
    dates: Sequence[tuple[str, str]] = ()

    def score(self, number: int, values: np.ndarray, others: bool = True) -> BatchScore:
        """Score a batch's predictions, by the `others` of the task's standard metrics too."""
        y, metric = self._batch(number)
        values = values.reshape(len(values), -1).astype(float, copy=False)
        scores = self.task.scores(values, len(y))
        also = self._others(y, scores) if others else {}
        try:
            value = _value(metric, y, scores)
        except UndefinedError as reason:
            # Unless it is undefined for everyone, a model could choose which batches count.
            batch = self.fail(number, f"{metric.title} is undefined on these predictions")
            if batch.score is not None:
                return replace(batch, detail=str(reason))
            return replace(batch, valid=True, others=also)
        except UnscorableError as fault:
            return replace(self.fail(number, str(fault)), detail=fault.detail)
        odd = prediction_warning(self.metric_name, values, scores.shape[-1])
        return BatchScore(number, value, self._chance(metric, y), True, "", also, odd)

    def fail(self, number: int, cause: str) -> BatchScore:
        """Give a batch the metric's worst score, unless that is undefined there for everyone."""
        y, metric = self._batch(number)
        try:
            with suppress(UnscorableError):
                _value(metric, y, self.task.perfect(y).astype(float))
        except UndefinedError as reason:
            return BatchScore(number, None, 0.0, False, f"{metric.title} is undefined: {reason}")
        return BatchScore(number, self._worst(metric, y), self._chance(metric, y), False, cause)

    def average(
        self, batches: list[BatchScore], record: DatasetRecord | None, notes: Sequence[str] = ()
    ) -> DatasetScore:
        """Return the mean over the batches on which the metric is defined.

        So that failing does not pay, a failed batch scores no better than any that was answered.
        """
        answered = [batch.score for batch in batches if batch.valid and batch.score is not None]
        worst = [self.metric.worse(*answered)] if answered else []
        batches = [
            batch
            if batch.valid or batch.score is None
            else replace(batch, score=self.metric.worse(batch.score, *worst))
            for batch in batches
        ]
        warnings = list(notes)
        counts = Counter(batch.doubt for batch in batches if batch.doubt)
        for text, count in counts.items():
            warnings.append(f"in {count} of {len(batches)} batches {text}")
        if record and any(event.kind == "no-update" for event in record.events):
            warnings.append(NO_UPDATE)
        for batch in batches:
            if batch.score is None:
                warnings.append(f"batch {batch.batch} is left out of the mean: {batch.cause}")
        counted = [batch.score for batch in batches if batch.score is not None]
        if not counted:
            warnings.append(f"{self.metric.title} is undefined on every batch, so the score is 0")
        return DatasetScore(
            name=self.name,
            metric=self.metric_name,
            score=fmean(counted or [0.0]),
            batches=batches,
            warnings=warnings,
            record=record,
            title=self.metric.title,
            higher_is_better=self.metric.higher_is_better,
            dates=self.dates,
        )

    def skill(self, result: DatasetScore) -> float:
        """Rescale a mean score, so that chance is 0 and the true labels are 1.

        An error has no natural floor, so a value x under -1 counts as -2 - 1/x. That keeps the
        order, and one failed dataset does not drown the others.
        """
        counted = [batch for batch in result.batches if batch.score is not None]
        chance = result.chance
        truths = (self.task.perfect(self._batch(batch.batch)[0]) for batch in counted)
        perfect = [self.score(b.batch, truth, others=False) for b, truth in zip(counted, truths)]
        best = fmean([batch.score or 0.0 for batch in perfect] or [0.0])
        sign = 1 if self.metric.higher_is_better else -1
        span = sign * (best - chance)
        value = sign * (result.score - chance) / (span if span > 1e-12 else abs(chance) or 1.0)
        return value if value >= -1 else -2 - 1 / value

    def _batch(self, number: int) -> tuple[np.ndarray, Metric]:
        y = self.labels[number - 1].astype(self.task.label_type)
        return y, self.metric.on(self.rows(number))

    def _chance(self, metric: Metric, y: np.ndarray) -> float:
        if metric.chance:
            return metric.chance(y)
        with suppress(UnscorableError, UndefinedError):
            return _value(metric, y, self.task.constant(y))
        return self._worst(metric, y)

    def _worst(self, metric: Metric, y: np.ndarray) -> float:
        return float(metric.worst(y)) if metric.worst else _value(metric, y, y + self._far_off)

    @cached_property
    def _far_off(self) -> float:
        """An error far beyond any sensible model's, even on a batch whose own labels are small.

        It is a power of ten, so that it gives no label away.
        """
        largest = max(float(np.abs(y).max()) for y in self.labels) or 1.0
        return float(FAR_OFF * 10.0 ** math.ceil(math.log10(largest)))

    def _others(self, y: np.ndarray, scores: np.ndarray) -> dict[str, float]:
        values = {}
        for name, metric in STANDARD.items():
            if metric.task == self.task.name and name != self.metric_name:
                with suppress(UndefinedError, UnscorableError):
                    values[name] = _value(metric, y, scores)
        return values


def find_metric(name: str, dataset: str) -> Metric:
    """Look a built-in metric up, or say which ones there are."""
    if name not in METRICS:
        raise ScoringError(
            f"{dataset}_public.info: unknown metric {name!r}; use one of {', '.join(METRICS)}"
        )
    return METRICS[name]


def open_metric(reference: Reference, name: str) -> Metric:
    """Return a dataset's metric. If that is the organiser's own, its file runs, confined."""
    if is_own(name):
        path = reference.folder / f"{reference.name}_metric.py"
        metric: Metric = load_confined(path, name[:-3], reference.trusted)
    else:
        metric = find_metric(name, reference.name)
    stated = reference.info.get("task")
    if stated and metric.task != (REGRESSION if stated == REGRESSION else CLASSIFICATION):
        raise ScoringError(
            f"{reference.name}_public.info: {name} is for {metric.task}, but the task is "
            f"{stated}; change one of them"
        )
    return metric


def open_scorer(reference: Reference, metric_name: str) -> Scorer:
    """Read what scoring a dataset takes."""
    metric = open_metric(reference, metric_name)
    task, labels = read_labels(reference, metric.task)
    rows = partial(read_score_columns, reference)
    return Scorer(reference.name, metric_name, metric, task, labels, rows, read_dates(reference))


def _value(metric: Metric, y: np.ndarray, scores: np.ndarray) -> float:
    """Return a metric's value. Only one that has no bound may overflow."""
    with np.errstate(all="ignore"):
        value = float(metric.function(y, scores))
    if math.isnan(value) or (math.isinf(value) and metric.worst):
        raise UnscorableError(f"{metric.title} gave {value}, which is not finite")
    return min(max(value, -LARGEST_SCORE), LARGEST_SCORE)


def _listed(numbers: Sequence[int]) -> str:
    """Write rising numbers briefly."""
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"{numbers[0]} to {numbers[-1]}"
    rest = f" and {len(numbers) - 10} more" if len(numbers) > 10 else ""
    return ", ".join(map(str, numbers[:10])) + rest
