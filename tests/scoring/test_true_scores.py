"""An answered batch gets the metric's own value, and a failed one never pays."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import Ridge

import driftcup
from driftcup_scoring.metrics import METRICS
from driftcup_scoring.prediction_forms import RegressionForm
from driftcup_scoring.report.chart import Chart
from driftcup_scoring.scorer import Scorer
from helpers import cli

REFERENCES = {
    "r2_metric": metrics.r2_score,
    "rmse_metric": metrics.root_mean_squared_error,
    "mae_metric": metrics.mean_absolute_error,
}
RMSLE = """
from sklearn.metrics import root_mean_squared_log_error
WORST, HIGHER_IS_BETTER, TASK = 100.0, False, "regression"
def score(y, predictions, rows):
    if predictions.max() > 1000:
        return float("nan")
    return root_mean_squared_log_error(y, predictions)
"""
# The same without scikit-learn, for commands that start the metric's process many times.
PLAIN_RMSLE = """
import numpy as np
WORST, HIGHER_IS_BETTER, TASK = 100.0, False, "regression"
def score(y, predictions, rows):
    if predictions.max() > 1000:
        return float("nan")
    if predictions.min() <= -1: raise ValueError("Root Mean Squared Log Error needs values over -1")
    return float(np.sqrt(np.mean((np.log1p(y) - np.log1p(predictions)) ** 2)))
"""


def scored(name, labels, answers):
    """Score each batch's answer, where None stands for a failure."""
    scorer = Scorer("t", name, METRICS[name], RegressionForm(), labels, lambda number: {})
    batches = [
        scorer.fail(number, "no") if answer is None else scorer.score(number, answer)
        for number, answer in enumerate(answers, 1)
    ]
    return scorer.average(batches, None)


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("error", [0.5, 1e6, 1e30])
def test_a_wild_answer_gets_scikit_learns_value(name, error):
    y = np.array([0.0, 1, 3])
    (batch,) = scored(name, [y], [y + error]).batches
    values = {name: batch.score, **batch.others}
    for key, score in REFERENCES.items():
        assert values[key] == pytest.approx(score(y, y + error))


@pytest.mark.parametrize("name", ["rmse_metric", "mae_metric"])
def test_a_batch_of_zeros_forgives_neither_an_error_nor_a_failure(name):
    labels = [np.array([2e4, 3e4]), np.zeros(2)]
    assert scored(name, labels, [labels[0], labels[0][:1].repeat(2)]).batches[1].score == 2e4
    assert scored(name, labels, [labels[0], None]).batches[1].score == 1e8


@pytest.mark.parametrize("name", REFERENCES)
def test_a_failure_is_far_beyond_a_poor_model_and_no_better_than_the_worst_answer(name):
    y, sign = np.array([1000.0, 1001, 1003]), 1 if name == "r2_metric" else -1
    poor, failed = (batch.score for batch in scored(name, [y, y], [-y, None]).batches)
    assert sign * failed < 1000 * sign * poor < 0
    for wild in (1e20, 1e300):
        result = scored(name, [y, y, y], [None, y + wild, y])
        assert result.batches[0].score == result.batches[1].score
        assert np.isfinite(result.score)


@pytest.fixture
def sales(tmp_path, own_cores):
    """A dataset with its own RMSLE, which raises on a prediction under -1."""
    (tmp_path / "rmsle.py").write_text(RMSLE)
    x = np.random.default_rng(0).normal(size=400)
    table = pd.DataFrame({"x": x, "y": np.exp(1.5 * x)})
    return driftcup.prepare(
        table, "y", tmp_path, metric=tmp_path / "rmsle.py", batches=4, quiet=True
    )


def test_evaluate_rank_and_inspect_say_where_an_own_metric_failed(sales):
    said = (
        "batches 1 to 3 get the worst score: table_metric.py, line 7 raised ValueError: Root Mean"
    )
    with pytest.warns(UserWarning, match=said):
        result = driftcup.evaluate(Ridge(), sales)
    assert result.score == 100
    assert "raised ValueError" in result.batches["cause"][2]
    for shown in (repr(result), result._repr_html_(), repr(driftcup.rank({"ridge": result}))):
        assert said[1:] in shown
    picky = sales.parent / "picky.py"
    picky.write_text(RMSLE.replace("predictions.max() > 1000", "predictions.std() < 1e-9"))
    assert "picky gave nan" in repr(driftcup.inspect(sales, metric=picky, out=None, quiet=True))


def test_run_and_compare_say_so_too(sales, submission, tmp_path):
    (sales / "table_metric.py").write_text(PLAIN_RMSLE)
    model = submission(predict="return np.full(len(X), [0, 1, 2000, -5][self.batch])")
    done = cli("run", model, "--data", sales, "--out", tmp_path / "run")
    assert "warning: this batch gets the worst score: rmsle gave nan" in done.stdout
    compared = cli("compare", model, "--data", sales, "--out", tmp_path / "ranking")
    pages = ["run/scores/detailed_results.html", "ranking/leaderboard.html", "ranking/runs.csv"]
    pages.append("ranking/feedback/submission0.html")
    for text in (done.stdout, compared.stdout, *((tmp_path / page).read_text() for page in pages)):
        assert "atch 2 gets the worst score: rmsle gave nan" in text
        assert "atch 3 gets the worst score: table_metric.py, line 7 raised ValueError" in text
    assert "Root Mean Squared" not in (tmp_path / pages[-1]).read_text()  # it might quote labels
    (dataset,) = json.loads((tmp_path / "run/scores/batches.json").read_text())["datasets"]
    assert [batch["score"] for batch in dataset["batches"][1:]] == [100, 100]


def test_a_model_cannot_make_an_own_metric_leave_its_hard_batches_out(sales, play):
    (sales / "table_metric.py").write_text(
        "from driftcup_scoring.metrics import UndefinedError\n"
        + PLAIN_RMSLE.replace('return float("nan")', "raise UndefinedError('too large')")
    )
    result = play(on=sales, predict="return np.full(len(X), 1 if self.batch == 1 else 2000)")
    assert [batch.score for batch in result.details.datasets[0].batches][1:] == [100, 100]


def test_equal_huge_scores_can_be_drawn():
    chart = Chart(1, 2, [1e150, 1e150], height=100)
    chart.dots([1e150, 1e150])
    assert chart.html("Scores").count("<circle") == 2
