"""Publishing to a server, and collecting from it."""

import csv
import json
import os

import pytest

import driftcup
from helpers import ROOT, cli, write_data
from stand_in import TOKEN

ENTRIES = ["prior", "static", "refit_last", "refit_all", "sample"]


def make_bundle(folder, settings=""):
    (folder / "b.settings.yaml").write_text(
        f"start: 2020-01-01\nfinal_start: 2040-01-01\n{settings}"
    )
    final = write_data(folder / "final", seed=1)
    return driftcup.bundle(
        write_data(folder / "data"), folder / "b.zip", final_data=final, quiet=True
    )


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return make_bundle(tmp_path_factory.mktemp("bundle"))


def test_publish_proves_the_set_up_stays_private_and_names_the_leak(site, bundle, tmp_path):
    home = {**os.environ, "HOME": str(tmp_path), "DRIFTCUP_CACHE": str(tmp_path)}
    done = cli("publish", bundle, "--server", f"{site.url}/competitions/", cwd=tmp_path, env=home)
    assert done.returncode == 0, done.stderr
    assert [s["filename"] for s in site.submissions] == [f"driftcup_{n}.zip" for n in ENTRIES]
    assert done.stdout.count("set1_score -0.2500") == 5
    assert not site.competitions[0]["published"]
    assert "this server hands out the hidden files" in done.stdout
    assert "shown by its invitation link" in done.stdout
    assert site.sent_to_storage
    assert TOKEN not in "".join([done.stdout, done.stderr, *site.sent_to_storage])
    assert not list(tmp_path.iterdir())


def test_it_opens_only_when_asked_and_a_leak_needs_force(site, bundle):
    def publish(**options):
        result = driftcup.publish(bundle, site.url, submit=False, quiet=True, **options)
        assert result.public == site.competitions[0]["published"]
        return result

    assert not publish(public=True).ok
    assert not publish(force=True).public
    assert publish(public=True, force=True).public
    site.later = True
    again = publish(public=True)
    assert (again.public, again.ok, len(site.competitions)) == (True, True, 1)
    assert "handed out none" in str(again)


@pytest.mark.parametrize(
    "step",
    [
        "POST /api/datasets/",
        "completed",
        "creation_status",
        "POST /api/submissions/",
        "submissions/3/",
    ],
)
def test_after_an_interruption_nothing_is_made_twice(site, bundle, step):
    site.hang_up, site.later = step, True
    with pytest.raises(driftcup.UsageError, match="500"):
        driftcup.publish(bundle, site.url, quiet=True)
    assert list(driftcup.publish(bundle, site.url, quiet=True).scores) == ENTRIES
    assert (len(site.competitions), len(site.submissions)) == (1, 5)
    assert TOKEN not in "".join(site.sent_to_storage)


def test_the_servers_own_refusal_is_shown(site, tmp_path):
    done = cli("publish", make_bundle(tmp_path, "mean_rank: true"), "--server", site.url)
    assert done.returncode == 2
    assert '"avg_rank" is not a valid choice' in done.stderr
    assert "set mean_rank: false" in done.stderr


def test_a_failed_entry_shows_its_log_and_keeps_the_competition_closed(site, bundle):
    site.failing, site.later = "static", True
    done = cli("publish", bundle, "--server", site.url, "--public")
    assert done.returncode == 1
    assert "python3: command not found" in done.stdout
    assert (len(site.submissions), site.competitions[0]["published"]) == (2, False)


def test_a_small_quota_goes_to_the_sample(site, tmp_path):
    bundle = make_bundle(tmp_path, "max_submissions_per_day: 2")
    for _ in range(2):
        assert list(driftcup.publish(bundle, site.url, quiet=True).scores) == ENTRIES[-2:]


def test_the_token_is_asked_for_and_follows_no_redirect(site, bundle, monkeypatch):
    def publish(typed):
        command = ["publish", bundle, "--server", site.url, "--no-submit"]
        return cli(*command, input=typed, start_new_session=True)

    monkeypatch.delenv("CODABENCH_TOKEN")
    assert "set CODABENCH_TOKEN" in publish("").stderr
    assert "Invalid token" in publish("wrong\n").stderr
    assert publish("\norganiser\nsecret\n").returncode == 0
    site.moved_to, site.sent_to_storage = f"{site.storage_url}/api/", []
    assert "sends its calls on to" in publish(f"{TOKEN}\n").stderr
    assert not site.sent_to_storage


@pytest.mark.parametrize("later", [False, True])
def test_collect_gets_what_stands_and_compare_takes_it(site, bundle, data, tmp_path, capsys, later):
    site.later, out = later, tmp_path / "finalists"
    driftcup.publish(bundle, site.url, submit=False, quiet=True)
    with pytest.raises(driftcup.UsageError, match="no submission stands"):
        driftcup.collect(site.url, 1, out)
    good, poor = (
        driftcup.pack(ROOT / "baselines" / name, tmp_path / f"{name}.zip").read_bytes()
        for name in ("static", "prior")
    )
    stands = {"status": "Finished", "on_leaderboard": True}
    site.enter("ann", 10, poor, status="Finished")
    site.enter("ann", 10, good, **stands)
    site.enter("ann", 10, poor, status="Failed")
    site.enter("ANN", 10, poor, **stands)
    site.enter("=../x", 10, poor, **stands, created_when="2041-01-01T00:00:00Z")
    site.enter("crasher", 10, poor, status="Failed")
    site.enter("early", 11, good, **stands)
    assert [e.file for e in driftcup.collect(site.url, 1, out, phase="final").entries] == [
        "early.zip"
    ]
    (out / "notes.txt").write_text("mine")
    collection = driftcup.collect(site.url, 1, out)
    printed = capsys.readouterr().out
    assert "after the phase's end: =../x" in printed
    assert "no submission stands: crasher" in printed
    assert {path.name for path in out.iterdir()} == {
        *("ANN.zip", "ann-2.zip", "_.._x.zip", "leaderboard.csv", "collection.json", "notes.txt")
    }
    assert (collection.phase, (out / "ann-2.zip").read_bytes()) == ("Feedback", good)
    rows = list(csv.reader((out / "leaderboard.csv").read_text().splitlines()))
    assert rows[-1] == ["'=../x-5", "", "-0.25"]
    assert TOKEN not in "".join(site.sent_to_storage) + (out / "collection.json").read_text()
    if later:
        (out / "notes.txt").unlink()
    given = sorted(out.iterdir()) if later else out
    ranking = driftcup.compare(given, data, tmp_path / "ranking", quiet=True)
    assert (len(ranking.standings), ranking.standings[0].entry[:3]) == (3, "ann")
    record = json.loads(next(tmp_path.glob("ranking/runs/*/predictions/run.json")).read_text())
    assert (record["versions"]["submission"]["scikit-learn"] == "1.5.1") == (not later)


def test_collect_replaces_nothing_of_the_users(site, bundle, tmp_path):
    driftcup.publish(bundle, site.url, submit=False, quiet=True)
    site.enter("ann", 10, b"PK", status="Finished", on_leaderboard=True)
    (tmp_path / "leaderboard.csv").write_text("mine")
    with pytest.raises(driftcup.UsageError, match=r"leaderboard\.csv already exists"):
        driftcup.collect(site.url, 1, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
