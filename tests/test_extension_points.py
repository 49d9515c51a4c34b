"""A detector, a strategy and a search can be added to the sample as docs/architecture.md says."""

import shutil
import sys

import pytest

import driftcup
from helpers import SAMPLE, log_of, write_data

PARTS = """
import numpy as np
from sklearn.tree import DecisionTreeClassifier

from .paper.strategies import Base
from .search.ensemble import Member
from .search.preprocessing import Encoder
from .strategy import Strategy


class Stump:
    least_seconds = 0.1

    def __init__(self, info, layout, trials):
        self.info, self.layout = info, layout

    def find(self, train, validation, seconds, warm):
        print("Stump searches")
        encoder = Encoder(self.layout, train.X)
        tree = DecisionTreeClassifier(max_depth=1).fit(encoder.transform(train.X), train.y)
        return [Member("stump", encoder, tree, np.unique(train.y), self.info.n_classes)]

    def refit(self, member, rows, deadline):
        return member

    def weigh(self, predictions, y):
        return np.full(len(predictions), 1 / len(predictions))


class Restart(Base):
    def respond(self, seconds):
        print("Restart responds")
        self.renew(seconds, warm=True)


class Threshold(Strategy):
    delta = 1e-6

    def start(self):
        rows = self.history.rows
        self.cut = rows.X[rows.y == 1, 0].min()

    def predict(self, X):
        return np.column_stack([X[:, 0] < self.cut, X[:, 0] >= self.cut]).astype(float)

    def carry_on(self):
        print("Threshold carries on")

    def adapt(self):
        print("Threshold adapts")
"""
DETECTORS = """
class Nervous:
    def __init__(self, window, delta):
        print("Nervous has", window, delta)

    def first_alarm(self, correct):
        return 0

    def reset(self):
        print("Nervous is reset")


class Calm:
    def __init__(self, patience=1):
        print("Calm has", patience)

    def first_alarm(self, correct):
        return None

    def reset(self):
        pass


DETECTORS.update(nervous=Nervous, calm=Calm)
"""
TABLES = """
STRATEGIES["restart"] = "driftcup_learner.mine.Restart"
STRATEGIES["threshold"] = "driftcup_learner.mine.Threshold"
SEARCHES["stump"] = "driftcup_learner.mine.Stump"
"""


@pytest.fixture
def run(tmp_path):
    """Run a copy of the sample that has the new parts, with these ``--set`` keys."""
    copy = shutil.copytree(SAMPLE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    additions = {"mine.py": PARTS, "detectors/__init__.py": DETECTORS, "options.py": TABLES}
    for name, text in additions.items():
        with (copy / "driftcup_learner" / name).open("a", encoding="utf-8") as file:
            file.write(text)
    data = write_data(tmp_path / "data", rows=200)

    def run(params):
        options = {"params": params, "python": sys.executable, "cores": 1, "quiet": True}
        result = driftcup.run(copy, data, tmp_path / "out", **options)
        assert result.ok, result
        assert result.scores["toy"] > 0.9
        return log_of(result)

    return run


def test_a_new_detector_strategy_and_search_work_together(run):
    parts = {"detector": "nervous", "strategy": "restart", "search": "stump"}
    log = run({**parts, "window": 30, "delta": 0.01})
    assert "Nervous has 30 0.01" in log
    assert log.count("Nervous is reset") >= 2
    assert (log.count("Restart responds"), log.count("Stump searches")) == (2, 3)


def test_a_detector_may_take_its_own_arguments_and_a_strategy_needs_no_ensemble(run):
    parts = {"detector": "calm", "strategy": "threshold", "search": "portfolio"}
    log = run({**parts, "detector.patience": 7})
    assert "Calm has 7" in log
    assert (log.count("Threshold carries on"), log.count("Threshold adapts")) == (2, 0)
