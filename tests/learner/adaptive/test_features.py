"""The features of the ensemble's members."""

import numpy as np
import pytest
from learner_helpers import BINARY, TUNING

from driftcup_learner.adaptive.features import ConstructedFeatures, Features, steadiness
from driftcup_learner.layout import Layout
from driftcup_learner.rows import Rows


def test_steadiness_is_the_overlap_of_two_distributions():
    train = np.random.default_rng(0).random((4000, 4))
    batch = train + np.array([0, 0.5, 2, np.nan])
    assert steadiness(train, batch, TUNING) == pytest.approx([1, 0.5, 0, 0], abs=0.05)


def test_a_level_gets_no_credit_for_the_period_in_which_it_was_common():
    rng = np.random.default_rng(0)
    late = np.arange(5000) >= 3000
    keys = rng.integers(0, 10, 5000) + 10.0 * late
    y = (rng.random(5000) < np.where(late, 0.6, 0.1) + 0.3 * (keys == 3)).astype(int)
    rows = Rows(keys[:, None], y, 0 * y)
    levels = np.arange(20.0)[:, None]
    features = Features(
        Layout(["Categorical"]), rows, levels, ConstructedFeatures(), BINARY, TUNING
    )
    encoded = features.transform(levels)
    surplus = np.abs(encoded[:, 1])
    assert surplus[3] > 0.2 > 0.1 > np.delete(surplus, 3).max()
