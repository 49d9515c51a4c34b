"""The test for a new concept."""

import numpy as np
import pytest
from learner_helpers import TUNING, build

from driftcup_learner.adaptive.experiments import Experiments


def flipped_tail(shift):
    """Return a model whose newest 300 rows have the opposite rule, with one column shifted."""
    rng = np.random.default_rng(0)
    model, _ = build(["Numerical"] * 2, 2)
    X = rng.random((900, 2))
    X[600:, 1] += shift
    model.history.add(X, (X[:, 0] > 0.5).astype(int) ^ (np.arange(900) >= 600))
    return model, Experiments(model.info, model.history.layout, 10, TUNING)


@pytest.mark.parametrize(("shift", "is_new"), [(0, True), (5, False)])
def test_rows_stay_if_the_features_tell_the_periods_apart(shift, is_new):
    model, experiments = flipped_tail(shift)
    assert model.strategy.concepts.has_changed(300, experiments) == is_new


@pytest.mark.parametrize(("n_new", "is_new"), [(80, False), (600, True)])
def test_under_auc_a_few_positives_cannot_drop_the_history(n_new, is_new):
    model, _ = build(["Numerical"], 2, "auc_metric")
    X = np.tile(np.linspace(0, 1, 10), 200)[:, None]
    is_late = np.arange(2000) >= 2000 - n_new
    model.history.add(X, np.where(is_late, X[:, 0] < 0.05, X[:, 0] > 0.3).astype(int))
    experiments = Experiments(model.info, model.history.layout, 10, TUNING)
    assert model.strategy.concepts.has_changed(n_new, experiments) == is_new
