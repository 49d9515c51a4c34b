"""model.py, with the portfolio search, in this process."""

import numpy as np
import pandas as pd
import pytest
from learner_helpers import KINDS, build, small_ensemble

import driftcup
from driftcup_learner.options import STRATEGIES
from model import Model


@pytest.mark.filterwarnings("ignore")  # about the columns that have no values
@pytest.mark.parametrize("strategy", STRATEGIES)
@small_ensemble
def test_every_strategy_survives_tiny_batches_with_many_classes(strategy):
    rng = np.random.default_rng(0)
    model, _ = build(KINDS, 4, "bac_metric", n_classes=30, strategy=strategy, window=3, delta=0.9)

    def batch(rows, classes):
        y = rng.integers(0, classes, rows)
        texts = [
            pd.Categorical(np.where(y % 3, y.astype(str), None)),
            pd.Categorical([None] * rows),
        ]
        return pd.DataFrame(dict(enumerate([y * np.nan, np.where(y % 5, y, np.inf), *texts]))), y

    model.fit(*batch(2, 1))
    for rows, classes in ((60, 20), (1, 30), (45, 1), (30, 30)):
        X, y = batch(rows, classes)
        probabilities = model.predict(X)
        assert probabilities.shape == (rows, 30)
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-4)
        model.update(X, y)


@pytest.mark.parametrize("late", [{"label_delay": 2}, {"label_time": "known"}])
@small_ensemble
def test_late_labels_are_paired_with_their_own_rows_and_predictions(late):
    rng = np.random.default_rng(0)
    time = np.arange(3000)
    x = rng.random(3000)
    y = (x > 0.5) ^ (time >= 1000)
    frame = pd.DataFrame({"x": x, "t": time, "known": time + rng.integers(0, 700, 3000), "y": y})
    how = {"time": "t", "drop": ["t", "known"], "metric": "acc", "cores": 1, "time_budget": 3000}
    result = driftcup.evaluate(
        Model, frame, "y", params={"search": "portfolio", "trials": 1}, **how, **late
    )
    rows = result.model.history.rows
    assert set(zip(rows.X[:, 0], rows.y)) <= set(zip(x, y))
    alarm = next(event for event in result.record.events if event.kind == "alarm")
    assert alarm.message.startswith("batch 3, row 1")  # whose row 100 is where the rule turns
    assert result.batches["score"].iloc[-1] > 0.9


@pytest.mark.parametrize("strategy", STRATEGIES)
@small_ensemble
def test_every_strategy_predicts_a_numeric_target_of_any_size(tmp_path, strategy):
    folder = driftcup.generate("friedman", tmp_path, rows=3000, batches=2, drift_at=[1200])
    frame = pd.concat(X.assign(y=1e9 + 1e6 * y) for X, y in driftcup.load(folder))
    params = {"search": "portfolio", "strategy": strategy, "delta": 0.01}
    how = {"metric": "r2", "batches": 5, "cores": 1, "time_budget": 3000}
    scores = driftcup.evaluate(Model, frame, "y", params=params, **how).batches["score"]
    assert scores[1] > 0.6 > scores[2]
    assert (scores[4] > 0.7) == (strategy == "adaptive")


def test_under_f1_a_rare_class_is_predicted_although_it_is_never_likely():
    rng = np.random.default_rng(0)
    x = rng.random(4000)
    frame = pd.DataFrame({"x": x, "y": rng.random(4000) < 0.3 * (x > 0.8)})
    how = {"metric": "f1", "batches": 2, "params": {"search": "portfolio", "trials": 1}, "cores": 1}
    assert driftcup.evaluate(Model, frame, "y", **how).score > 0.4
