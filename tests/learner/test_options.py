"""The keys of --set, and the parts that they choose."""

import sys

import pytest
from learner_helpers import follow

import driftcup
from driftcup_learner.detectors import DETECTORS, FHDDM
from driftcup_learner.options import SEARCHES, STRATEGIES, read_options
from driftcup_learner.paper.strategies import Base
from driftcup_learner.search import Search
from driftcup_learner.search.portfolio import Portfolio
from driftcup_learner.strategy import Strategy
from helpers import SAMPLE, call, write_data


def test_without_auto_sklearn_it_fails_only_if_that_was_asked_for_by_name(tmp_path, capsys):
    data = write_data(tmp_path / "data", tests=1, rows=30)
    out = tmp_path / "out"
    assert driftcup.run(SAMPLE, data, out, python=sys.executable, time_budget=20).ok
    assert "note: auto-sklearn is not available" in capsys.readouterr().out
    named = {"search": "auto-sklearn"}
    result = driftcup.run(SAMPLE, data, out, python=sys.executable, params=named)
    (record,) = result.record.datasets
    assert record.status == "import_error"
    assert "auto-sklearn is not available here" in record.detail


def test_a_mistyped_setting_is_answered_with_the_valid_ones(data, tmp_path):
    with pytest.raises(SystemExit, match="use one of strategy"):
        read_options({"stratgy": "base"})
    params = {"strategy": "wu"}
    result = driftcup.run(SAMPLE, data, tmp_path / "out", python=sys.executable, params=params)
    (record,) = result.record.datasets
    assert "use one of adaptive, base" in record.detail
    assert not record.traceback


class Nervous(FHDDM):
    def first_alarm(self, correct):
        return 0


class Restart(Base):
    def respond(self, seconds):
        self.renew(seconds, warm=True)


class Forest(Portfolio, Search):
    def __init__(self, info, layout, trials):
        super().__init__(info, layout, 1)


class Prior(Strategy):
    delta = 0.1

    def start(self):
        pass

    def predict(self, X):
        return self.history.prior(len(X))

    def carry_on(self):
        pass

    def adapt(self):
        self.info.report("adapted", "Prior: nothing to change")


@pytest.mark.parametrize("strategy", [Restart, Prior])
def test_a_detector_a_strategy_and_a_search_can_be_added(data, monkeypatch, strategy):
    monkeypatch.setitem(DETECTORS, "nervous", Nervous)
    monkeypatch.setitem(STRATEGIES, "mine", f"{__name__}.{strategy.__name__}")
    monkeypatch.setitem(SEARCHES, "forest", f"{__name__}.Forest")
    model, _, events = follow(data, detector="nervous", strategy="mine", search="forest")
    assert type(model.strategy.search) is Forest
    adapted = [message.partition(":")[0] for kind, message, _ in events if kind == "adapted"]
    assert adapted == [strategy.__name__] * 2


def test_the_papers_strategies_and_fhddm_need_no_lightgbm():
    code = (
        "import sys, model, driftcup_learner.paper.strategies\n"
        "from driftcup_learner import FHDDM\n"
        "print('lightgbm' in sys.modules)"
    )
    assert call(sys.executable, "-c", code, cwd=SAMPLE).stdout == "False\n"
