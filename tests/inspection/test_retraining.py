"""`retraining` on streams whose truth is known, and against `evaluate`."""

import json

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import ExtraTreeClassifier

import driftcup
from driftcup.cli import main
from retraining import stream


def study_of(frame, model=None, **options):
    model = LogisticRegression() if model is None else model
    return driftcup.retraining(model, frame, "y", quiet=True, **options)


def row_of(study, every=None, window=None, trigger="schedule"):
    keys = study.policies[["every", "window"]].fillna(0)
    is_it = (keys == [every or 0, window or 0]).all(axis=1) & (study.policies["trigger"] == trigger)
    return study.policies[is_it].squeeze()


def dated(frame, days):
    return frame.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))


class Spy(RegressorMixin, BaseEstimator):
    """Notes the rows of each fit, and of each call of predict."""

    fits = calls = None

    def fit(self, X, y):
        self.rows_ = tuple(X.index)
        Spy.fits.append(self.rows_)
        return self

    def predict(self, X):
        Spy.calls.append((self.rows_, tuple(X.index)))
        return X["a"].to_numpy()


@pytest.fixture
def spy():
    Spy.fits, Spy.calls = [], []
    return Spy()


def test_a_steady_stream_needs_no_retraining_and_its_models_do_not_age():
    study = study_of(stream(0, 13, degrees=0))
    assert (study.advice.every, study.advice.trigger) == (None, "never")
    assert str(study.advice).startswith("Do not retrain")
    assert (study.ageing["score"] - study.ageing["fresh"]).abs().max() < 0.01


def test_a_turning_rule_needs_every_batch_on_a_short_window_unless_fits_cost_too_much():
    frame = dated(stream(0, 10, degrees=30), np.arange(5000) * 70 // 5000)
    study = study_of(frame, time="day", every="week")
    assert (study.advice.every, study.advice.window) == (1, 1)
    assert str(study.advice).startswith("Retrain every week, on the last week: ")
    assert study.ageing["score"][:5].is_monotonic_decreasing
    assert row_of(study, 2, 1)["low"] > 0
    assert [ax.get_title()[:6] for ax in study.plot().axes] == ["Polici", "Ageing"]
    costly = study_of(frame, drop=["day"], refit_cost=0.5)
    best = costly.policies.loc[costly.policies["net"].idxmax()]
    assert 1 < best["every"] == costly.advice.every
    assert best["net"] == pytest.approx(best["score"] - 0.5 * best["fits"] / 9)
    assert study_of(frame, refit_cost=100).advice.trigger == "never"


@pytest.mark.parametrize("metric", ["acc", "mae"])
def test_one_change_in_a_long_stream_is_best_met_by_an_alarm(metric):
    frame = stream(0, 20, degrees=0)
    frame["y"] = frame["y"] * 1 if metric == "acc" else frame["a"] + frame["b"] / 4
    frame.loc[5000:, "a"] *= -1
    model = LogisticRegression() if metric == "acc" else LinearRegression()
    study = study_of(frame.drop(columns="b"), model, batches=20, metric=metric)
    assert (study.advice.trigger, study.advice.window) == ("alarm", 1)
    assert row_of(study, None, 1, "alarm")["fits"] == 2


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "acc", "train_batches": 2},
        {"label_delay": 2},
        {"time": "day", "label_time": "known", "step": "week"},
    ],
    ids=["prompt", "delayed", "by row and in steps"],
)
def test_policies_score_what_evaluate_gives(options):
    rng = np.random.default_rng(0)
    frame = dated(stream(0, 8, degrees=20, rows=200), np.arange(1600) // 10)
    frame["known"] = frame["day"] + pd.to_timedelta(rng.integers(0, 40, 1600), "D")
    frame["shop"] = rng.choice(["north", "south"], 1600)
    frame["y"] = frame["y"].map({True: "kept", False: "lost"})
    frame = frame if "time" in options else frame.drop(columns=["day", "known"])
    model = LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)
    study = study_of(frame, model, batches=8, **options)
    rows = {0: row_of(study, trigger="never"), 2: row_of(study, 1, 2), "all": row_of(study, 1)}
    for refit, row in rows.items():
        result = driftcup.evaluate(model, frame, "y", batches=8, refit=refit, **options)
        assert study.batch_scores[row.name].tolist() == result.batches["score"].tolist()
        assert row["score"] == result.score


def test_nothing_is_fitted_or_predicted_twice_and_no_label_comes_early(spy):
    frame = dated(stream(0, 12, degrees=20, rows=50).astype(float), np.arange(600) // 25)
    study = study_of(frame, spy, time="day", batches=12, step="time", label_delay=1)
    assert len(set(Spy.fits)) == len(Spy.fits) == study.fits < study.policies["fits"].sum() / 2
    assert len(set(Spy.calls)) == len(Spy.calls)
    assert {len(rows) for _, rows in Spy.calls} == {25}
    assert all(max(seen) < max(50, min(rows) // 50 * 50 - 50) for seen, rows in Spy.calls)
    assert row_of(study, 1, 1)["fits"] == 10


def test_a_grid_of_ones_own_and_a_window_with_one_class():
    frame = stream(0, 10, degrees=30, rows=100)
    frame.loc[300:399, "y"] = True
    study = study_of(frame, intervals=[1, 3], windows=[1, 50], metric="acc")
    assert study.policies[["every", "window"]].max().tolist() == [3, 1]
    result = driftcup.evaluate(LogisticRegression(), frame, "y", metric="acc", refit=1)
    assert (row_of(study, 1, 1)["score"], row_of(study, 1, 1)["fits"]) == (result.score, 8)
    assert any("one class only" in text for text in study.warnings)


def test_workers_give_the_same_study_and_the_callers_seed_is_kept():
    frame = stream(0, 6, degrees=20, rows=100)
    state = np.random.get_state()[1].copy()
    here, there = (study_of(frame, ExtraTreeClassifier(), batches=6, workers=n) for n in (None, 2))
    pd.testing.assert_frame_equal(here.batch_scores, there.batch_scores)
    assert (np.random.get_state()[1] == state).all()


def test_few_batches_and_labels_that_never_come_are_said_to_be():
    study = study_of(stream(0, 3, degrees=40), batches=3)
    assert "too few batches to tell" in str(study.advice)
    assert study.policies["low"].isna().all()
    study = study_of(stream(0, 6, degrees=40), batches=6, label_delay=9)
    assert (study.advice.trigger, study.fits) == ("never", 1)
    assert "no test label arrives" in study.warnings[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"batches": 2}, "no moment to retrain"),
        ({"refit_cost": -1}, "from 0 up"),
        ({"refit_cost": float("nan")}, "from 0 up"),
        ({"windows": [0]}, "from 1 up, or 'all'"),
        ({"intervals": ["all"]}, "from 1 up, not 'all'"),
        ({"intervals": []}, "from 1 up"),
        ({"intervals": [1, 9]}, "would never retrain"),
        ({"workers": 0}, "1 or more"),
        ({"model": LogisticRegression}, "must be an estimator"),
    ],
)
def test_bad_arguments_are_explained(options, words):
    with pytest.raises(driftcup.UsageError, match=words):
        study_of(stream(0, 4, degrees=0, rows=50), **options)


def test_the_command_writes_a_page_for_any_table_and_replaces_only_its_own(tmp_path, capsys):
    frame = dated(stream(0, 6, degrees=60, rows=200), np.arange(1200) // 30)
    frame = frame.rename(columns={"a": 'price, "net" [<b>]'}).assign(shop=["x", None] * 600)
    frame.to_csv(tmp_path / "t.csv", index=False)
    out = tmp_path / "out"
    command = ["retraining", str(tmp_path / "t.csv"), "--target", "y", "--time", "day"]
    command += ["--every", "week", "--windows", "1", "all", "--name", "t", "--out", str(out)]
    assert main(command) == 0
    stored = json.loads((out / "retraining.json").read_text())
    assert (stored["format_version"], stored["advice"]["every"]) == (1, 1)
    sentence = stored["advice"]["sentence"]
    assert sentence in capsys.readouterr().out
    page = (out / "retraining.html").read_text()
    assert (sentence in page, page.count("<svg")) == (True, 2)
    (out / "retraining.html").write_text("mine")
    assert main(command) == 2
    assert (out / "retraining.html").read_text() == "mine"


def test_a_large_loss_is_not_advised_for_want_of_proof():
    study = study_of(stream(0, 10, degrees=30))
    never = row_of(study, trigger="never")
    assert never["low"] < 0 < 0.5 < never["gap"]
    assert never["too_far"]
    assert f"{never['score']:.4f} ?" in repr(study)


def test_the_commands_model_asks_whether_many_whole_numbers_are_classes():
    frame = stream(0, 4, degrees=0)
    with pytest.raises(driftcup.UsageError, match="--metric"):
        study_of(frame.assign(y=(frame["a"] * 30).round().abs()), "lightgbm")


def test_the_commands_model_scores_the_same_with_steps():
    frame = dated(stream(0, 4, degrees=30, rows=100), np.arange(400) // 10)
    frame["shop"] = np.random.default_rng(0).choice(list("abcdefghijk"), 400)
    options = {"time": "day", "batches": 4, "windows": ["all"]}
    whole, stepped = (study_of(frame, "lightgbm", step=s, **options) for s in ("batch", "time"))
    pd.testing.assert_frame_equal(whole.batch_scores, stepped.batch_scores)
