"""Publishing to a server."""

import os
import re
import time
import zipfile

import pytest

import driftcup
from codabench_simulator import TOKEN
from driftcup._util.copying import zip_folder
from driftcup.hosting.codabench.client import Server
from helpers import cli, make_bundle
from workers import unzip

ENTRIES = ["prior", "static", "refit_last", "refit_all", "sample"]
OWN_IMAGE = "docker_image: cup/image\n"  # for which no packages are fetched


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return make_bundle(tmp_path_factory.mktemp("bundle"), OWN_IMAGE)


@pytest.fixture
def clock(monkeypatch):
    """Let each pause pass at once, and list them."""
    pauses, monotonic = [], time.monotonic
    fake = type(
        "Time", (), {"sleep": pauses.append, "monotonic": lambda: monotonic() + sum(pauses)}
    )
    for module in ("client", "trial_entries"):
        monkeypatch.setattr(f"driftcup.hosting.codabench.{module}.time", fake)
    return pauses


def kinds(site):
    return sorted(upload["type"] for upload in site.uploads.values())


def test_publish_proves_the_set_up_and_stays_private(site, tmp_path):
    bundle = make_bundle(tmp_path)
    (home := tmp_path / "home").mkdir()
    done = cli("publish", bundle, "--server", f"{site.url}/competitions/", cwd=home)
    assert done.returncode == 0, done.stderr
    assert [s["filename"] for s in site.submissions] == [f"driftcup_{n}.zip" for n in ENTRIES]
    assert done.stdout.count("toy: normalised AUC \N{UPWARDS ARROW} -0.25") == 5
    assert b"driftcup_wheels/lightgbm" in site.files[site.submissions[-1]["key"]]
    assert not site.competitions[0]["published"]
    assert "handed out none" in done.stdout
    assert site.sent_to_storage
    assert TOKEN not in "".join([done.stdout, done.stderr, *site.sent_to_storage])
    assert not os.listdir(home)
    assert kinds(site) == ["competition_bundle", *["submission"] * 5]


@pytest.mark.parametrize("status", [None, 503, 429, 500, 200])
def test_no_label_goes_to_a_server_that_is_not_shown_to_guard_it(site, bundle, clock, status):
    site.later, site.trouble = False, lambda call: "download" in call and status
    cause = "is not shown to guard" if status else "lets anyone download"
    with pytest.raises(driftcup.UsageError, match=f"(?s){cause}.*No labels.*compare.*--force"):
        driftcup.publish(bundle, site.url, public=True, quiet=True)
    assert not site.uploads
    assert max(map(len, site.files.values())) < 300


def test_a_storage_that_lacks_the_dummy_is_no_guard(site, bundle):
    site.later, store = False, site.store
    site.store = lambda method, *rest: store(method, *rest) if method == "PUT" else (404, b"")
    with pytest.raises(driftcup.UsageError, match="is not shown to guard"):
        driftcup.publish(bundle, site.url, quiet=True)


def test_force_goes_on_and_names_the_leak(site, bundle):
    site.later = False
    result = driftcup.publish(bundle, site.url, public=True, force=True, submit=False, quiet=True)
    assert (result.ok, result.public, site.competitions[0]["published"]) == (True, True, True)
    assert "this server hands out the hidden files" in str(result)
    with pytest.raises(driftcup.UsageError, match=r"there already, at .*/competitions/1/"):
        driftcup.publish(bundle, site.url, quiet=True)


def test_nothing_is_submitted_or_opened_if_the_real_files_prove_unguarded(site, bundle, clock):
    site.trouble = lambda call: "download" in call and site.competitions and 503
    result = driftcup.publish(bundle, site.url, public=True, quiet=True)
    assert (result.ok, result.public, site.submissions) == (False, False, [])


def test_an_earlier_releases_bundle_takes_force(site, bundle, tmp_path):
    folder = unzip(bundle, tmp_path / "old")
    with zipfile.ZipFile(folder / "feedback_input_data.zip", "a") as data:
        data.writestr("toy/toy_test1.data", "0.5 a")
    zip_folder(folder, tmp_path / "old.zip")
    assert driftcup.check(tmp_path / "old.zip").ok
    with pytest.raises(driftcup.UsageError, match="run `driftcup bundle` again"):
        driftcup.publish(tmp_path / "old.zip", site.url)
    assert not site.calls
    assert driftcup.publish(tmp_path / "old.zip", site.url, force=True, submit=False).ok


STEPS = ["POST /api/datasets/", "completed", "creation_status", "POST /api/submissions/"]


@pytest.mark.parametrize("step", [*STEPS, "submissions/3/", "toggle_publish", "DELETE"])
def test_after_a_call_that_fails_once_it_is_done_nothing_is_made_twice(site, bundle, clock, step):
    site.hang_up = step
    assert list(driftcup.publish(bundle, site.url, public=True, quiet=True).scores) == ENTRIES
    assert (len(site.competitions), len(site.submissions), site.hang_up) == (1, 5, None)
    assert site.competitions[0]["published"]
    assert kinds(site) == ["competition_bundle", *["submission"] * 5]
    assert TOKEN not in "".join(site.sent_to_storage)


@pytest.mark.parametrize("status", [429, 500])
def test_every_call_may_be_turned_away_at_first(site, bundle, clock, status):
    def trouble(call):
        like_it = [other for other in site.calls if other[:20] == call[:20]]
        return len(like_it) % 3 == 1 and status

    site.trouble = trouble
    assert driftcup.publish(bundle, site.url, quiet=True).ok
    assert kinds(site) == ["competition_bundle", *["submission"] * 5]


def test_a_lasting_fault_gives_the_link_and_a_second_call_carries_on(site, bundle, clock):
    site.trouble = lambda call: call == "POST /api/submissions/" and len(site.submissions) and 500
    with pytest.raises(driftcup.UsageError, match=r"again later\n.*/competitions/1/\?secret_key"):
        driftcup.publish(bundle, site.url, quiet=True)
    assert kinds(site) == ["competition_bundle", "submission"]
    site.trouble = lambda call: None
    assert list(driftcup.publish(bundle, site.url, quiet=True).scores) == ENTRIES
    assert (len(site.competitions), len(site.submissions)) == (1, 5)


def test_a_day_of_waiting_takes_few_calls(site, clock):
    server, polls = Server(site.url, print, minutes=24 * 60), []
    with pytest.raises(driftcup.UsageError, match="has yet to finish"):
        polls.extend(server.polls("finish"))
    assert len(polls) < 350
    site.trouble = lambda call: 429
    with pytest.raises(driftcup.UsageError, match="429"):
        server.call("GET", "competitions/1/")
    assert 100 < len(site.calls) < 200


def test_a_start_in_the_future_gives_the_link_and_leaves_no_upload(site, tmp_path):
    done = cli("publish", make_bundle(tmp_path, "start: 2039-01-01"), "--server", site.url)
    assert done.returncode == 0, done.stderr
    assert "takes none before the phase's start, 2039-01-01 00:00 UTC" in done.stdout
    assert re.search(r"/competitions/1/\?secret_key=", done.stdout)
    assert kinds(site) == ["competition_bundle"]


def test_a_baseline_that_runs_out_of_time_is_no_success(site, bundle, clock, capsys):
    late = "toy  -0.25\n  FAILED: the model ran out of time. All else gets the worst score."
    site.scoring_log = lambda name: late * ("refit_all" in name)
    result = driftcup.publish(bundle, site.url, public=True)
    assert (result.ok, result.public, result.scores["refit_all"]) == (False, False, {})
    assert result.scores["sample"]
    assert "the model ran out of time" in capsys.readouterr().out


def test_the_servers_own_refusal_is_shown(site, tmp_path):
    site.later = False
    done = cli("publish", make_bundle(tmp_path, "mean_rank: true"), "--server", site.url, "--force")
    assert done.returncode == 2
    assert '"avg_rank" is not a valid choice' in done.stderr
    assert "set mean_rank: false" in done.stderr


def test_a_failed_entry_shows_its_log_and_keeps_the_competition_closed(site, bundle):
    site.failing = "static"
    done = cli("publish", bundle, "--server", site.url, "--public")
    assert done.returncode == 1
    assert "python3: command not found" in done.stdout
    assert "refit_last, refit_all, sample were not tried" in done.stdout
    assert "is not ready for participants, since static failed" in done.stdout
    assert (len(site.submissions), site.competitions[0]["published"]) == (2, False)


def test_a_small_quota_goes_to_the_sample(site, tmp_path):
    bundle = make_bundle(tmp_path, f"{OWN_IMAGE}max_submissions_per_day: 2")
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
