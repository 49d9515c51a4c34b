"""The one test holds its rates. benchmarks/uncertainty.py tries more cases, and more boards."""

import numpy as np
import pytest

from driftcup.uncertainty import LEVEL, gaps_to_best, mean_of_stretches, shares_differ
from uncertainty import boards, error_rate, power, wandering


@pytest.mark.parametrize(
    ("entries", "batches", "correlation", "most"),
    [(2, 9, 0, 0.08), (10, 9, 0, 0.08), (2, 9, 0.5, 0.14), (10, 9, 0.5, 0.14), (30, 20, 0.4, 0.14)],
)
def test_equal_entries_are_seldom_told_apart(entries, batches, correlation, most):
    assert error_rate(400, entries, batches, correlation) <= most


@pytest.mark.parametrize("case", [(2, 9, 0), (2, 9, 0.5), (10, 9, 0), (30, 20, 0.4)])
def test_a_lead_of_twice_the_spread_is_found_and_lies_in_its_interval(case):
    found, held = power(200, *case)
    assert found >= 0.7
    assert held >= 0.9


def test_an_interval_holds_0_unless_the_gap_is_real():
    gaps = [gap for _, own in boards(100, 6, 9, 0.3, lead=2) for gap in own]
    real = [gap.p_value < LEVEL for gap in gaps]
    assert 0.1 < np.mean(real) < 0.9
    assert real == [gap.interval[0] > 0 for gap in gaps]


@pytest.mark.parametrize("scale", [1e-8, 1e150])
def test_the_units_do_not_matter(scale):
    gaps = 1 + wandering(np.random.default_rng(0), (3, 9), 0.3)
    expected = [gap.p_value for gap in gaps_to_best(gaps)]
    assert [gap.p_value for gap in gaps_to_best(gaps * scale)] == pytest.approx(expected)


def test_gaps_that_never_vary_are_real_unless_they_are_0():
    level, behind = gaps_to_best(np.array([[0.0] * 5, [0.1] * 5]))
    assert (level.p_value, level.interval, behind.p_value) == (1, (0, 0), 0)


def test_the_noise_inside_stretches_allows_for_blocks_that_hang_together():
    noise = wandering(np.random.default_rng(0), (400, 9, 10), 0.4)
    estimates = list(map(mean_of_stretches, noise))
    assert 0.02 < np.mean([one.p_value() < LEVEL for one in estimates]) < 0.09
    drift = np.arange(9)[:, None]
    assert mean_of_stretches(noise[0] + drift).error == pytest.approx(estimates[0].error)


def test_wandering_shares_are_seldom_said_to_differ_but_a_shift_is():
    def p_value(values):
        bins = np.digitize(values, [-1, 0, 1]).reshape(8, 10, -1)
        return shares_differ((bins[..., None] == np.arange(4)).sum(axis=2))

    streams = wandering(np.random.default_rng(0), (150, 4000), 0.95)
    assert np.mean([p_value(one) < LEVEL for one in streams]) < 0.09
    shift = 1.5 * (np.arange(4000) > 2000)
    assert np.mean([p_value(one + shift) < LEVEL for one in streams[:30]]) > 0.8
