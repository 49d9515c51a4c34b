"""The built-in metrics, under the names that ``NAME_public.info`` uses.

To add one, write a function here and decorate it with `metric`. An organiser's own is a file
instead; see `own_metric`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

Function = Callable[[np.ndarray, np.ndarray], float]
OfLabels = Callable[[np.ndarray], float]
ScoreColumns = Mapping[str, np.ndarray]
CLASSIFICATION = "classification"
REGRESSION = "regression"
LEAST_PROBABILITY = float(np.finfo(float).eps)


class UndefinedError(Exception):
    """The metric has no value on these labels, whatever is predicted."""


class UnscorableError(Exception):
    """The metric has no value on these predictions.

    The message quotes no label. The `detail` may, so it is kept from public pages.
    """

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause)
        self.detail = detail


@dataclass(frozen=True)
class Metric:
    """A scoring function with its title, and its worst and chance values on given labels."""

    title: str
    function: Function
    worst: OfLabels | None  # None for a regression metric that has no bound
    chance: OfLabels | None  # if None, what a constant prediction gets
    higher_is_better: bool = True
    task: str = CLASSIFICATION
    decides: bool = False  # whether it judges the chosen classes, and not their scores
    least_label: float | None = None

    def on(self, rows: ScoreColumns) -> Metric:
        """Return the metric for a batch with these score columns. A built-in one needs none."""
        return self

    def worse(self, *values: float) -> float:
        """Return the worst of these values."""
        return min(values) if self.higher_is_better else max(values)


METRICS: dict[str, Metric] = {}


def metric(
    title: str,
    worst: float | OfLabels | None,
    chance: float | OfLabels = 0.0,
    higher_is_better: bool = True,
    task: str = CLASSIFICATION,
    decides: bool = False,
    least_label: float | None = None,
) -> Callable[[Function], Function]:
    """Register ``function(y, scores)`` as a metric, under the function's name.

    In classification, `y` holds class indexes and `scores` has one column per class; in regression
    both are numbers. `worst` is what a batch without valid predictions gets, and `chance` is drawn
    in the report; each is a number or a function of `y`. A regression metric without a bound has
    None as its `worst`, and a failed batch is then scored as if every prediction were far off.
    One that `decides` judges only each row's chosen class. A table with a label below `least_label`
    is refused.
    """

    def of_labels(value: float | OfLabels) -> OfLabels:
        return value if callable(value) else lambda y: value

    def register(function: Function) -> Function:
        bound = None if worst is None else of_labels(worst)
        METRICS[function.__name__] = Metric(
            title, function, bound, of_labels(chance), higher_is_better, task, decides, least_label
        )
        return function

    return register


def decisions(scores: np.ndarray) -> np.ndarray:
    """Return the class with the highest score. A binary score of exactly 0.5 means class 1."""
    if scores.shape[1] == 2:
        return (scores[:, 1] >= scores[:, 0]).astype(np.int64)
    return scores.argmax(axis=1)


@metric("normalised AUC", worst=-1.0)
def auc_metric(y: np.ndarray, scores: np.ndarray) -> float:
    """Return 2·AUC − 1; with more than two classes, the mean of each one against the rest."""
    classes = _several_classes(y)
    judged = [1] if scores.shape[1] == 2 else classes
    return float(np.mean([2 * _auc(y == index, scores[:, index]) - 1 for index in judged]))


@metric("accuracy", worst=0.0, chance=lambda y: 1 / max(2, len(np.unique(y))), decides=True)
def acc_metric(y: np.ndarray, scores: np.ndarray) -> float:
    """Return the share of rows whose class was predicted."""
    return float(np.mean(decisions(scores) == y))


@metric("balanced accuracy", worst=lambda y: -1 / (len(np.unique(y)) - 1), decides=True)
def bac_metric(y: np.ndarray, scores: np.ndarray) -> float:
    """Return the mean recall of the classes in the batch, scaled so that chance is 0."""
    classes = _several_classes(y)
    hits = np.bincount(y, weights=decisions(scores) == y)
    recall = np.mean(hits[classes] / np.bincount(y)[classes])
    chance = 1 / len(classes)
    return float((recall - chance) / (1 - chance))


def _shares(y: np.ndarray) -> np.ndarray:
    counts = np.bincount(y)
    return counts[counts > 0] / len(y)


def _positive_share(y: np.ndarray) -> float:
    """Return what guessing gets as precision: the share of class 1, or of an average class."""
    return float(y.mean() if y.max() <= 1 else _shares(y).mean())


@metric("average precision", worst=0.0, chance=_positive_share)
def ap_metric(y: np.ndarray, scores: np.ndarray) -> float:
    """Return class 1's average precision; with more classes, the mean of each against the rest."""
    classes = _several_classes(y)
    judged = [1] if scores.shape[1] == 2 else classes
    return float(np.mean([_average_precision(y == index, scores[:, index]) for index in judged]))


@metric("F1", worst=0.0, chance=_positive_share, decides=True)
def f1_metric(y: np.ndarray, scores: np.ndarray) -> float:
    """Return class 1's F1; with more classes, the mean over those that occur or are predicted."""
    n_classes = scores.shape[1]
    chosen = decisions(scores)
    hits = np.bincount(y, weights=chosen == y, minlength=n_classes)
    sizes = np.bincount(y, minlength=n_classes) + np.bincount(chosen, minlength=n_classes)
    if n_classes == 2 and not y.any():
        raise UndefinedError("the batch holds no row of class 1")
    judged = [1] if n_classes == 2 else np.flatnonzero(sizes)
    return float(np.mean(2 * hits[judged] / sizes[judged]))


@metric(
    "log loss",
    worst=-np.log(LEAST_PROBABILITY),
    chance=lambda y: float(-_shares(y) @ np.log(_shares(y))),
    higher_is_better=False,
)
def logloss_metric(y: np.ndarray, scores: np.ndarray) -> float:
    """Return the mean of -ln of the true class's probability, with each row scaled to sum to 1."""
    totals = scores.sum(axis=1)
    if scores.min() < -1e-6 or scores.max() > 1 + 1e-6 or totals.min() <= 0:
        raise UnscorableError("log loss needs probabilities from 0 to 1, not all 0 in a row")
    own = scores[np.arange(len(y)), y] / totals
    return abs(float(np.mean(np.log(own.clip(LEAST_PROBABILITY, 1)))))


@metric("R²", worst=None, task=REGRESSION)
def r2_metric(y: np.ndarray, predictions: np.ndarray) -> float:
    """Return the share of the batch's variance that the predictions explain."""
    if not np.ptp(y):
        raise UndefinedError("all of the batch's labels are equal")
    return float(1 - np.mean((y - predictions) ** 2) / np.var(y))


@metric("RMSE", None, lambda y: float(y.std()), higher_is_better=False, task=REGRESSION)
def rmse_metric(y: np.ndarray, predictions: np.ndarray) -> float:
    """Return the root of the mean squared error."""
    return float(np.sqrt(np.mean((y - predictions) ** 2)))


@metric(
    "MAE",
    worst=None,
    chance=lambda y: float(np.mean(np.abs(y - np.median(y)))),
    higher_is_better=False,
    task=REGRESSION,
)
def mae_metric(y: np.ndarray, predictions: np.ndarray) -> float:
    """Return the mean absolute error."""
    return float(np.mean(np.abs(y - predictions)))


@metric(
    "RMSLE",
    worst=float(np.log(np.finfo(float).max)),  # no finite prediction is further off
    chance=lambda y: float(np.log1p(y).std()),
    higher_is_better=False,
    task=REGRESSION,
    least_label=0.0,
)
def rmsle_metric(y: np.ndarray, predictions: np.ndarray) -> float:
    """Return the root of the mean squared error of ln(1 + x). A negative prediction counts as 0."""
    if y.min() < 0:
        raise UndefinedError("the batch has a negative label")
    return rmse_metric(np.log1p(y), np.log1p(predictions.clip(0)))


@metric(
    "WAPE",
    worst=None,
    chance=lambda y: wape_metric(y, np.median(y, keepdims=True)),
    higher_is_better=False,
    task=REGRESSION,
)
def wape_metric(y: np.ndarray, predictions: np.ndarray) -> float:
    """Return the sum of the absolute errors, as a share of the sum of the absolute labels."""
    if not y.any():
        raise UndefinedError("all of the batch's labels are 0")
    return float(np.abs(y - predictions).sum() / np.abs(y).sum())


STANDARD = dict(METRICS)  # those that every report shows; one registered later is not among them


def _several_classes(y: np.ndarray) -> list[int]:
    classes = np.flatnonzero(np.bincount(y)).tolist()
    if len(classes) < 2:
        raise UndefinedError("the batch holds only one class")
    return list(classes)


def _auc(positive: np.ndarray, scores: np.ndarray) -> float:
    """Return the chance that a positive row outranks a negative one; a tie counts half."""
    negatives = np.sort(scores[~positive])
    positives = np.sort(scores[positive])
    below = np.searchsorted(negatives, positives, "left").sum()
    not_above = np.searchsorted(negatives, positives, "right").sum()
    return float((below + not_above) / (2 * len(positives) * len(negatives)))


def _average_precision(positive: np.ndarray, scores: np.ndarray) -> float:
    """Return the mean, over the positive rows, of the precision among rows that score as high."""
    everyone = np.sort(scores)
    positives = np.sort(scores[positive])
    as_high = len(everyone) - np.searchsorted(everyone, positives)
    return float(np.mean((len(positives) - np.searchsorted(positives, positives)) / as_high))
