"""Ranks, and the tests of whether a gap is noise."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from driftcup.comparison.leaderboard import Leaderboard
from driftcup.comparison.standings import EntryOutcome, Outcome, friedman, standings_of
from driftcup.comparison.stored import Comparison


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


def test_gaps_are_paired_over_batches_and_ranks_judged_as_scipy_does():
    rng = np.random.default_rng(0)
    hardness = rng.random((1, 6, 1, 9))  # shared by all entries, so only pairing finds the gap
    scores = (
        hardness + rng.normal(0, 0.01, (3, 6, 2, 9)) + np.array([0.1, 0.1, 0]).reshape(3, 1, 1, 1)
    )
    standings = standings_of(runs_from(scores))
    assert (standings[2].entry, standings[2].mean_rank) == ("e2", 3)
    cells = {line.entry: line.cells["d0"] for line in standings}
    best = int(scores[:, 0].mean(axis=(1, 2)).argmax())
    assert [cells[f"e{e}"].is_behind for e in range(3)] == [False, False, True]
    assert (cells[f"e{best}"].gap, cells[f"e{best}"].p_value) == (0, None)
    low, high = cells["e2"].interval
    assert cells["e2"].gap == pytest.approx(scores[best, 0].mean() - scores[2, 0].mean())
    assert 0.07 < low < 0.1 < high < 0.13
    assert cells["e2"].spread == pytest.approx(scores[2, 0].mean(axis=1).std(ddof=1))
    p_value, difference = friedman(standings)
    assert p_value == pytest.approx(stats.friedmanchisquare(*scores.mean(axis=(2, 3))).pvalue)
    assert difference == pytest.approx(2.343 * (3 * 4 / 36) ** 0.5, abs=1e-3)


def test_identical_entries_share_their_rank_without_a_verdict():
    standings = standings_of(runs_from(np.full((3, 2, 1, 4), 0.5)))
    assert [line.mean_rank for line in standings] == [2, 2, 2]
    assert friedman(standings)[0] == 1


def two_leaders(datasets=1, batches=9):
    noise = np.random.default_rng(1).normal(0, 0.01, (3, datasets, 1, batches))
    return runs_from(noise + np.array([0.8, 0.8, 0.7]).reshape(3, 1, 1, 1))


@pytest.mark.parametrize("datasets", [1, 3])
def test_the_intervals_and_the_tie_are_in_the_text_the_page_and_the_csv(datasets, tmp_path):
    board = Comparison(two_leaders(datasets), tmp_path)
    board.save({})
    assert sorted(board.tied_for_first) == ["e0", "e1"]
    cell = board.standings[2].cells["d0"]
    page = (tmp_path / "leaderboard.html").read_text().replace("\N{NO-BREAK SPACE}", " ")
    for text in (repr(board), page):
        assert "{:.4f} ({:.4f} to {:.4f})".format(cell.gap, *cell.interval) in text
        assert f"Tied for first: {', '.join(board.tied_for_first)}." in text
    rows = list(csv.DictReader((tmp_path / "leaderboard.csv").read_text().splitlines()))
    assert [row["tied_for_first"] for row in rows] == ["True", "True", "False"]
    assert (float(rows[2]["d0_low"]), float(rows[2]["d0_high"])) == cell.interval


def test_gaps_are_positive_where_lower_is_better():
    runs = [replace(r, result=replace(r.result, higher_is_better=False)) for r in two_leaders()]
    board = Leaderboard(runs)
    assert board.tied_for_first == ["e2"]
    assert board.standings[2].cells["d0"].interval[0] > 0.05


@pytest.mark.parametrize("batches", [1, 3])
def test_too_few_batches_are_said_to_be(batches):
    board = Leaderboard(two_leaders(batches=batches))
    last = board.standings[2].cells["d0"]
    assert (last.interval, last.p_value, len(board.tied_for_first)) == (None, None, 3)
    assert last.gap == pytest.approx(0.1, abs=0.03)
    assert "too few batches to tell" in repr(board)


def test_a_lucky_seed_is_no_lead():
    noise = np.random.default_rng(0).normal(0, 0.001, (2, 1, 3, 9))
    luck = np.array([[0.09, 0, 0], [0, 0, 0]]).reshape(2, 1, 3, 1)
    assert Leaderboard(runs_from(noise + luck)).tied_for_first == ["e0", "e1"]
    steady = luck.mean(axis=2, keepdims=True)
    assert Leaderboard(runs_from(noise + steady)).tied_for_first == ["e0"]
