"""The estimators in a daily job."""

import pickle
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from learner_helpers import small_ensemble
from sklearn.exceptions import NotFittedError

from driftcup_learner import DriftClassifier, DriftRegressor
from uncertainty import wandering

pytestmark = small_ensemble


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def prose(rng, last_words, length=8):
    return [" ".join([*(f"w{k}" for k in rng.integers(0, 300, length)), w]) for w in last_words]


def test_predicting_changes_nothing_and_depends_on_the_row_alone(rng, capsys):
    def batch(k):
        z, other = rng.normal(size=(2, 600))
        shop = rng.integers(0, 40, 600)
        columns = {"sensor": z + k, "other": other, "shop": shop.astype(str)}
        X = pd.DataFrame(columns).assign(text=prose(rng, ["a"] * 600))
        return X, z + shop % 3 - 1 > 0

    filters, stdout = list(warnings.filters), sys.stdout
    model = DriftClassifier(1000, metric="bac").fit(*batch(0)).partial_fit(*batch(1))
    stored = pickle.dumps(model)
    X, _ = batch(2)
    whole = pickle.loads(stored).predict_proba(X)
    parts = [X["sensor"] > 3, *(X.index == row for row in range(30))]
    with ThreadPoolExecutor(4) as pool:
        for part, answer in zip(parts, pool.map(lambda part: model.predict_proba(X[part]), parts)):
            np.testing.assert_allclose(answer, whole[part], atol=1e-6)
    assert pickle.dumps(model) == stored
    assert (warnings.filters, sys.stdout, capsys.readouterr().out) == (filters, stdout, "")


def test_a_flip_on_the_first_day_is_noticed_and_logged(rng):
    X = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["x", "steady", "load"])
    X["at"] = pd.date_range("2024-01-01", periods=2000, freq="h")
    X.loc[1000:, "load"] += 1.5
    y = (X["x"] > 0) ^ (X.index >= 1000)
    model = DriftClassifier(1000).fit(X[:1000], y[:1000])
    assert model.alarm_log_.empty
    (alarm,) = model.partial_fit(X[1000:], y[1000:]).alarm_log_.itertuples()
    assert 1000 < alarm.row == model.alarms_[0] < 1030
    assert (alarm.time, alarm.moved) == (X["at"][alarm.row], ["load"])
    assert alarm.error_before < 0.1 < 0.9 < alarm.error_after
    assert alarm.action.startswith("dropped the rows before row ")
    assert int(alarm.action.split()[-1]) == pytest.approx(1000, abs=10)


def test_an_outage_is_noticed_before_a_round_is_due(rng):
    X = pd.DataFrame({"hour": np.arange(12_048) % 24})
    y = (200 + 100 * np.sin(X["hour"] / 4) + 20 * rng.normal(size=len(X))) * (X.index < 12_024)
    model = DriftRegressor(1000).fit(X[:12_000], y[:12_000])
    assert model.partial_fit(X[12_000:12_024], y[12_000:12_024]).alarms_ == []
    (alarm,) = model.partial_fit(X[12_024:], y[12_024:]).alarm_log_.itertuples()
    assert alarm.row > 12_024
    assert (alarm.error_before, alarm.error_after) == pytest.approx((16, 200), rel=0.2)


def test_rows_that_are_alike_raise_few_alarms(rng):
    X = pd.DataFrame({"x": wandering(rng, (13_000,), 0.9)})
    y = X["x"] + wandering(rng, (13_000,), 0.95) > 0
    model = DriftClassifier(1000)
    for rows in np.split(np.arange(13_000), 13):
        model.partial_fit(X.iloc[rows], y[rows])
    assert len(model.alarms_) <= 1


def test_a_word_at_the_end_of_a_long_text_is_learnt_and_is_the_important_column(rng):
    y = rng.random(900) < 0.5
    X = pd.DataFrame({"x": rng.random(900), "text": prose(rng, np.where(y, "Refund!", "ok"), 60)})
    model = DriftClassifier(1000).fit(X[:600], y[:600])
    assert model.score(X[600:], y[600:]) > 0.95
    assert model.feature_importances_ == pytest.approx([0, 1], abs=0.1)
    members = model.members_
    assert (members["weight"].sum(), members["rows"].max()) == (pytest.approx(1), 600)


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (1.7e9, 1.7e9 + 1),
        ("2024-03-01", "9999-12-31T00:00:00+01:00"),
        (date(1, 1, 1), date(2024, 3, 1)),
        (np.datetime64("2024-03-01", "s"), np.datetime64("9999-12-31", "s")),
        (timedelta(seconds=1), timedelta(days=2)),
    ],
    ids=["offset", "text", "dates", "datetime64", "durations"],
)
def test_odd_values_are_told_apart(rng, low, high):
    y = rng.integers(0, 2, 200)
    X = pd.DataFrame({"x": np.array([low, high])[y]})
    assert DriftClassifier(1000).fit(X, y).score(X, y) == 1


def test_columns_are_matched_by_name_in_any_library(rng):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 99, 200), "D")
    X = pd.DataFrame({"x": rng.random(200), "day": days, "town": rng.choice(["a", "b", None], 200)})
    y = X["x"] + (X["town"] == "a") + days.day / 30
    model = DriftRegressor(1000).fit(polars.from_pandas(X), y)
    turned = X[X.columns[::-1]]
    for other in (turned, polars.from_pandas(turned), pyarrow.table(turned)):
        np.testing.assert_array_equal(model.predict(other), model.predict(X))
    assert model.score(X, y) > 0.9
    mixed = X.rename(columns={"day": 2024})
    model.fit(mixed, y)
    np.testing.assert_array_equal(model.predict(mixed[["town", 2024, "x"]]), model.predict(mixed))


@pytest.mark.parametrize(
    ("X", "words"),
    [
        (pd.DataFrame({"z": [1j, 2j]}), "column 'z' holds complex numbers"),
        (pd.DataFrame({"d": [{"a": 1}, {}]}), "column 'd' holds dicts"),
        (pd.DataFrame([[1, 2]] * 2, columns=["a", "a"]), "two columns named 'a'"),
    ],
)
def test_a_column_that_cannot_be_read_is_named(X, words):
    with pytest.raises(ValueError, match=words):
        DriftClassifier().fit(X, [0, 1])


def test_an_empty_column_may_fill_later(rng):
    first = pd.DataFrame({"x": rng.random(100), "coupon": np.nan})
    model = DriftClassifier(1000).fit(first, first["x"] > 0.5)
    later = pd.DataFrame({"x": rng.random(400), "coupon": ["spring", None] * 200})
    assert model.score(later, later["x"] > 0.5) > 0.9
    y = (later["x"] > 0.5) | later["coupon"].notna()
    assert model.partial_fit(later, y).score(later, y) > 0.95
    assert model.feature_types_ == ["Numerical", "Categorical"]


def test_weighty_rows_decide(rng):
    X = rng.random((800, 1))
    y = np.arange(800) % 4 == 0
    weights = np.where(y, 30, 1)
    model = DriftClassifier(1000).fit(X[:400], y[:400], sample_weight=weights[:400])
    model.partial_fit(X[400:], y[400:], sample_weight=weights[400:])
    assert model.predict(rng.random((200, 1))).mean() > 0.8
    with pytest.raises(ValueError, match="from 0 up"):
        model.partial_fit(X, y, sample_weight=-weights)


def test_faulty_labels_with_next_to_no_weight_do_no_harm(rng):
    X = pd.DataFrame({"x": rng.random(1200), "shop": rng.integers(0, 60, 1200).astype(str)})
    y = 10 * X["x"] + X["shop"].astype(int) / 10 + rng.normal(size=1200)
    is_faulty = (X.index >= 850) & (X.index < 1000) | (X.index % 20 == 0) & (X.index < 1000)
    given, weights = y + 1000 * is_faulty, np.where(is_faulty, 1e-6, 1)
    model = DriftRegressor(1000).fit(X[:700], given[:700], weights[:700])
    model.partial_fit(X[700:1000], given[700:1000], weights[700:1000])
    assert (model.score(X[1000:], y[1000:]) > 0.8, model.alarms_) == (True, [])
    assert np.diff(model.predict_interval(X[1000:])).mean() < 6
    model.partial_fit(X[1000:], -y[1000:], np.ones(200))
    assert [0 <= row - (1000 - is_faulty.sum()) < 50 for row in model.alarms_] == [True]


def test_doubtful_labels_with_a_low_weight_move_neither_the_level_nor_the_intervals(rng):
    X = rng.random((1200, 1))
    y = 10 * X[:, 0] + rng.normal(size=1200)
    is_doubtful = rng.random(1200) < 0.3
    given, weights = y + 10 * is_doubtful, np.where(is_doubtful, 0.01, 1)
    model = DriftRegressor(1000).fit(X[:700], given[:700], weights[:700])
    model.partial_fit(X[700:1000], given[700:1000], weights[700:1000])
    assert np.mean(model.predict(X[1000:]) - y[1000:]) == pytest.approx(0, abs=0.3)
    assert np.diff(model.predict_interval(X[1000:])).mean() < 5


@pytest.mark.parametrize("undated", [[], [7, 450]])
def test_rows_that_come_newest_first_are_turned_round(rng, undated):
    X = pd.DataFrame({"day": pd.date_range("2025-01-01", periods=300).repeat(2)})
    X.loc[undated, "day"] = pd.NaT
    X["x"] = rng.random(600)
    y = X["x"] * X.index
    models = [
        DriftRegressor(1000).fit(X[:400][way], y[:400][way]).partial_fit(X[400:][way], y[400:][way])
        for way in (slice(None), slice(None, None, -1))
    ]
    assert models[1].predict(X) == pytest.approx(models[0].predict(X))
    seconds = (X["day"] - pd.Timestamp(0)).dt.total_seconds()
    assert models[0].predict(X.assign(day=seconds)) == pytest.approx(models[0].predict(X))
    with pytest.raises(ValueError, match=r"column 'day' .* unit='ms'"):
        models[0].predict(X.assign(day=1000 * seconds))


@pytest.mark.parametrize(("first", "later"), [(int, bool), (bool, int), (bool, float)])
def test_booleans_and_their_numbers_are_the_same_classes(first, later):
    X = pd.DataFrame({"x": [0.0, 1.0] * 10})
    model = DriftClassifier(1000).fit(X, X["x"].astype(first))
    model.partial_fit(X, X["x"].astype(later), classes=[later(0), later(1)])
    assert (model.classes_.dtype, model.predict(X[:2]).tolist()) == (first, [0, 1])
    if first is bool:
        with pytest.raises(ValueError, match="mixes booleans and numbers"):
            model.partial_fit(X, X["x"].astype(later) * 2)


def test_intervals_keep_their_coverage_while_the_noise_grows(rng):
    X = rng.random((4000, 1))
    y = 10 * X[:, 0] + rng.normal(size=4000) * X[:, 0] * np.linspace(1, 3, 4000)
    model = DriftRegressor(1000).fit(X[:400], y[:400])
    covered = []
    for rows in np.split(np.arange(400, 4000), 9):
        low, high = model.predict_interval(X[rows], coverage=0.8).T
        covered.append(np.mean((low <= y[rows]) & (y[rows] <= high)))
        model.partial_fit(X[rows], y[rows])
    assert np.mean(covered) == pytest.approx(0.8, abs=0.05)
    narrow, wide = np.diff(model.predict_interval([[0.1], [0.9]]))[:, 0]
    assert wide > 3 * narrow
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_interval(X, coverage=90)


@pytest.mark.parametrize("kind", [DriftClassifier, DriftRegressor])
def test_a_day_without_rows_changes_nothing(kind):
    X = pd.DataFrame({"x": [0.0, 1.0] * 10, "town": ["a", "b"] * 10})
    y = pd.Series([0, 1] * 10)
    with pytest.raises(NotFittedError):
        kind().members_  # noqa: B018
    model = kind(1000).fit(X, y)
    stored = pickle.dumps(model)
    model.partial_fit(X[:0], y[:0]).partial_fit(X, y, sample_weight=np.zeros(20))
    model.partial_fit(pd.DataFrame(), [])
    assert (pickle.dumps(model), len(model.predict(X[:0]))) == (stored, 0)


def test_nullable_labels_keep_their_values_and_weights_are_no_classes():
    X = pd.DataFrame({"x": [0.0, 1.0] * 10})
    for labels, dtype in ([False, True], "boolean"), ([2**53 + 1, 2**53 + 3], "Int64"):
        model = DriftClassifier(1000).fit(X, pd.Series(labels * 10, dtype=dtype))
        assert list(map(repr, model.predict(X[:2]).tolist())) == list(map(repr, labels))
    with pytest.raises(ValueError, match="continuous"):
        model.partial_fit(X[:2], labels, [0.5, 2.0])
