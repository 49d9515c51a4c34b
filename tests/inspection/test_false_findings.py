"""`inspect` on wandering rows, rare values, rounding and text."""

import numpy as np
import pandas as pd
import pytest

import driftcup
from inspection import wandering_trials

ROWS = 4000
LATE = np.arange(ROWS) >= 0.6 * ROWS


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def look(rng, metric=None, **columns):
    x = rng.normal(size=ROWS)
    frame = pd.DataFrame({"x": x, "y": x + rng.normal(size=ROWS) > 0, **columns})
    return driftcup.inspect(frame, "y", metric=metric, batches=5, out=None, quiet=True).datasets[0]


def prose(rng, last_words):
    return [" ".join([*(f"w{k}" for k in rng.integers(0, 300, 8)), word]) for word in last_words]


def test_wandering_rows_are_no_drift():
    answers = pd.DataFrame(dict(wandering_trials(seed, 3000, 0.95)) for seed in range(2))
    wrong = answers.filter(like="(wrong)")
    assert wrong.to_numpy().mean() <= 0.06
    assert answers["wandering rule: learnable"].all()


def test_a_change_shows_among_the_few_rows_that_are_not_zero(rng):
    def rare(share, growth):
        return (rng.random(ROWS) < share) * rng.lognormal(size=ROWS) * np.where(LATE, growth, 1)

    found = look(rng, "mae", y=rare(0.05, 100), refund=rare(0.02, 1000), steady=rare(0.05, 1))
    assert (found.moved, found.label.moved, found.learnable) == (["refund"], True, False)
    assert found.columns[0].size < 0.03


def test_rounding_is_no_change_but_a_small_real_one_is(rng):
    x = rng.normal(size=ROWS)
    levels = rng.choice([0.1, 0.2, 0.7], ROWS)
    found = look(
        rng,
        summed=np.where(LATE, 0.1 + 0.2, 0.3),
        residue=np.where(x > 1, x, LATE * 1e-17),
        decimals=np.where(LATE, x.round(1), x),
        whole=np.where(LATE, (3 * x).round(), 3 * x),
        single=np.where(LATE, levels.astype(np.float32), levels),
        offset=1e9 + x + LATE,
        tiny=(x + LATE) * 1e-20,
        stuck=np.where(LATE, 0, x),
    )
    assert sorted(found.moved) == ["offset", "stuck", "tiny"]


def test_free_text_is_learnt_from_and_neither_it_nor_an_id_is_a_clock(rng):
    y = rng.random(ROWS) < 0.5
    found = look(
        rng,
        y=y,
        text=prose(rng, np.where(y, "Refund!", "thanks")),
        topic=prose(rng, np.where(LATE, "outage down slow again", "fine")),
        order=[f"A{row // 3:05}" for row in range(ROWS)],
        quarter=[f"Q{8 * row // ROWS}" for row in range(ROWS)],
    )
    assert found.models.learning.model > 0.9
    assert (found.moved, found.clocks) == (["topic"], ["quarter"])
