"""An upload that was acknowledged is scored once, whatever happens to the server."""

import os
import random
import re
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest
import requests
from distributed import Security

from helpers import alive, call, needs_landlock, wait_for
from served import ORGANISER, Served, zip_of, zipped

pytestmark = [needs_landlock, pytest.mark.long]
SLOW = "time.sleep(1.5)"


def verdicts(cup):
    """Return how many each of the teams' entries has."""
    query = (
        "SELECT entry, count(verdict) FROM runs JOIN entries ON entries.id = entry "
        "JOIN accounts ON accounts.id = account WHERE role = 'team' GROUP BY entry"
    )
    with sqlite3.connect(cup.state / "state.sqlite") as database:
        return dict(database.execute(query))


def test_kills_at_any_moment_lose_no_upload_and_count_none_twice(tmp_path):
    cup = Served(tmp_path, settings="max_submissions_per_day: 100")
    content = zipped()
    marks = iter(range(1000))
    taken = {}
    unanswered = []

    def upload_until_it_dies(team):
        with suppress(requests.RequestException):
            while True:
                unanswered.append(mark := str(next(marks)))
                taken[mark] = team.upload(content, request=mark).json()["entry"]
                unanswered.remove(mark)
                time.sleep(0.4)

    for seconds in random.Random(0).sample([0.05, 0.45, 1.3], 3):
        with cup.running(), ThreadPoolExecutor() as pool:
            pool.submit(upload_until_it_dies, ada := cup.visitor("ada"))
            time.sleep(seconds)
            left = psutil.Process(cup.process.pid).children(recursive=True)
            cup.process.kill()
        wait_for(lambda left=left: not any(alive(process.pid) for process in left))
    with cup.running():
        for mark in [*unanswered, *taken]:
            number = ada.upload(content, request=mark).json()["entry"]
            assert taken.setdefault(mark, number) == number
        assert [ada.result(number)["score"] for number in taken.values()] == [1] * len(taken)
        assert verdicts(cup) == dict.fromkeys(taken.values(), 1)
        assert ada.quota()["in_all"] == 100 - len(taken)
        number = ada.enter(fit=SLOW)
        workers = psutil.Process(cup.process.pid).children()
        wait_for(lambda: next((worker for worker in workers if worker.children()), None)).kill()
        assert (ada.result(number)["score"], verdicts(cup)[number]) == (1, 1)
    assert "Traceback" not in cup.log
    assert (cup.process.returncode, "the same command resumes" in cup.log) == (0, True)


@contextmanager
def dask(*arguments, folder):
    command = [sys.executable, "-m", "distributed.cli.dask_" + arguments[0], *arguments[1:]]
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    variables = {**os.environ, "DRIFTCUP_CACHE": str(folder / "cache")}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, *options], cwd=folder, env=variables, **quiet) as process:
        try:
            yield process
        finally:
            process.kill()


def test_teams_take_turns_and_a_lost_worker_or_scheduler_loses_nothing(tmp_path):
    cup = Served(tmp_path)
    file = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(*arguments):
            return stack.enter_context(dask(*arguments, folder=tmp_path))

        scheduler = start("scheduler", "--port", "0", "--scheduler-file", file)
        port = wait_for(lambda: file.exists() and re.search(r"127.0.0.1:(\d+)", file.read_text()))[
            1
        ]
        address = f"tcp://127.0.0.1:{port}"
        stack.enter_context(cup.running("--scheduler", address))
        ada, bob, organiser = map(cup.visitor, ["ada", "bob", ORGANISER])
        for baseline in range(1, 5):
            organiser.post(f"/organiser/entries/{baseline}/withdraw")
        adas = [ada.enter(fit=SLOW) for _ in range(3)]
        bobs = bob.enter(fit=SLOW)
        assert [ada.entry(n)["place"] for n in adas] + [bob.entry(bobs)["place"]] == [1, 3, 4, 2]
        wait_for(lambda: "Dask has no worker" in organiser.get("/organiser").text)

        worker = start("worker", address, "--nthreads", "1", "--no-nanny")
        wait_for(lambda: psutil.Process(worker.pid).children())
        worker.kill()
        start("worker", address, "--nthreads", "1", "--no-nanny")
        assert bob.result(bobs)["score"] == 1
        assert [ada.entry(number)["status"] == "scored" for number in adas] == [True, False, False]

        scheduler.kill()
        scheduler.wait()
        start("scheduler", "--port", port)
        start("worker", address, "--nthreads", "1", "--no-nanny")
        assert [ada.result(number)["score"] for number in adas] == [1, 1, 1]
        assert verdicts(cup) == dict.fromkeys([*adas, bobs], 1)


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    if call("mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder).returncode:
        pytest.skip("needs the right to mount a small disk")
    yield folder
    call("umount", "--lazy", folder)


def test_a_full_disk_refuses_new_uploads_and_only_delays_the_others(tmp_path, small_disk):
    cup = Served(tmp_path, state=small_disk / "cup")
    with cup.running():
        ada, organiser = cup.visitor("ada"), cup.visitor(ORGANISER)
        numbers = [ada.enter(fit=SLOW), ada.enter()]
        wait_for(lambda: ada.entry(numbers[0])["status"] == "running")
        with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(1 << 16))
        reply = ada.upload(zip_of({"model.py": "class Model: ..."}))
        assert (reply.status_code, "disk is full" in reply.json()["error"]) == (507, True)
        wait_for(lambda: re.search("is full|No space", organiser.get("/organiser").text))
        assert "baselines/static" in cup.scores()
        (small_disk / "filler").unlink()
        assert [ada.result(number)["score"] for number in numbers] == [1, 1]
        assert (verdicts(cup), ada.quota()["today"]) == (dict.fromkeys(numbers, 1), 3)


def test_a_cluster_with_tls_and_two_workers_scores_each_entry_once(tmp_path, monkeypatch):
    keys = Security.temporary()
    (pem := tmp_path / "dask.pem").write_text(keys.tls_client_key + keys.tls_client_cert)
    for name in ("CA_FILE", "CLIENT__CERT", "SCHEDULER__CERT", "WORKER__CERT"):
        monkeypatch.setenv(f"DASK_DISTRIBUTED__COMM__TLS__{name}", str(pem))
    cup = Served(tmp_path)
    file = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(*arguments):
            return stack.enter_context(dask(*arguments, "--protocol", "tls", folder=tmp_path))

        start("scheduler", "--port", "0", "--scheduler-file", file)
        address = wait_for(lambda: file.exists() and re.search(r"tls://[\d.:]+", file.read_text()))
        for _ in range(2):
            start("worker", address[0], "--nthreads", "1", "--no-nanny")
        stack.enter_context(cup.running("--scheduler", address[0]))
        teams = [cup.visitor(name) for name in ("ada", "bob", "cyd")]
        entries = {team: team.enter() for team in teams}
        assert [team.result(number)["score"] for team, number in entries.items()] == [1, 1, 1]
        assert verdicts(cup) == dict.fromkeys(entries.values(), 1)
