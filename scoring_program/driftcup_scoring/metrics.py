"""The metrics, under the names that ``NAME_public.info`` uses. Higher is always better.

To add one, write a function here and decorate it with `metric`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Function = Callable[[np.ndarray, np.ndarray], float]
OfLabels = Callable[[np.ndarray], float]


class UndefinedError(Exception):
    """The metric has no value on these labels, whatever is predicted."""


@dataclass(frozen=True)
class Metric:
    """A scoring function with its title, and its worst and chance values on given labels."""

    title: str
    function: Function
    worst: OfLabels
    chance: OfLabels


METRICS: dict[str, Metric] = {}


def metric(
    title: str, worst: float | OfLabels, chance: float | OfLabels = 0.0
) -> Callable[[Function], Function]:
    """Register ``function(y, scores)`` as a metric, under the function's name.

    `y` holds class indexes and `scores` has one column per class. `worst` is what a batch without
    valid predictions gets, and `chance` is drawn in the report; each is a number or a function
    of `y`.
    """

    def of_labels(value: float | OfLabels) -> OfLabels:
        return value if callable(value) else lambda y: value

    def register(function: Function) -> Function:
        METRICS[function.__name__] = Metric(title, function, of_labels(worst), of_labels(chance))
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


@metric("accuracy", worst=0.0, chance=lambda y: 1 / max(2, len(np.unique(y))))
def acc_metric(y: np.ndarray, scores: np.ndarray) -> float:
    """Return the share of rows whose class was predicted."""
    return float(np.mean(decisions(scores) == y))


@metric("balanced accuracy", worst=lambda y: -1 / (len(np.unique(y)) - 1))
def bac_metric(y: np.ndarray, scores: np.ndarray) -> float:
    """Return the mean recall of the classes in the batch, scaled so that chance is 0."""
    classes = _several_classes(y)
    hits = np.bincount(y, weights=decisions(scores) == y)
    recall = np.mean(hits[classes] / np.bincount(y)[classes])
    chance = 1 / len(classes)
    return float((recall - chance) / (1 - chance))


def _several_classes(y: np.ndarray) -> list[int]:
    classes = np.flatnonzero(np.bincount(y)).tolist()
    if len(classes) < 2:
        raise UndefinedError("the batch holds only one class")
    return list(classes)


def _auc(positive: np.ndarray, scores: np.ndarray) -> float:
    """Return the chance that a positive row outranks a negative one; a tie counts half."""
    negatives, positives = np.sort(scores[~positive]), np.sort(scores[positive])
    below = np.searchsorted(negatives, positives, "left").sum()
    not_above = np.searchsorted(negatives, positives, "right").sum()
    return float((below + not_above) / (2 * len(positives) * len(negatives)))
