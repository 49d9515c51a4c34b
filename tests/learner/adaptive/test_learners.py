"""The learners that recipes name."""

import time
from dataclasses import replace

import numpy as np
import pytest
from learner_helpers import BINARY, TUNING

from driftcup_learner.adaptive.features import steadiness
from driftcup_learner.adaptive.fitted import Forest, Layers
from driftcup_learner.adaptive.fitting import Fitting
from driftcup_learner.adaptive.learners import LEARNERS, learn
from driftcup_learner.adaptive.lightgbm_trees import fit_booster
from driftcup_learner.objectives import objective_for


def fitting_for(X, y, batch, recipe="boosting:2"):
    return Fitting(
        X=X.astype(np.float32),
        y=y,
        weights=np.ones(len(y)),
        steadiness=steadiness(X.astype(np.float32), batch.astype(np.float32), TUNING),
        objective=BINARY,
        deadline=time.monotonic() + 3000,
        n_to_predict=0,
        seed=0,
        cores=1,
        tuning=TUNING,
        boosting=dict(TUNING.recipes)[recipe].boosting,
    )


def predict(recipe, X, y, batch):
    learner = LEARNERS[dict(TUNING.recipes)[recipe].learner]
    return learn(learner, fitting_for(X, y, batch, recipe))(batch.astype(np.float32)).argmax(axis=1)


@pytest.mark.parametrize("moving", [0, 1])
@pytest.mark.parametrize("recipe", ["boosting:2", "random-boosting:4", "linear:all", "network:4"])
def test_of_two_equally_good_features_the_one_that_stays_put_is_used(recipe, moving):
    y = np.random.default_rng(0).integers(0, 2, 500)
    X = np.column_stack([y, y])
    batch = X.copy()
    batch[:, moving] = 1
    assert (predict(recipe, X, y, batch) == y).all()


def test_trees_combine_the_columns_of_a_narrow_table():
    X = np.random.default_rng(0).random((1000, 2))
    y = ((X[:, 0] > 0.4) ^ (X[:, 1] > 0.6)).astype(int)
    assert np.mean(predict("boosting:2", X, y, X) == y) > 0.95


def test_one_outlier_does_not_hide_a_column():
    X = np.random.default_rng(0).random((3000, 2))
    y = (X[:, 0] > 0.5).astype(int)
    batch = X.copy()
    X[0, 0] = 1e30
    assert np.mean(predict("linear:all", X, y, batch) == y) > 0.95


def test_boosting_leaves_time_to_predict_a_large_batch():
    X = np.random.default_rng(0).random((300, 2))
    fitting = fitting_for(X, (X[:, 0] > X[:, 1]).astype(int), X)
    assert fit_booster(fitting).num_trees() == 120
    assert fit_booster(replace(fitting, n_to_predict=10**10)).num_trees() == 5


def test_boosting_goes_on_after_a_random_split_that_gains_nothing():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(300, 1))
    y = (X[:, 0] + rng.normal(size=300) > 1).astype(int)
    assert fit_booster(fitting_for(X, y, X, "random-boosting:4")).num_trees() > 70


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_plain_functions_predict_what_scikit_learn_does(n_classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 3)).astype(np.float32)
    y = rng.integers(0, n_classes, 100) if n_classes else rng.random(100)
    objective = objective_for(n_classes or None)
    linear = objective.Linear().fit(X, y)
    network = objective.Network(hidden_layer_sizes=(5,), max_iter=5).fit(X, y)
    forest = objective.ExtraTrees(5, min_samples_leaf=3).fit(X, y)
    pairs = {
        linear: Layers([np.atleast_2d(linear.coef_).T], [linear.intercept_], bool(n_classes)),
        network: Layers(network.coefs_, network.intercepts_, bool(n_classes)),
        forest: Forest(forest, bool(n_classes)),
    }
    for model, function in pairs.items():
        for rows in (X, X[:5]):
            np.testing.assert_allclose(function(rows), objective.predict(model, rows), atol=1e-5)
