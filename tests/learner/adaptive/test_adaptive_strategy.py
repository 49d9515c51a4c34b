"""The adaptive strategy. Without auto-sklearn it can be driven in this process."""

import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import driftcup
from driftcup_ingestion.data.dataset import find_datasets
from driftcup_learner import history
from driftcup_learner.adaptive import pool
from driftcup_learner.adaptive.experiments import Experiments
from driftcup_learner.adaptive.features import Constructed
from driftcup_learner.adaptive.learners import learn, linear
from driftcup_learner.history import Rows
from driftcup_learner.options import STRATEGIES
from driftcup_learner.pending import FINAL, Arrived, Waiting
from model import Model


def build(feature_types, n_test_batches, metric="acc_metric", n_classes=2, **params):
    """Return the sample model, and the list that its events go to."""
    events, deadline = [], time.monotonic() + 3000
    info = SimpleNamespace(
        feature_types=feature_types,
        n_test_batches=n_test_batches,
        label_delay=0,
        metric=metric,
        n_classes=n_classes,
        params={"search": "portfolio", "trials": 1, **params},
        time_budget=3000,
        memory_limit=4000,
        cores=1,
        seed=0,
        time_left=lambda: deadline - time.monotonic(),
        report=lambda kind, message="", row=None: events.append((kind, message, row)),
    )
    return Model(info), events


def follow(folder, **params):
    """Take the model through a dataset. Return it, its scores and its events."""
    params = {"search": "portfolio", "trials": 1, **params}
    result = driftcup.evaluate(Model, folder, params=params, time_budget=3000, cores=1)
    events = [(event.kind, event.message, event.row) for event in result.record.events]
    return result.model, list(result.batches["score"]), events


def test_it_finds_each_change_and_forgets_what_came_before(tmp_path):
    folder = driftcup.generate(
        "stagger", tmp_path, rows=2800, batches=7, drift="recurring", drift_at=[900, 1750]
    )
    model, scores, events = follow(folder)
    (first, first_row), (second, second_row) = [e[1:] for e in events if e[0] == "adapted"]
    assert first.startswith("concept 2 is new")
    assert second.startswith("concept 3 is new")
    assert [first_row, second_row] == pytest.approx([100, 150], abs=10)
    assert scores[2] == scores[4] == 1
    assert len(model.strategy.concepts.rows()) == pytest.approx(650, abs=20)


def test_without_drift_nothing_is_forgotten_even_on_false_alarms(tmp_path):
    folder = driftcup.generate("sea", tmp_path, rows=3750, batches=5, drift="none")
    model, _, events = follow(folder, delta=0.5)
    assert "alarm" in [kind for kind, *_ in events]
    assert len(model.strategy.concepts.rows()) == 3000


def test_shuffling_a_batch_only_shuffles_its_predictions(tmp_path):
    folder = driftcup.generate("clicks", tmp_path, rows=2400, batches=2)
    train, (X, _) = driftcup.load(folder)
    order, predictions = np.random.default_rng(0).permutation(len(X)), []
    for batch in (X, X.iloc[order].reset_index(drop=True)):
        model, _ = build(find_datasets(folder)[0].feature_types, 1, "auc_metric")
        model.fit(*train)
        # With every constructed feature on, since one of them looks at the whole batch.
        model.strategy.construct = lambda rows: Constructed([(1, 2)], [(1, 2)], [1, 2])
        predictions.append(model.predict(batch))
    assert len(np.unique(predictions[0][:, 1])) > len(X) / 2
    np.testing.assert_allclose(predictions[0][order], predictions[1], atol=1e-5)


def test_a_loss_of_ranking_under_rare_positives_raises_an_alarm():
    rng = np.random.default_rng(0)
    y = (rng.random(40_000) < 0.02).astype(int)
    scores = 0.01 * rng.random(40_000) + 0.02 * y * (np.arange(40_000) < 20_000)
    alarms = {}
    for strategy in ("base", "adaptive"):
        model, _ = build(["Numerical"], 1, "auc_metric", strategy=strategy)
        judged = Arrived(Rows(y[:, None], y, y), y, {FINAL: np.column_stack([1 - scores, scores])})
        alarms[strategy] = model.watch(judged)
    assert alarms["base"] is None
    assert 20_000 <= alarms["adaptive"] < 26_000


def test_a_difference_is_kept_only_where_it_helps():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 30, (1500, 3)).astype(float))
    kept = []
    for y in ((X[0] - X[2]).abs() < 3, X[1] > 9):
        model, _ = build(["Numerical"] * 3, 1)
        model.fit(X, y.to_numpy(int))
        kept.append(model.strategy.construct(model.history.rows).differences)
    assert (kept[0][0], kept[1]) == ((0, 2), ())


def test_one_odd_batch_does_not_drop_features_that_have_earned_their_place():
    X = np.random.default_rng(0).integers(0, 30, (1500, 3)).astype(float)
    kept = []
    for earlier in ([], [abs(X[:, 0] - X[:, 2]) < 3]):
        model, _ = build(["Numerical"] * 3, 1)
        for y in [*earlier, X[:, 1] > 9]:
            model.history.add(X, y.astype(int))
            chosen = model.strategy.construct(model.history.latest)
        kept.append(bool(chosen.differences))
    assert kept == [False, True]


def test_more_rows_are_held_out_where_labels_come_in_runs():
    held_out = []
    for run in (1, 40, 3000):
        model, _ = build(["Numerical"], 1)
        for y in np.split(np.arange(3000) // run % 2, 10):
            model.history.add(np.zeros((300, 1)), y)
        held_out.append(model.history.rows_to_hold_out())
    assert held_out == [100, 20 * 40 + 1, 1000]


def test_memory_is_bounded_however_long_the_stream(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MAX_CELLS", 3000)
    model, scores, _ = follow(
        driftcup.generate("stagger", tmp_path, rows=3600, batches=6, drift_at=[1900])
    )
    assert (model.history.seen, len(model.history.rows)) == (3000, 1000)
    assert scores[-1] == 1


@pytest.mark.filterwarnings("ignore")  # about the columns that have no values
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_survives_tiny_batches_with_many_classes(strategy):
    rng = np.random.default_rng(0)
    kinds = ["Time", "Numerical", "Categorical", "Multi-value"]
    model, _ = build(kinds, 4, "bac_metric", n_classes=30, strategy=strategy, window=3, delta=0.9)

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


def flipped_tail(shift):
    """Return a model whose newest 300 rows have the opposite rule, with one column shifted."""
    rng = np.random.default_rng(0)
    model, _ = build(["Numerical"] * 2, 2)
    X = rng.random((900, 2))
    X[600:, 1] += shift
    model.history.add(X, (X[:, 0] > 0.5).astype(int) ^ (np.arange(900) >= 600))
    return model, Experiments(model.info, model.history.layout, 10)


@pytest.mark.parametrize(("shift", "verdict"), [(0, "concept 2 is new"), (5, "")])
def test_rows_stay_if_the_features_tell_the_periods_apart(shift, verdict):
    model, experiments = flipped_tail(shift)
    assert model.strategy.concepts.examine(300, experiments) == verdict


def test_a_change_right_after_the_training_data_is_found():
    rng = np.random.default_rng(0)
    model, events = build(["Numerical"] * 2, 2)
    train, X = (pd.DataFrame(rng.random((600, 2))) for _ in range(2))
    model.fit(train, (train[0] > 0.5).to_numpy(int))
    model.predict(X)
    model.update(X, (X[0] < 0.5).to_numpy(int))
    assert [event[1][:16] for event in events if event[0] == "adapted"] == ["concept 2 is new"]
    assert len(model.strategy.concepts.rows()) == pytest.approx(600, abs=10)


def test_a_sample_that_misses_a_rare_class_constructs_nothing():
    model, _ = build(["Numerical"] * 20, 1, "auc_metric")
    X = np.random.default_rng(0).random((6000, 20))
    model.history.add(X, (np.arange(6000) == 17).astype(int))
    rows, hurried = model.history.rows, Experiments(model.info, model.history.layout, 0.001)
    assert hurried.choose_constructed(rows[:4000], rows[4000:], {}).differences == ()


def test_members_get_no_more_rows_than_the_memory_holds(monkeypatch):
    model, _ = build(["Categorical"] * 5, 1)
    model.info.memory_limit = 4
    X = np.random.default_rng(0).integers(0, 12, (3000, 5)).astype(float)
    model.history.add(X, (X[:, 0] > 5).astype(int))
    sizes = []
    monkeypatch.setattr(
        pool,
        "learn",
        lambda _, fitting: sizes.append(fitting.X.size) or learn(linear, fitting),
    )
    model.strategy.members.predict(model.history.rows, X[:10], 3000, 1000)
    assert 40_000 < max(sizes) < 60_000  # of 180,000 after one-hot encoding


@pytest.mark.parametrize("late", [{"label_delay": 2}, {"label_time": "known"}])
def test_late_labels_are_paired_with_their_own_rows_and_predictions(late):
    rng, time = np.random.default_rng(0), np.arange(3000)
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


def test_waiting_predictions_stay_within_their_room():
    waiting = Waiting(memory_limit=1)
    for batch in range(1, 100):
        waiting.predicted(batch, {FINAL: np.full((1000, 2), batch)})
    for batch in (1, 96, 97, 99):
        waiting.labelled(batch, np.array([5]), np.zeros((1, 1)), np.array([0]), whole=False)
    unjudged, judged = waiting.take()
    assert list(unjudged.rows.batch) == [1, 96]
    assert list(judged.predictions[FINAL][:, 0]) == list(judged.rows.batch) == [97, 99]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_predicts_amounts_of_any_size(tmp_path, strategy):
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


def test_rare_positives_without_drift_raise_few_alarms_under_auc():
    rng, (model, _), alarms = np.random.default_rng(0), build(["Numerical"], 1, "auc_metric"), 0
    for _ in range(60):
        y = (rng.random(5000) < 0.02).astype(int)
        scores = rng.random(5000) + 0.3 * y
        judged = Arrived(Rows(y[:, None], y, y), y, {FINAL: np.column_stack([1 - scores, scores])})
        alarms += model.watch(judged) is not None
    assert alarms <= 3


@pytest.mark.parametrize("in_runs", [False, True])
def test_a_column_is_centred_only_while_the_mix_of_classes_holds(in_runs):
    rng, (model, _) = np.random.default_rng(0), build(["Numerical"], 1)
    for level in range(4):
        x = rng.normal(size=600)
        x = np.sort(x) if in_runs else x
        model.history.add(x[:, None] + 5 * level, (x > 0).astype(int))
    assert bool(model.strategy.construct(model.history.rows).centred) != in_runs
