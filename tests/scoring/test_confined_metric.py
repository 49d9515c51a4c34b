"""A dataset's own metric gets arrays and gives a number. It aims only at the test's own things."""

import json
import os
import socket
import sys

import psutil
import pytest
from sklearn.dummy import DummyClassifier

import driftcup
from driftcup_scoring import confined_metric
from helpers import ROOT, call, cli, needs_landlock, without_landlock

pytestmark = needs_landlock
SLY = """
try:
    open({marker!r}, "w")
except OSError:
    pass
WORST = 0
def score(y, predictions, rows):
    print("which is no reply")
    return 7
"""


@pytest.fixture
def with_metric(tmp_path, own_cores):
    """Write a dataset, and then give it a metric that no verb has run yet."""

    def write(code):
        (mine := tmp_path / "m.py").write_text("WORST = 0\nscore = lambda *_: 1")
        folder = driftcup.generate("sea", tmp_path / "d", rows=400, batches=4, metric=mine)
        (folder / "sea_metric.py").write_text(code)
        return folder

    return write


def test_no_verb_lets_it_out(with_metric, submission, tmp_path):
    data, model = with_metric(SLY.format(marker=str(tmp_path / "marker"))), submission()
    assert driftcup.check(data, quiet=True).ok
    assert driftcup.inspect(data, out=None, quiet=True).datasets[0].metric == "m"
    assert driftcup.inspect(data, out=None, metric=tmp_path / "m.py", quiet=True).datasets
    assert driftcup.run(model, data, tmp_path / "run", quiet=True).scores == {"sea": 7}
    assert driftcup.evaluate(DummyClassifier(), data).score == 7
    assert driftcup.compare([model], data, tmp_path / "c", quiet=True).runs[0].result.score == 7
    driftcup.bundle(data, tmp_path / "b.zip", quiet=True)
    manifest = {"key": "00" * 32, "columns": 1, "time_limit": 1}  # as if it were a bundle's
    for name, text in (("none.json", ""), ("competition.json", json.dumps(manifest))):
        (data / name).write_text(text)
        paths = [data, tmp_path / "run/predictions", tmp_path / "scores"]
        assert call(sys.executable, ROOT / "scoring_program/score.py", *paths).returncode == 0
    assert not (tmp_path / "marker").exists()


def test_a_file_that_the_user_names_runs_in_their_own_process(data, tmp_path):
    (mine := tmp_path / "mine.py").write_text(SLY.format(marker=str(tmp_path / "marker")))
    assert driftcup.evaluate(DummyClassifier(), data, metric=mine).score == 7
    assert (tmp_path / "marker").exists()


def test_it_reaches_no_file_secret_process_or_listener(with_metric, tmp_path, monkeypatch):
    (secret := tmp_path / "secret").write_text("mine")
    monkeypatch.setenv("MY_TOKEN", "mine")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = [
            f"open('{secret}')",
            f"os.chmod('{secret}', 0)",
            f"os.utime('{secret}')",
            f"os.truncate('{secret}', 0)",
            f"os.remove('{secret}')",
            f"open('/proc/{os.getpid()}/environ')",
            "os.environ['MY_TOKEN']",
            f"os.kill({os.getpid()}, 0)",
            f"socket.create_connection({listener.getsockname()})",
            "subprocess.call(['true'])",
            "os.fork() or os._exit(0)",
            "open('notes', 'w')",
            "threading.Thread().start()",
        ]
        code = f"""
import os, socket, subprocess, threading
import pandas, scipy.stats, sklearn.metrics
WORST = -1
def works(attempt):
    try:
        eval(attempt)
    except (OSError, KeyError):
        return False
    return True
def score(y, predictions, rows):
    return int("".join(str(int(works(attempt))) for attempt in {attempts!r}))
"""
        assert driftcup.evaluate(DummyClassifier(), with_metric(code)).score == 11  # the last two


@pytest.mark.parametrize("fault", ["os._exit(1)", "time.sleep(60)"])
def test_one_that_crashes_or_hangs_loses_that_batch_alone(with_metric, play, monkeypatch, fault):
    monkeypatch.setattr(confined_metric, "MAX_SECONDS", 3)
    code = f"import os, time\nWORST = 0\nscore = lambda y, p, rows: {fault} if p[0] == 0.25 else 1"
    answer = "return np.full(len(X), 0.25 if self.batch == 2 else 0.5)"
    (dataset,) = play(on=with_metric(code), predict=answer).details.datasets
    assert [batch.score for batch in dataset.batches] == [1, 0, 1]
    assert dataset.batches[1].cause == "sea_metric.py crashed, or took over 3 s"


def test_its_process_ends_with_the_call(with_metric):
    before = set(psutil.Process().children())
    driftcup.evaluate(DummyClassifier(), with_metric("WORST = 0\nscore = lambda *_: 1"))
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize("verb", ["check", "inspect", "run", "compare", "bundle"])
def test_where_it_cannot_be_confined_it_takes_trusted(with_metric, submission, tmp_path, verb):
    data = with_metric(SLY.format(marker=str(tmp_path / "marker")))
    given = {"check": [data], "inspect": [data], "bundle": ["--data", data]}
    arguments = [verb, *given.get(verb, [submission(), "--data", data])]
    arguments += [] if verb == "check" else ["--out", tmp_path / "out"]
    refused = cli(*arguments, preexec_fn=without_landlock)
    assert "if you trust it, pass --trusted" in refused.stdout + refused.stderr
    assert refused.returncode
    assert not (tmp_path / "marker").exists()
    assert cli(*arguments, "--trusted", preexec_fn=without_landlock).returncode == 0
