"""The weights of the ensemble's members."""

import numpy as np
import pytest
from learner_helpers import BINARY, TUNING, two_classes

from driftcup_learner.adaptive.weights import Weights, best_weights
from driftcup_learner.objectives import ClassificationObjective


def test_weights_favour_the_better_member_as_far_as_the_rows_prove_it():
    rng = np.random.default_rng(0)
    truth = rng.random(5000)
    y = (rng.random(5000) < truth).astype(int)
    members = [two_classes(truth), two_classes(rng.random(5000))]
    many = best_weights(members, y, BINARY, TUNING)
    few = best_weights([member[:20] for member in members], y[:20], BINARY, TUNING)
    assert many[0] > 0.9 > 0.7 > few[0] > 0.5
    assert many.sum() == pytest.approx(1)


def test_under_auc_a_wrong_base_rate_is_not_held_against_a_member():
    y = np.arange(1000) % 2
    members = [two_classes(0.7 + 0.3 * y), two_classes(0.45 + 0.1 * y)]
    assert best_weights(members, y, ClassificationObjective(2, "auc_metric"), TUNING).argmax() == 0
    assert best_weights(members, y, BINARY, TUNING).argmax() == 1


def test_the_newest_vote_counts_most():
    y = np.arange(1000) % 2
    weights = Weights(TUNING)
    predictions = {"old": two_classes(y), "new": two_classes(1 - y)}
    weights.vote(predictions, y, BINARY)
    assert (weights.blend(predictions).argmax(axis=1) == y).all()
    weights.vote(predictions, 1 - y, BINARY)
    assert (weights.blend(predictions).argmax(axis=1) == 1 - y).all()
