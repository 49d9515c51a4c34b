"""Amounts, an organiser's own metric, two phases and dates: from the table to the report."""

import json
import re
import runpy

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import mean_absolute_error, r2_score

import driftcup
from driftcup_scoring.report import local
from helpers import ROOT, cli

GAIN = """
import math
try:
    import not_on_any_image
except ImportError:
    pass
WORST = -5
def score(y, predictions, rows):
    assert rows["shop"].tolist()[:2] == ["007", ""] and math.isnan(rows["cost"][2])
    return (y * predictions * rows["x"]).mean()
"""


@pytest.fixture
def sales():
    rng = np.random.default_rng(0)
    x = rng.random(180).round(3)
    return pd.DataFrame(
        {
            "x": x,
            "day": pd.date_range("2024-01-01", periods=180),
            "shop": np.resize(["007", None, "b"], 180),
            "cost": np.resize([1.5, 2, np.nan], 180),
            "amount": 1000 * x + rng.normal(0, 50, 180),
            "sold": np.where(x + rng.normal(0, 0.2, 180) > 0.5, "yes", "no"),
        }
    )


@pytest.fixture
def prepare(sales, tmp_path):
    def run(target="sold", table=sales, code=None, **options):
        if code is not None:
            options["metric"] = tmp_path / "my gain.py"
            options["metric"].write_text(code)
        options = {"time": "day", "quiet": True, "force": True, **options}
        return driftcup.prepare(table, target, tmp_path / "data", **options)

    return run


def report_of(result):
    return (result.out / "scores/detailed_results.html").read_text()


def test_a_regression_metric_makes_the_target_an_amount(prepare, play, sales, tmp_path):
    sales.to_csv(tmp_path / "table.csv", sep=";", decimal=",", index=False)
    folder = prepare("amount", tmp_path / "table.csv", metric="mae", batches=3, dates="day-first")
    assert np.concatenate([y for _, y in driftcup.load(folder)]).tolist() == list(sales["amount"])
    facts = "assert (self.info.task, self.info.n_classes, y.dtype) == ('regression', None, float)"
    result = play(on=folder, fit=facts, update=facts, predict="return 1000 * X['x']")
    parts = [sales[60:120], sales[120:]]
    errors = [mean_absolute_error(part["amount"], 1000 * part["x"]) for part in parts]
    assert result.scores["table"] == pytest.approx(np.mean(errors))
    assert "MAE, lower is better" in str(result)
    assert f"{r2_score(parts[0]['amount'], 1000 * parts[0]['x']):.4f}" in report_of(result)
    (record,) = play(on=folder, predict="return np.ones((len(X), 2))").record.datasets
    assert "return (60,) numbers" in record.cause


@pytest.mark.parametrize("metric", ["r2", "rmse", "mae", "logloss"])
def test_failing_is_no_better_than_a_wild_answer(prepare, play, metric):
    folder = prepare("sold" if metric == "logloss" else "amount", metric=metric, batches=3)
    wild = "(X['x'] < 0.5) * 1.0" if metric == "logloss" else "np.full(len(X), -1e5)"
    failed, answered = (play(on=folder, predict=f"return {v}") for v in ("None", wild))
    sign = 1 if metric == "r2" else -1
    assert answered.ok
    assert np.isfinite(failed.scores["table"])
    assert sign * failed.scores["table"] <= sign * answered.scores["table"] < 0


def test_lower_is_better_in_every_ranking(prepare, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTCUP_CACHE", str(tmp_path / "cache"))
    folder = prepare("amount", metric="rmse", label_delay=1, drop=["sold"], batches=5)
    names = ["prior", "static", "refit_all", "refit_last"]
    entries = [ROOT / "baselines" / name for name in names]
    evaluated = {
        p.name: driftcup.evaluate(runpy.run_path(p / "model.py")["Model"], folder, cores=1)
        for p in entries
    }
    compared = [driftcup.compare(entries, folder, tmp_path / "o", quiet=True) for _ in "ab"]
    for board in (driftcup.rank(evaluated), *compared):
        means = [line.cells["table"].mean for line in board.standings]
        assert means == sorted(result.score for result in evaluated.values())
        assert board.standings[-1].entry == "prior"
        assert f"{means[0]:.4f} *" in str(board)


def test_evaluate_takes_a_regressor_for_amounts_and_refuses_a_mismatch(sales, prepare):
    frame = sales[["x", "amount"]]
    result = driftcup.evaluate(LinearRegression(), frame, "amount", label_delay=2, refit=2)
    assert (result.metric, result.score > 0.9) == ("r2_metric", True)
    assert {"rmse", "mae"} < set(result.batches)
    with pytest.raises(driftcup.UsageError, match="LogisticRegression predicts classes"):
        driftcup.evaluate(LogisticRegression(), frame, "amount", metric="mae")
    with pytest.raises(driftcup.UsageError, match="r2_metric is for regression"):
        driftcup.evaluate(LinearRegression(), prepare(), metric="r2")


def test_an_own_metric_gets_its_columns_even_if_the_model_does_not(prepare, play, sales):
    how = {"score_columns": ["x", "shop", "cost"], "drop": ["shop", "amount"], "batches": 3}
    folder = prepare(code=GAIN, **how)
    result = play(on=folder, predict="assert list(X) == ['x', 'day', 'cost']")
    assert result.scores["table"] == pytest.approx(
        ((sales["sold"] == "yes") * sales["x"] ** 2)[60:].mean()
    )
    assert "my_gain, mean of 2 batches" in str(result)
    assert "normalised AUC" in report_of(result)

    class Model:
        fit, predict = staticmethod(lambda X, y: None), staticmethod(lambda X: X["x"])

    metric = folder / "table_metric.py"
    assert (
        driftcup.evaluate(Model, sales, "sold", metric=metric, **how).score
        == result.scores["table"]
    )
    assert [finding.rule for finding in driftcup.check(folder).findings] == []
    metric.write_text("import lightgbm\n" + GAIN)
    assert "line 1: it imports lightgbm" in str(driftcup.check(folder))
    with pytest.raises(driftcup.UsageError, match="it imports lightgbm"):
        driftcup.bundle(folder, folder.parent / "b.zip")


def test_loading_a_dataset_runs_none_of_its_code(prepare):
    folder = prepare(code="WORST = 0\ndef score(y, predictions, rows): return 1")
    (folder / "table_metric.py").write_text("raise SystemExit('it ran')")
    assert len(driftcup.load(folder)) == 10
    assert "it ran" in str(driftcup.check(folder))


def test_an_own_metric_that_fails_on_an_answer_gives_the_worst_and_publishes_no_label(
    prepare, play
):
    code = """
TASK, HIGHER_IS_BETTER, WORST = "regression", False, 500
def score(y, predictions, rows):
    if not predictions.any():
        raise ValueError(f"SECRET {y}")
    y -= predictions
    return abs(y).max()
"""
    answers = "return X['x'] * [0, 0, 1000, -1000][self.batch]"
    result = play(on=prepare("amount", code=code, batches=4), predict=answers)
    first, second, third = result.details.datasets[0].batches
    assert first.cause == "table_metric.py, line 5 raised ValueError"
    assert second.score < 200 < 500 < third.score == first.score
    assert "SECRET" in report_of(result)
    assert "SECRET" not in local.section(result.details.datasets[0], public=True)


SCORE = "WORST = 0\ndef score(y, predictions, rows):\n    "
REFUSED = {
    "line 3 raised ZeroDivisionError": {"code": SCORE + "1 / 0"},
    "name any other column with --score-column": {"code": SCORE + "rows['cost']"},
    "returned str, not a number": {"code": SCORE + "return '1'"},
    "returned ndarray, not a number": {"code": SCORE + "return y"},
    "gave nan on test batch 1": {"code": SCORE + "return float('nan')"},
    "on test batch 2; return a finite number": {
        "code": SCORE + "return np.inf if rows['day'].min() > 1707e6 else 0\nimport numpy as np",
        "score_columns": ["day"],
    },
    "line 3: it imports pyarrow": {"code": SCORE + "import pyarrow"},
    "it imports .helpers": {"code": "from .helpers import score"},
    "is not valid Python": {"code": "def ("},
    "needs WORST": {"code": "WORST = float('-inf')\nscore = max"},
    "needs a function score": {"code": "WORST = 0"},
    "TASK must be": {"code": "TASK = 'ranking'\n" + SCORE + "return 1"},
    "no such file": {"metric": "nowhere.py"},
    "a name or a .py file, not function": {"metric": r2_score},
    "--score-column is for a metric of your own": {"score_columns": ["x"]},
    "for regression, pass --metric r2": {"target": "amount"},
    "column 'sold': 'yes': expected a number": {"metric": "r2", "kinds": {"x": "numerical"}},
    "--positive names a class": {"target": "amount", "metric": "r2", "positive": "1"},
    "--label-delay must be": {"label_delay": -1},
    "--label-time needs --time": {"label_time": "cost", "time": None},
    "not both": {"label_time": "cost", "label_delay": 1},
    "'day' holds dates but 'cost' numbers": {"label_time": "cost"},
    "leaves one phase no rows; 'day' runs from 2024-01-01": {"final_from": "2025-01-01"},
    "must be a date such as": {"final_from": "01/04/2024"},
    "--final-from needs --time": {"final_from": "2024-04-01", "time": None},
    "as in 2weeks": {"every": "0weeks"},
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_cannot_work_is_refused_and_nothing_is_written(prepare, tmp_path, words):
    with pytest.raises(driftcup.UsageError, match=re.escape(words)):
        prepare(**REFUSED[words])
    assert not list(tmp_path.glob("data/*"))


def test_prepare_points_out_what_is_seldom_meant(prepare, sales, capsys):
    def notes(**options):
        prepare(quiet=False, **options)
        return " ".join(re.findall("Note: (.*)", capsys.readouterr().out))

    brier = SCORE + "return ((y - predictions) ** 2).mean()"
    assert "check HIGHER_IS_BETTER" in notes(code=brier)
    assert not notes(code=brier + "\nHIGHER_IS_BETTER, WORST = False, 1")
    known = sales["day"].where(sales.index % 9 > 0, pd.Timestamp("1900-01-01"))
    assert "in 20 rows 'k' is before 'day'" in notes(table=sales.assign(k=known), label_time="k")
    gap = sales.drop(range(62, 91))
    assert "test batch 2 of 5 has only 2 rows" in notes(table=gap, every="month")


def test_prepare_says_how_many_training_batches_would_do(prepare, sales):
    table = sales.assign(known=sales["day"] + pd.Timedelta(days=70))
    with pytest.raises(driftcup.UsageError, match="--train-batches 3 would do"):
        prepare(table=table, label_time="known", every="month")
    assert prepare(table=table, label_time="known", every="month", train_batches=3).exists()


@pytest.mark.parametrize(
    ("cut", "feedback", "final"),
    [({"every": "2months"}, [60, 31], [91, 61, 28]), ({"batches": 3}, [31, 30, 30], [91, 45, 44])],
)
def test_the_final_phase_trains_on_all_that_came_before(
    prepare, sales, tmp_path, cut, feedback, final
):
    first = prepare(final_from=pd.Timestamp("2024-04-01"), **cut)
    assert first == tmp_path / "data/feedback/table"
    assert "final" in driftcup.check(tmp_path / "data").subject
    for folder, sizes in ((first, feedback), (tmp_path / "data/final/table", final)):
        frames = [X for X, _ in driftcup.load(folder)]
        assert list(map(len, frames)) == sizes
        assert list(pd.concat(frames)["x"]) == list(sales["x"][: sum(sizes)])


@pytest.mark.parametrize("hide", [{}, {"drop": ["day"]}, {"anonymise": True}])
def test_reports_show_dates_unless_the_time_is_hidden(prepare, play, hide):
    folder = prepare(every="2weeks", **hide)
    assert ("2024-01-15 to 2024-01-28" in report_of(play(on=folder))) == (not hide)
    assert any("2024" in path.read_text() for path in folder.glob("*.json")) == (not hide)


def test_the_command_generates_late_amounts_with_an_own_metric(tmp_path):
    (tmp_path / "m.py").write_text("TASK = 'regression'\n" + SCORE + "return rows['x1'].max()")
    options = ["--label-delay", "2", "--metric", "m.py", "--score-column", "x1", "--rows", "500"]
    assert cli("generate", "friedman", "--out", "d", *options, cwd=tmp_path).returncode == 0
    assert cli("run", ROOT / "baselines/prior", "--data", "d", cwd=tmp_path).returncode == 0
    scores = json.loads((tmp_path / "driftcup_output/scores/scores.json").read_text())
    tests = driftcup.load(tmp_path / "d/friedman")[1:]
    assert scores["set1_score"] == pytest.approx(np.mean([X["x1"].max() for X, _ in tests]))
    done = cli("generate", "sea", "--out", "d", "--metric", "rmse", cwd=tmp_path)
    assert "rmse_metric is for regression, but sea is for classification" in done.stderr


def test_check_finds_the_flaws_of_a_regression_dataset(prepare, sales):
    def rules(table, **options):
        folder = prepare("amount", table, metric="r2", batches=3, drop=["day", "sold"], **options)
        return [finding.rule for finding in driftcup.check(folder).findings]

    noise = sales.assign(amount=np.random.default_rng(1).random(180))
    assert rules(noise) == []
    assert rules(noise, label_delay=1) == ["no labels arrive"]
    assert rules(noise.assign(x=noise["amount"] ** 2)) == ["giveaway column"]
    assert rules(noise.assign(amount=noise["amount"] * (noise.index < 120))) == ["constant batch"]
