"""The adaptive strategy's members: their rows, their features and their weights."""

import time
from dataclasses import replace

import numpy as np
import pytest

from driftcup_learner.adaptive.features import Constructed, Features, steadiness
from driftcup_learner.adaptive.forgetting import Recipe
from driftcup_learner.adaptive.learners import (
    Fitting,
    boosting,
    learn,
    linear,
    network,
    random_boosting,
)
from driftcup_learner.adaptive.lightgbm_trees import fit_booster
from driftcup_learner.adaptive.weights import Weights, best_weights
from driftcup_learner.history import Layout, Rows
from driftcup_learner.objectives import Classification

TWO = Classification(2)


def predict(learner, X, y, batch):
    X, batch = X.astype(np.float32), batch.astype(np.float32)
    fitting = Fitting(X, y, np.ones(len(y)), time.monotonic() + 3000, 0, 1, steadiness(X, batch))
    return learn(learner, fitting)(batch).argmax(axis=1)


def two_classes(positive):
    return np.column_stack([1 - positive, positive])


def test_steadiness_is_the_overlap_of_two_distributions():
    train = np.random.default_rng(0).random((4000, 4))
    batch = train + np.array([0, 0.5, 2, np.nan])
    assert steadiness(train, batch) == pytest.approx([1, 0.5, 0, 0], abs=0.05)


@pytest.mark.parametrize("moving", [0, 1])
@pytest.mark.parametrize("learner", [boosting, random_boosting, linear, network])
def test_of_two_equally_good_features_the_one_that_stays_put_is_used(learner, moving):
    y = np.random.default_rng(0).integers(0, 2, 500)
    X = np.column_stack([y, y])
    batch = X.copy()
    batch[:, moving] = 1
    assert (predict(learner, X, y, batch) == y).all()


def test_trees_combine_the_columns_of_a_narrow_table():
    X = np.random.default_rng(0).random((1000, 2))
    y = ((X[:, 0] > 0.4) ^ (X[:, 1] > 0.6)).astype(int)
    assert np.mean(predict(boosting, X, y, X) == y) > 0.95


def test_a_level_gets_no_credit_for_the_period_in_which_it_was_common():
    rng = np.random.default_rng(0)
    late = np.arange(5000) >= 3000
    keys = rng.integers(0, 10, 5000) + 10.0 * late
    y = (rng.random(5000) < np.where(late, 0.6, 0.1) + 0.3 * (keys == 3)).astype(int)
    rows, levels = Rows(keys[:, None], y, 0 * y), np.arange(20.0)[:, None]
    encoded = Features(Layout(["Categorical"]), rows, levels, Constructed(), TWO).transform(levels)
    surplus = np.abs(encoded[:, 1])
    assert surplus[3] > 0.2 > 0.1 > np.delete(surplus, 3).max()


def test_rows_that_do_not_fit_are_thinned_and_keep_their_say():
    recipe = Recipe(linear, half_life=2)
    for room in (20_000, 3000):
        drawn, weights = recipe.draw(10_000, batch_size=1000, room=room)
        assert len(drawn) == pytest.approx(min(room, 10_000), rel=0.1)
        assert weights[drawn < 8000].sum() / weights.sum() == pytest.approx(0.48, abs=0.03)


def test_weights_favour_the_better_member_as_far_as_the_rows_prove_it():
    rng = np.random.default_rng(0)
    truth = rng.random(5000)
    y = (rng.random(5000) < truth).astype(int)
    members = [two_classes(truth), two_classes(rng.random(5000))]
    many = best_weights(members, y, task=TWO)
    few = best_weights([member[:20] for member in members], y[:20], task=TWO)
    assert many[0] > 0.9 > 0.7 > few[0] > 0.5
    assert many.sum() == pytest.approx(1)


def test_under_auc_a_wrong_base_rate_is_not_held_against_a_member():
    y = np.arange(1000) % 2
    members = [two_classes(0.7 + 0.3 * y), two_classes(0.45 + 0.1 * y)]
    assert best_weights(members, y, task=Classification(2, "auc_metric")).argmax() == 0
    assert best_weights(members, y, task=TWO).argmax() == 1


def test_the_newest_vote_counts_most():
    y = np.arange(1000) % 2
    weights, predictions = Weights(), {"old": two_classes(y), "new": two_classes(1 - y)}
    weights.vote(predictions, y, task=TWO)
    assert (weights.blend(predictions).argmax(axis=1) == y).all()
    weights.vote(predictions, 1 - y, task=TWO)
    assert (weights.blend(predictions).argmax(axis=1) == 1 - y).all()


def test_one_outlier_does_not_hide_a_column():
    X = np.random.default_rng(0).random((3000, 2))
    y, batch = (X[:, 0] > 0.5).astype(int), X.copy()
    X[0, 0] = 1e30
    assert np.mean(predict(linear, X, y, batch) == y) > 0.95


def test_boosting_leaves_time_to_predict_a_large_batch():
    X = np.random.default_rng(0).random((300, 2))
    fitting = Fitting(
        X, (X[:, 0] > X[:, 1]) * 1, np.ones(300), time.monotonic() + 3000, 0, 1, np.ones(2)
    )
    assert fit_booster(fitting).num_trees() == 120
    assert fit_booster(replace(fitting, n_to_predict=10**10)).num_trees() == 5


def test_very_small_batches_do_not_shrink_the_windows_to_nothing():
    drawn, _ = Recipe(linear, half_life=4).draw(5000, batch_size=10, room=10**6)
    assert len(drawn) == 5000
