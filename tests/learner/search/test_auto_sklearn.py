"""The search by auto-sklearn, in its own environment."""

import re
import shutil

import pytest
from learner_helpers import events, run

import driftcup
from helpers import SAMPLE, log_of, told, write_submission


def test_adaptive_is_the_default_and_searches_with_auto_sklearn(drifting, tmp_path):
    result = run(drifting, tmp_path)
    assert result.ok
    assert events(result, "adapted")[0].row == pytest.approx(100, abs=10)
    assert [batch.score for batch in result.details.datasets[0].batches][1:] == [1, 1]
    assert re.search(r"search 1: [1-9]\d* trials succeeded", log_of(result, "stagger"))
    assert not events(result, "warning")


REFITS = """
from types import SimpleNamespace
from driftcup_learner.layout import Layout
from driftcup_learner.rows import Rows
from driftcup_learner.search.auto_sklearn import AutoSklearn
from driftcup_learner.search.ensemble import Member
from driftcup_learner.search.preprocessing import Encoder
from autosklearn.pipeline.classification import SimpleClassificationPipeline
from autosklearn.pipeline.regression import SimpleRegressionPipeline

x = np.random.default_rng(0).normal(size=(2000, 2))
layout = Layout(["Numerical"] * 2)

def refitted(pipeline, y, n_classes, **chosen):
    values = {**pipeline.config.get_dictionary(), **chosen}
    configuration = type(pipeline.config)(pipeline.config_space, values)
    pipeline.set_hyperparameters(configuration, feat_type=kinds)
    search = AutoSklearn(SimpleNamespace(n_classes=n_classes, metric=""), layout, 1)
    member = Member("", Encoder(layout, x), pipeline, np.empty(0), n_classes)
    return search.refit(member, Rows(x, y, y), time.monotonic() + 60).predict(x)

kinds = {0: "numerical", 1: "numerical"}
numbers = refitted(SimpleRegressionPipeline(feat_type=kinds), x[:, 0] - 20, None)
rare = (x[:, 0] + np.random.default_rng(1).normal(size=2000) * 2 > 4).astype(int)
linear = SimpleClassificationPipeline(feat_type=kinds, include={"classifier": ["sgd"]})
shares = refitted(linear, rare, 2, **{"balancing:strategy": "weighting"})
tell([float(np.abs(numbers[:, 0] + 20 - x[:, 0]).mean()), float(shares.argmax(axis=1).mean())])
"""


def test_a_refit_keeps_class_weights_and_negative_targets(data, tmp_path):
    model = write_submission(shutil.copytree(SAMPLE, tmp_path / "m"), fit=REFITS)
    ((error, share_called_rare),) = told(driftcup.run(model, data, tmp_path / "out", cores=1))
    assert error < 0.1
    assert share_called_rare > 0.2


@pytest.mark.parametrize("strategy", ["adaptive", "replacement"])
def test_auto_sklearn_searches_for_regressors_under_late_labels(tmp_path, strategy):
    how = {"rows": 3000, "batches": 5, "drift_at": [700], "label_delay": 1}
    result = run(
        driftcup.generate("friedman", tmp_path, **how), tmp_path / "o", strategy=strategy, trials=2
    )
    assert result.ok
    assert not events(result, "warning")
    assert events(result, "alarm")[0].batch == 2
    assert re.search(r"search 1: [1-9]\d* trials succeeded", log_of(result, "friedman"))
    first, *_, last = (batch.score for batch in result.details.datasets[0].batches)
    assert last > max(first, 0) + 0.2


@pytest.mark.parametrize(("budget", "lost", "searches"), [(60, 25, 1), (60, 45, 0), (30, 0, 0)])
def test_it_searches_after_a_slow_start_or_says_why_not(
    drifting, tmp_path, capsys, budget, lost, searches
):
    folder = shutil.copytree(SAMPLE, tmp_path / "slow")
    (folder / "model.py").rename(folder / "sample.py")
    (folder / "model.py").write_text(
        "import sample\n"
        "def Model(info):\n"
        f"    info.time_left = lambda left=info.time_left: min(left(), {budget - lost})\n"
        "    return sample.Model(info)\n"
    )
    result = driftcup.run(
        folder, drifting, tmp_path / "o", time_budget=budget, params={"trials": 2}
    )
    assert result.ok
    assert log_of(result, "stagger").count("search 1: ") == searches
    for text in (capsys.readouterr().out, result._repr_html_()):
        assert ("auto-sklearn is not used" in text) != searches
