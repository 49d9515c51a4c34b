"""The weights of the ensemble's members."""

import numpy as np
import pytest
from learner_helpers import BINARY, TUNING, two_classes

from driftcup_learner.adaptive.weights import Weights
from driftcup_learner.objectives import ClassificationObjective, RegressionObjective

NUMBERS = RegressionObjective("r2_metric")
SAFE = TUNING.safe_member


def voted(members, y, objective=BINARY, **how):
    weights = Weights(TUNING)
    weights.vote(members, y, objective, **how)
    return weights


def test_weights_favour_the_better_member_as_far_as_the_rows_prove_it():
    rng = np.random.default_rng(0)
    truth = rng.random(5000)
    y = (rng.random(5000) < truth).astype(int)
    members = {"good": two_classes(truth), "bad": two_classes(rng.random(5000))}
    many = voted(members, y)
    few = voted({name: member[:20] for name, member in members.items()}, y[:20])
    assert many["good"] > 0.9 > 0.7 > few["good"] > 0.5
    assert many["good"] + many["bad"] == pytest.approx(1)


def test_under_auc_a_wrong_base_rate_is_not_held_against_a_member():
    y = np.arange(1000) % 2
    members = {"sharp": two_classes(0.7 + 0.3 * y), "blunt": two_classes(0.45 + 0.1 * y)}
    assert voted(members, y, ClassificationObjective(2, "auc_metric"))["sharp"] > 0.5
    assert voted(members, y)["sharp"] < 0.5


def test_regressors_are_charged_for_biases_even_if_those_cancel():
    y, noise = np.random.default_rng(0).normal(size=(2, 1000, 1))
    weights = voted({"high": y + 2, "low": y - 2, "noisy": y + noise / 2}, y[:, 0], NUMBERS)
    assert weights["noisy"] > 0.9


def test_the_safe_member_is_left_only_on_evidence():
    y, noise, other = np.random.default_rng(0).normal(size=(3, 600, 1))
    lucky = np.where(np.arange(600)[:, None] < 100, noise * 4, other / 10)
    unproven = voted({SAFE: y + lucky, "bold": y + other / 10}, y[:, 0], NUMBERS, is_trial=True)
    assert unproven[SAFE] > 0.7
    members = {SAFE: y + noise, "bold": y + other / 10}
    proven = voted(members, y[:, 0], NUMBERS, is_trial=True)
    assert proven[SAFE] == pytest.approx(TUNING.least_safe_share, abs=0.02)
    proven.vote(members, y[:, 0], NUMBERS)
    assert proven[SAFE] < 0.03


@pytest.mark.parametrize(
    ("levels", "expected"), [((1, 2), 1), ((-1, -2), -1), ((1, 1), 0), ((-1, 2), 0), ((3,), 0)]
)
def test_a_blend_is_corrected_only_while_it_trails_a_moving_target(levels, expected):
    weights = Weights(TUNING)
    for level in levels:
        weights.vote({"flat": np.zeros((50, 1))}, np.full(50, float(level)), NUMBERS)
    assert weights.shortfall(lag=2) == expected


def test_weighty_rows_decide_the_vote():
    y = np.arange(1000) % 2
    is_first = np.arange(1000) < 100
    members = {"first": two_classes(y ^ ~is_first), "rest": two_classes(y ^ is_first)}
    assert voted(members, y)["rest"] > 0.8
    assert voted(members, y, weights=np.where(is_first, 100.0, 1))["first"] > 0.8


def test_the_newest_vote_counts_most():
    y = np.arange(1000) % 2
    weights = Weights(TUNING)
    predictions = {"old": two_classes(y), "new": two_classes(1 - y)}
    weights.vote(predictions, y, BINARY)
    assert (weights.blend(predictions).argmax(axis=1) == y).all()
    weights.vote(predictions, 1 - y, BINARY)
    assert (weights.blend(predictions).argmax(axis=1) == 1 - y).all()
