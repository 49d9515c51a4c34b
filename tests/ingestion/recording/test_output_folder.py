"""A run and its scoring replace only the files that they wrote."""

import sys

import pytest

import driftcup
from helpers import ROOT, call


def test_a_run_removes_only_what_the_last_record_lists(play, tmp_path):
    folder = tmp_path / "out/predictions"
    mine = [folder / name for name in ("mine.predict", "receipt-2024.json", "logs/train.log")]
    play(on=driftcup.generate("sea", tmp_path / "other", rows=90, batches=3))
    for path in mine:
        path.write_text("mine")
    assert play().ok
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert not list(folder.rglob("sea*"))


@pytest.mark.parametrize(
    "name",
    [
        *("predictions/toy_test2.predict", "predictions/run.json", "scores/scores.json"),
        *("predictions/mine.csv", "predictions/logs/train.log", "scores/mine.csv"),
    ],
)
def test_a_file_of_the_users_that_is_in_the_way_stops_the_run(play, tmp_path, name):
    (path := tmp_path / "out" / name).parent.mkdir(parents=True)
    path.write_text("{}")
    with pytest.raises(driftcup.UsageError, match="is in the way"):
        play()
    assert path.read_text() == "{}"


def test_the_scorer_replaces_only_its_own_files(play, data, tmp_path):
    score = [sys.executable, ROOT / "scoring_program/score.py", data, play().out / "predictions"]
    (tmp_path / "scores.txt").write_text("mine")
    assert "scores.txt is in the way" in call(*score, tmp_path).stderr
    assert (tmp_path / "scores.txt").read_text() == "mine"
    assert call(*score, tmp_path / "out/scores").returncode == 0
