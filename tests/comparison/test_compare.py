"""Comparisons, on real Dask clusters bound to the loopback address."""

import csv
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

import driftcup
from helpers import COMMAND, cli, started, wait_for, write_data

pytestmark = pytest.mark.usefixtures("own_cores")
SIGNED = "return X[0] * self.info.params.get('sign', 1)"
# Stops any process of the comparison before it aims a socket at, or binds, another address.
GUARD = """
import os, sys
def guard(event, arguments):
    if event in ("socket.connect", "socket.bind") and isinstance(arguments[1], tuple):
        with open(os.environ["ADDRESSES"], "a") as file:
            print(arguments[1][0] or "all", file=file)
        if arguments[1][0] not in ("127.0.0.1", "::1"):
            raise RuntimeError("not loopback")
sys.addaudithook(guard)
"""


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_comparison_ranks_reports_failures_and_resumes(submission, data, tmp_path):
    write_data(data.parent, "zoo", seed=1)
    signed, out = submission(predict=SIGNED), tmp_path / "out"
    broken = submission(fit="raise ValueError('<script>')").rename(tmp_path / "=SUM(<i>)")
    (tmp_path / "sitecustomize.py").write_text(GUARD)
    guarded = {**os.environ, "PYTHONPATH": str(tmp_path), "ADDRESSES": str(tmp_path / "addresses")}
    arguments = ["compare", f"{signed}:sign=1,2", broken, "--data", data.parent, "--out", out]
    done = cli(*arguments, env=guarded)
    assert done.returncode == 1, done.stderr
    assert "[6/6]" in done.stdout
    assert "sign=2 1.0000, =SUM(<i>) -1.0000" in done.stdout  # by Overall
    assert set((tmp_path / "addresses").read_text().split()) - {"::1"} == {"127.0.0.1"}
    assert [
        (row["entry"], row["mean_rank"], row["zoo"]) for row in rows_of(out / "leaderboard.csv")
    ] == [
        ("submission0 sign=1", "1.5", "1.0"),
        ("submission0 sign=2", "1.5", "1.0"),
        ("'=SUM(<i>)", "3.0", "-1.0"),
    ]
    assert "ValueError: <script>" in rows_of(out / "runs.csv")[-1]["cause"]
    page = (out / "leaderboard.html").read_text()
    assert "=SUM(&lt;i&gt;)" in page
    assert "<script" not in page

    assert "6 runs, 0 to do" in cli(*arguments).stdout
    (broken / "model.py").write_text((signed / "model.py").read_text() + "# mended\n")
    (data / "toy_public.info").write_text("time_budget = 50\n")
    again = cli(*arguments)
    assert (again.returncode, "6 runs, 4 to do" in again.stdout) == (0, True)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two worker processes. Yields the address and the processes."""
    dask, file = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(subprocess.Popen([*dask, *arguments, *local], cwd="/"))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in "ab"]
        yield address, workers, scheduler


def test_a_lost_workers_run_is_repeated_and_a_killed_comparison_resumes(
    cluster, submission, data, tmp_path
):
    address, workers, _ = cluster
    out, gate = tmp_path / "out", tmp_path / "gate"
    gate.mkdir()
    wait = f"""
    while self.info.seed and not os.path.exists('{gate}/' + str(self.info.seed)):
        time.sleep(0.05)
    """
    model = submission(init="print('seed', self.info.seed)", fit=wait)
    arguments = ["compare", model, "--data", data, "--out", out, "--scheduler", address]
    arguments += ["--time-budget", "200", "--seeds"]

    def attempts(seed):
        return [
            p for p in out.glob("runs/.*/predictions/logs/*") if f"seed {seed}" in p.read_text()
        ]

    assert cli(*arguments, "1").returncode == 0
    with subprocess.Popen([*COMMAND, *arguments, "2"], stdout=subprocess.DEVNULL) as comparison:
        wait_for(lambda: attempts(1))
        (busy,) = [worker for worker in workers if psutil.Process(worker.pid).children()]
        busy.kill()
        wait_for(lambda: len(attempts(1)) == 2)
        comparison.kill()
    first = next(out.glob("runs/[!.]*/result.json"))
    written = first.stat().st_mtime_ns
    (gate / "1").touch()
    (gate / "2").touch()
    done = cli(*arguments, "3")
    assert done.returncode == 0, done.stderr
    assert [row["score"] for row in rows_of(out / "runs.csv")] == ["1.0"] * 3
    assert first.stat().st_mtime_ns == written
    assert not attempts(1)


def test_a_lost_scheduler_is_explained(cluster, submission, data, tmp_path):
    address, _, scheduler = cluster
    out = tmp_path / "out"
    arguments = ["compare", submission(fit="time.sleep(50)"), "--data", data, "--out", out]
    command = [*COMMAND, *arguments, "--scheduler", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as comparison:
        wait_for(lambda: list(out.glob("runs/.*/predictions/logs/*")))
        scheduler.kill()
        printed = comparison.communicate()[1]
    assert (comparison.returncode, "Traceback" in printed) == (2, False), printed
    assert "scheduler was lost" in printed


def test_an_entry_given_twice_is_refused(submission, data, tmp_path):
    with pytest.raises(driftcup.UsageError, match="only once"):
        driftcup.compare([submission()] * 2, data, tmp_path / "out")


def test_a_failure_is_not_marked_as_noise_and_the_callers_variables_stay(
    submission, data, tmp_path, monkeypatch
):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    for name in ("OPENBLAS_NUM_THREADS", "PYTHONHASHSEED"):
        monkeypatch.delenv(name, raising=False)
    before = dict(os.environ)
    late_crash = submission(predict="assert self.batch < 3")
    ranking = driftcup.compare([submission(), late_crash], data, tmp_path / "out", quiet=True)
    assert dict(os.environ) == before
    assert ranking.standings[1].cells["toy"].p_value == 0
    assert "~" not in repr(ranking).splitlines()[2]


@pytest.mark.parametrize("moment", ["starting", "running"])
def test_an_interrupted_comparison_shows_no_traceback(
    submission, data, tmp_path, own_cores, moment
):
    model, out = submission(fit="print(os.getpid()); time.sleep(600)"), tmp_path / "out"
    with started("compare", model, "--data", data, "--out", out, "--seeds", "3") as comparison:
        if moment == "starting":
            below = psutil.Process(comparison.pid).children
            wait_for(lambda: (out / "runs").exists() and len(below()) > 1)
        else:
            wait_for(lambda: any(p.read_text() for p in out.glob("runs/.*/predictions/logs/*")))
        os.killpg(comparison.pid, signal.SIGINT)  # as a terminal does
        printed = comparison.communicate()[0]
    assert printed.partition("3 to do\n")[2] == "Interrupted. Finished work is kept.\n"
