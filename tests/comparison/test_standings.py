"""Ranks, and the tests of whether a gap is noise."""

import numpy as np
import pytest
from scipy import stats

from driftcup.comparison.standings import EntryOutcome, Outcome, friedman, standings_of


def runs_from(scores):
    """Make runs from an array of entries × datasets × seeds × batches."""
    return [
        EntryOutcome(
            f"e{e}",
            f"d{d}",
            s,
            "",
            Outcome("ok", "", "acc_metric", scores[e, d, s].mean(), list(scores[e, d, s]), 1, 1),
        )
        for e, d, s in np.ndindex(scores.shape[:3])
    ]


def test_gaps_are_judged_as_scipy_does():
    rng = np.random.default_rng(0)
    hardness = rng.random((1, 6, 1, 9))  # shared by all entries, so only pairing finds the gap
    scores = (
        hardness + rng.normal(0, 0.01, (3, 6, 2, 9)) + np.array([0.1, 0.1, 0]).reshape(3, 1, 1, 1)
    )
    standings = standings_of(runs_from(scores))
    assert (standings[2].entry, standings[2].mean_rank) == ("e2", 3)
    cells = {line.entry: line.cells["d0"] for line in standings}
    best = int(scores[:, 0].mean(axis=(1, 2)).argmax())
    paired = [
        stats.ttest_rel(scores[best, 0].mean(0), scores[e, 0].mean(0)).pvalue for e in (1 - best, 2)
    ]
    assert [cells[f"e{e}"].p_value for e in (1 - best, 2)] == pytest.approx(
        [paired[0], 2 * paired[1]]
    )
    assert cells["e2"].spread == pytest.approx(scores[2, 0].mean(axis=1).std(ddof=1))
    p_value, difference = friedman(standings)
    assert p_value == pytest.approx(stats.friedmanchisquare(*scores.mean(axis=(2, 3))).pvalue)
    assert difference == pytest.approx(2.343 * (3 * 4 / 36) ** 0.5, abs=1e-3)


def test_identical_entries_share_their_rank_without_a_verdict():
    standings = standings_of(runs_from(np.full((3, 2, 1, 4), 0.5)))
    assert [line.mean_rank for line in standings] == [2, 2, 2]
    assert friedman(standings)[0] == 1
