"""The adaptive strategy as a whole."""

import numpy as np
import pandas as pd
import pytest
from learner_helpers import build, follow, small_ensemble, two_classes

import driftcup
from driftcup_learner.adaptive.features import ConstructedFeatures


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


@small_ensemble
def test_shuffling_a_batch_only_shuffles_its_predictions(tmp_path):
    folder = driftcup.generate("clicks", tmp_path, rows=2400, batches=2)
    kinds = next(folder.glob("*_feat.type")).read_text().split()
    train, (X, _) = driftcup.load(folder)
    order = np.random.default_rng(0).permutation(len(X))
    predictions = []
    for batch in (X, X.iloc[order].reset_index(drop=True)):
        model, _ = build(kinds, 1, "auc_metric")
        model.fit(*train)
        # With every constructed feature on, since one of them looks at the whole batch.
        model.strategy.construct = lambda rows: ConstructedFeatures([(1, 2)], [(1, 2)], [1, 2])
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
        alarms[strategy] = model.watch(two_classes(scores), y)
    assert alarms["base"] is None
    assert 20_000 <= alarms["adaptive"] < 26_000


def test_rare_positives_without_drift_raise_few_alarms_under_auc():
    rng = np.random.default_rng(0)
    model, _ = build(["Numerical"], 1, "auc_metric")
    alarms = 0
    for _ in range(60):
        y = (rng.random(5000) < 0.02).astype(int)
        scores = rng.random(5000) + 0.3 * y
        alarms += model.watch(two_classes(scores), y) is not None
    assert alarms <= 3


def test_a_change_right_after_the_training_data_is_found():
    rng = np.random.default_rng(0)
    model, events = build(["Numerical"] * 2, 2)
    train, X = (pd.DataFrame(rng.random((600, 2))) for _ in range(2))
    model.fit(train, (train[0] > 0.5).to_numpy(int))
    model.predict(X)
    model.update(X, (X[0] < 0.5).to_numpy(int))
    assert [event[1][:16] for event in events if event[0] == "adapted"] == ["concept 2 is new"]
    assert len(model.strategy.concepts.rows()) == pytest.approx(600, abs=10)
