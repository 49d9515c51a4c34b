"""Collecting a phase's submissions, and ranking those that count."""

import csv
import json

import pytest

import driftcup
from codabench_simulator import TOKEN
from helpers import ROOT, make_bundle, write_data

FEEDBACK, FINAL = 10, 11
EARLY, LATE, IN_FINAL = "2019-01-01T00:00:00Z", "2040-01-01T00:00:30Z", "2040-01-01T00:05:00Z"


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return make_bundle(tmp_path_factory.mktemp("bundle"))


@pytest.fixture
def published(site, bundle):
    driftcup.publish(bundle, site.url, submit=False, quiet=True)
    return site


def scored(on_leaderboard=True, **scores):
    listed = [{"column_key": key, "score": str(value)} for key, value in scores.items()]
    return {"status": "Finished", "on_leaderboard": on_leaderboard, "scores": listed}


def board_in(folder):
    return list(csv.reader((folder / "leaderboard.csv").read_text("utf-8").splitlines()))


@pytest.mark.parametrize("later", [False, True])
def test_collect_gets_what_stands_and_compare_takes_it(published, data, tmp_path, capsys, later):
    site, out = published, tmp_path / "finalists"
    site.later = later
    with pytest.raises(driftcup.UsageError, match="no submission stands"):
        driftcup.collect(site.url, 1, out)
    good, poor = (
        driftcup.pack(ROOT / "baselines" / name, tmp_path / f"{name}.zip").read_bytes()
        for name in ("static", "prior")
    )
    site.enter("gone", FEEDBACK, poor, **scored())
    driftcup.collect(site.url, 1, out)
    site.submissions[0].update(on_leaderboard=False, status="Failed")
    site.enter("=../x", FEEDBACK, poor, **scored(set1_score=-0.25, Duration=2))
    site.enter("ann", FEEDBACK, poor, **scored(False))
    site.enter("ann", FEEDBACK, good, **scored(set1_score=1, Duration=9))
    site.enter("ann", FEEDBACK, poor, status="Failed")
    site.enter("ANN", FEEDBACK, poor, **scored(set1_score=-0.25, Duration=1))
    (out / "notes.txt").write_text("mine")
    collection = driftcup.collect(site.url, 1, out)
    assert "no submission stands: gone (submission 1 failed)" in capsys.readouterr().out
    assert {path.name for path in out.iterdir()} == {
        *("ANN.zip", "ann-2.zip", "_.._x.zip", "leaderboard.csv", "collection.json", "notes.txt")
    }
    assert f"{site.url}/competitions/1/" in str(collection)
    assert (collection.phase, (out / "ann-2.zip").read_bytes()) == ("Feedback", good)
    assert [row[:2] for row in board_in(out)[1:]] == [
        ["ann", "1.0"],
        ["ANN", "-0.25"],
        ["'=../x", "-0.25"],
    ]
    assert TOKEN not in "".join(site.sent_to_storage) + (out / "collection.json").read_text()
    if later:
        (out / "notes.txt").unlink()
    given = sorted(out.iterdir()) if later else out
    ranking = driftcup.compare(given, data, tmp_path / "ranking", workers=1, quiet=True)
    assert (len(ranking.standings), ranking.standings[0].entry[:3]) == (3, "ann")
    record = json.loads(next(tmp_path.glob("ranking/runs/*/predictions/run.json")).read_text())
    assert (record["versions"]["submission"]["scikit-learn"] == "1.5.1") == (not later)


def test_what_was_made_outside_its_phase_is_named_and_left_out(published, tmp_path, capsys):
    site = published
    site.enter("prober", FINAL, b"PK", **scored(False))  # which the server's copy then replaces
    site.enter("early", FINAL, b"PK", **scored())
    with pytest.raises(driftcup.UsageError, match=r"within its phase's dates(?s:.*)prober's"):
        driftcup.collect(site.url, 1, tmp_path / "final")
    site.enter("early", FEEDBACK, b"PK", status="Failed", created_when=EARLY)
    site.enter("late", FEEDBACK, b"PK in time", **scored(False))
    site.enter("late", FEEDBACK, b"PK late", **scored(), created_when=LATE)
    site.enter("prober", FEEDBACK, b"PK", **scored())
    for owner in ("late", "prober"):
        site.enter(owner, FINAL, b"PK", **scored(), created_when=IN_FINAL)
    final = driftcup.collect(site.url, 1, tmp_path / "final", phase="final")
    assert [(entry.owner, entry.submission) for entry in final.entries] == [("prober", 8)]
    printed = capsys.readouterr().out
    for whose in ("prober's submission 1", "early's submission 2", "early's submission 3"):
        assert f"left out: {whose} to F" in printed
    assert "submission 5 to Feedback was made on 2040-01-01 00:00 UTC, after the phase's" in printed
    assert "late's submission 7 to Final is the server's copy of submission 5" in printed
    driftcup.collect(site.url, 1, tmp_path / "feedback")
    assert "prober's submission 8 to Final bears a date yet to come" in capsys.readouterr().out
    assert (tmp_path / "feedback/late.zip").read_bytes() == b"PK in time"


def test_the_mean_rank_is_worked_out_in_each_columns_direction(site, tmp_path):
    write_data(tmp_path / "data", "a")
    write_data(tmp_path / "data", "b", metric="logloss_metric")
    (tmp_path / "b.settings.yaml").write_text("mean_rank: true\nstart: 2020-01-01")
    bundle = driftcup.bundle(tmp_path / "data", tmp_path / "b.zip", quiet=True)
    driftcup.publish(bundle, site.url, submit=False, quiet=True)
    site.enter("first", FEEDBACK, b"PK", **scored(set1_score=0.1))
    site.enter("second", FEEDBACK, b"PK", **scored(set1_score=0.5, set2_score=0.7))
    site.enter("third", FEEDBACK, b"PK", **scored(set1_score=0.5, set2_score=0.2))
    site.enter("early", FEEDBACK, b"PK", **scored(set1_score=1, set2_score=0), created_when=EARLY)
    driftcup.collect(site.url, 1, tmp_path / "out", quiet=True)
    assert [row[:2] for row in board_in(tmp_path / "out")] == [
        *(["Username", "Mean rank"], ["third", "1.25"], ["second", "1.75"], ["first", "3.0"])
    ]


def test_a_large_field_takes_few_calls_and_outlasts_passing_faults(published, tmp_path):
    site, statuses = published, iter([429, None, 500, None, 503])
    for number in range(130):
        site.enter(f"team{number}", FEEDBACK, b"%d" % number, **scored(set1_score=number % 7))
    site.later, site.trouble = False, lambda call: next(statuses, None)
    site.calls.clear()
    driftcup.collect(site.url, 1, tmp_path, quiet=True)
    assert [int((tmp_path / f"team{n}.zip").read_text()) for n in range(130)] == list(range(130))
    assert len(site.calls) < 30


def test_collect_replaces_nothing_of_the_users(published, tmp_path):
    published.enter("ann", FEEDBACK, b"PK", **scored())
    (tmp_path / "leaderboard.csv").write_text("mine")
    with pytest.raises(driftcup.UsageError, match=r"leaderboard\.csv already exists"):
        driftcup.collect(published.url, 1, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
