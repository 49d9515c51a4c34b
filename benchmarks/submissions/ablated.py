"""The adaptive strategy without its search, and without one more part: ``--set without=PART``."""

import copy
import math
from dataclasses import replace

import sample

from driftcup_learner.adaptive.strategy import Adaptive
from driftcup_learner.adaptive.tuning import Tuning
from driftcup_learner.search.portfolio import Portfolio

NEVER_FORGETTING = tuple(
    (name, replace(recipe, half_life=math.inf)) for name, recipe in Tuning().recipes
)
TUNINGS = {
    "search": Tuning(),
    "alarms": Tuning(),
    "fhddm": Tuning(),
    "shift-test": Tuning(separable_accuracy=1),
    "half-lives": Tuning(recipes=NEVER_FORGETTING),
    "weights": Tuning(weight_floor=2.0**60),  # beside which every vote is rounded away
    "steadiness": Tuning(steadiness_strength=0),
    "constructed": Tuning(min_rows_to_construct=math.inf),
    "histories": Tuning(min_history_rows=math.inf),
    "words": Tuning(),
    "safe-member": Tuning(safe_member=""),
    "bias": Tuning(bias_cost=0),
    "trailing": Tuning(trailing_batches=10**9),
    "class-shares": Tuning(encoding_smoothing=math.inf),
}
# The row of every batch's alarm, where that is not left to the detector.
ALARMS = {"alarms": None, "fhddm": 0}


class NoSearch(Portfolio):
    def find(self, train, validation, seconds, warm):
        return []


class FixedAlarm:
    def __init__(self, row):
        self.row = row

    def first_alarm(self, correct):
        return self.row

    def reset(self):
        pass


class Model(sample.Model):
    def __init__(self, info):
        part = info.params["without"]
        own = copy.copy(info)
        own.params = {"search": "portfolio"}
        super().__init__(own)
        search = NoSearch(own, self.history.layout, trials=1)
        self.strategy = Adaptive(own, self.history, self.plan, search, TUNINGS[part])
        self.strategy.reads_words = part != "words"
        if part in ALARMS:
            self.detector = FixedAlarm(ALARMS[part])
