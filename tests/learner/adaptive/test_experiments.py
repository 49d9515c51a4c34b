"""The choice of constructed features."""

import numpy as np
import pandas as pd
import pytest
from learner_helpers import TUNING, build

from driftcup_learner.adaptive.experiments import Experiments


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


def test_a_sample_that_misses_a_rare_class_constructs_nothing():
    model, _ = build(["Numerical"] * 20, 1, "auc_metric")
    X = np.random.default_rng(0).random((6000, 20))
    model.history.add(X, (np.arange(6000) == 17).astype(int))
    rows = model.history.rows
    hurried = Experiments(model.info, model.history.layout, 0.001, TUNING)
    assert hurried.choose_constructed(rows[:4000], rows[4000:], {}).differences == ()


@pytest.mark.parametrize("in_runs", [False, True])
def test_a_column_is_centred_only_while_the_mix_of_classes_holds(in_runs):
    rng = np.random.default_rng(0)
    model, _ = build(["Numerical"], 1)
    for level in range(4):
        x = rng.normal(size=600)
        x = np.sort(x) if in_runs else x
        model.history.add(x[:, None] + 5 * level, (x > 0).astype(int))
    assert bool(model.strategy.construct(model.history.rows).centred) != in_runs
