"""The weights of older rows."""

import pytest
from learner_helpers import TUNING

from driftcup_learner.adaptive.forgetting import draw_rows


def test_rows_that_do_not_fit_are_thinned_and_keep_their_say():
    for room in (20_000, 3000):
        drawn, weights = draw_rows(10_000, batch_size=1000, half_life=2, room=room, tuning=TUNING)
        assert len(drawn) == pytest.approx(min(room, 10_000), rel=0.1)
        assert weights[drawn < 8000].sum() / weights.sum() == pytest.approx(0.48, abs=0.03)


def test_very_small_batches_do_not_shrink_the_windows_to_nothing():
    drawn, _ = draw_rows(5000, batch_size=10, half_life=4, room=10**6, tuning=TUNING)
    assert len(drawn) == 5000
