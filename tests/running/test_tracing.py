"""From an evaluation's score back to its rows and segments."""

import pickle

import numpy as np
import pandas as pd
import polars
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

import driftcup

ROWS = 1000
OPTIONS = {"time": "day", "batches": 5, "drop": ["region"]}


@pytest.fixture
def frame():
    """Rows out of time order. In the south, the rule flips for the last fifth."""
    rng = np.random.default_rng(0)
    x, day = rng.normal(size=ROWS), rng.permutation(ROWS) // 10
    region = rng.choice(["north", "south", None], ROWS)
    y = (x > 0) ^ ((region == "south") & (day >= 80))
    columns = {"x": x, "day": day, "region": region, "y": np.where(y, "lost", "kept")}
    return pd.DataFrame(columns, pd.Index([f"r{k}" for k in range(ROWS)], name="order"))


class Sign:
    def fit(self, X, y):
        pass

    def predict(self, X):
        return (X["x"] > 0) * 1.0


@pytest.mark.parametrize("model", [LogisticRegression(C=1e6), Sign], ids=["estimator", "model"])
def test_rows_and_segments_have_the_tables_own_index_and_labels(frame, model):
    result = driftcup.evaluate(model, frame, "y", metric="acc", positive="lost", **OPTIONS)
    frame.index = frame.index.rename("renamed since")
    result = pickle.loads(pickle.dumps(result))
    rows = result.to_frame().join(frame)
    assert (len(rows), rows.index.name) == (800, "order")
    assert (rows["label"] == rows["y"]).all()
    assert (rows["batch"] == rows["day"] // 20).all()
    hits = rows["label"] == rows["prediction"]
    assert hits.groupby(rows["batch"]).mean().tolist() == result.batches["score"].tolist()
    segments = result.by("region")
    by_hand = hits.groupby([rows["region"], rows["batch"]], dropna=False).agg(["mean", "size"])
    assert segments.to_numpy() == pytest.approx(by_hand.to_numpy())
    assert segments["score"].idxmin() == ("south", 4)


@pytest.mark.parametrize("kind", ["file", "polars"])
def test_other_tables_are_counted_from_0_and_read_again(frame, kind, tmp_path, monkeypatch):
    frame = frame.reset_index(drop=True)
    monkeypatch.chdir(tmp_path)
    lines = frame.to_csv(index=False).splitlines(keepends=True)
    (tmp_path / "t.csv").write_text("".join([*lines[:50], "\n" * (kind == "file"), *lines[50:]]))
    given = "t.csv" if kind == "file" else polars.read_csv("t.csv")
    own, other = (driftcup.evaluate(Sign, data, "y", **OPTIONS) for data in (frame, given))
    monkeypatch.chdir("/")
    pd.testing.assert_frame_equal(own.to_frame(), other.to_frame())
    assert np.array_equal(own.by("region"), other.by("region"))
    with pytest.raises(driftcup.UsageError, match="no column 'regio'; use one of x, day"):
        other.by("regio")
    if kind == "file":
        frame[::-1].to_csv(tmp_path / "t.csv", index=False)
        with pytest.raises(driftcup.UsageError, match="has changed"):
            other.by("region")


def test_a_datasets_rows_are_those_of_load(frame, tmp_path):
    folder = driftcup.prepare(frame, "y", tmp_path, time="day", batches=5, quiet=True)
    result = driftcup.evaluate(Sign, folder)
    whole = pd.concat((X for X, _ in driftcup.load(folder)), ignore_index=True)
    rows = result.to_frame().join(whole)
    assert (rows["probability"] == (rows["x"] > 0)).all()
    south = rows.query("region == 'south' and batch == 4")
    auc = roc_auc_score(south["label"] == result.classes[1], south["probability"])
    assert result.by("region").loc[("south", 4), "score"] == pytest.approx(2 * auc - 1)


def test_fractions_are_cut_into_ranges_and_an_own_metric_gets_its_columns(frame, tmp_path):
    metric = tmp_path / "total.py"
    metric.write_text(
        "WORST = -1e9\nTASK = 'regression'\n"
        "def score(y, predictions, rows):\n"
        "    return float(rows['day'].sum() - abs(y - predictions).sum())\n"
    )
    frame = frame.assign(y=frame["x"] * 2 + 1)
    options = {"metric": metric, "score_columns": ["day"], **OPTIONS}
    result = driftcup.evaluate(LinearRegression(), frame, "y", time_feature=False, **options)
    rows = result.to_frame()
    assert list(rows) == ["batch", "label", "prediction"]
    assert rows["prediction"].tolist() == pytest.approx(frame.loc[rows.index, "y"].tolist())
    segments = result.by("x")
    assert segments.groupby("x", observed=True)["rows"].sum().tolist() == [160] * 5
    sums = segments.groupby("batch")["score"].sum()
    assert sums.tolist() == pytest.approx(result.batches["score"].tolist())
