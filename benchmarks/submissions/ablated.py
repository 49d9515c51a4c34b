"""The adaptive strategy without its search, and without one more part: ``--set without=PART``."""

import copy
from dataclasses import replace

import numpy as np
import sample

from driftcup_learner.adaptive import experiments, features, pool
from driftcup_learner.adaptive import forgetting as recipes


def never_forget_gradually(model):
    for name, recipe in recipes.RECIPES.items():
        recipes.RECIPES[name] = replace(recipe, half_life=np.inf)


def equal_weights(predictions):
    return np.mean(list(predictions.values()), axis=0)


PARTS = {
    "search": lambda model: None,
    "alarms": lambda model: setattr(model.detector, "first_alarm", lambda correct: None),
    "fhddm": lambda model: setattr(model.detector, "first_alarm", lambda correct: 0),
    "shift-test": lambda model: setattr(experiments.Experiments, "tells_apart", lambda *_: False),
    "half-lives": never_forget_gradually,
    "weights": lambda model: setattr(model.strategy.members.weights, "blend", equal_weights),
    "steadiness": lambda model: setattr(pool, "steadiness", lambda X, _: np.ones(X.shape[1])),
    "constructed": lambda model: setattr(
        model.strategy, "construct", lambda rows: features.Constructed()
    ),
    "class-shares": lambda model: setattr(
        features, "_lift", lambda totals: np.zeros_like(totals[:, 1:])
    ),
}


class Model(sample.Model):
    def __init__(self, info):
        own = copy.copy(info)
        own.params = {"search": "portfolio"}
        super().__init__(own)
        self.strategy.search.find = lambda *_, **__: []
        PARTS[info.params["without"]](self)
