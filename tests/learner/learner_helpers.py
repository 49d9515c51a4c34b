"""What the learner's tests share."""

import re
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import driftcup
from driftcup_learner.adaptive.tuning import Tuning
from driftcup_learner.objectives import ClassificationObjective
from helpers import SAMPLE
from model import Model

KINDS = ["Time", "Numerical", "Categorical", "Multi-value"]
BINARY = ClassificationObjective(2)
TUNING = Tuning()
# Every kind of member, but small: for tests of how the parts work together, not of their scores.
SMALL = Tuning(
    recipes=tuple(
        (name, replace(recipe, boosting=replace(recipe.boosting, rounds=15, learning_rate=0.3)))
        for name, recipe in TUNING.recipes
    ),
    forest_trees=(5, 5),
    forest_step=5,
    network_epochs=2,
    pipelines_added=1,
)
small_ensemble = pytest.mark.usefixtures("small_members")


def build(feature_types, n_test_batches, metric="acc_metric", n_classes=2, **params):
    """Return the sample model, and the list that its events go to."""
    events = []
    deadline = time.monotonic() + 3000
    info = SimpleNamespace(
        feature_types=feature_types,
        n_test_batches=n_test_batches,
        label_delay=0,
        metric=metric,
        n_classes=n_classes,
        params={"search": "portfolio", "trials": 1, **params},
        time_budget=3000,
        memory_limit=4000,
        cores=1,
        seed=0,
        time_left=lambda: deadline - time.monotonic(),
        report=lambda kind, message="", row=None: events.append((kind, message, row)),
    )
    return Model(info), events


def follow(folder, **params):
    """Take the model through a dataset. Return it, its scores and its events."""
    params = {"search": "portfolio", "trials": 1, **params}
    result = driftcup.evaluate(Model, folder, params=params, time_budget=3000, cores=1)
    events = [(event.kind, event.message, event.row) for event in result.record.events]
    return result.model, list(result.batches["score"]), events


def run(data, out, time_budget=150, **params):
    params = {"trials": 4, **params}
    return driftcup.run(
        SAMPLE, data, out, quiet=True, cores=1, time_budget=time_budget, params=params
    )


def events(result, kind):
    return [event for event in result.record.datasets[0].events if event.kind == kind]


def weights(event):
    return {
        name: float(weight)
        for name, weight in re.findall(r"(s\d+\.\d+):\w+ ([\d.]+)", event.message)
    }


def two_classes(positive):
    return np.column_stack([1 - positive, positive])
