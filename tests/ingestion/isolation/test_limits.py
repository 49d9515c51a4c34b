"""Time, memory and cores, and leaving nothing behind."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from driftcup_ingestion.data import parser, reader
from driftcup_ingestion.isolation.cores import claim_cores, usable_cores
from helpers import COMMAND, alive, told, wait_for

STUBBORN = """
if self.batch == 2:
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGALRM):
        signal.signal(number, signal.SIG_IGN)
    daemon = subprocess.check_output("setsid sleep 600 >/dev/null 2>&1 & echo $!", shell=True)
    tell([os.getpid(), int(daemon), os.getcwd()])
    sum(range(10**15))  # never leaves C
"""
two_cores = pytest.mark.skipif(len(usable_cores()) < 2, reason="needs two cores")


def test_a_stuck_model_and_its_detached_descendant_are_killed_at_the_deadline(play):
    result = play({"time_budget": 5}, predict=STUBBORN)
    (record,), ((child, daemon, folder),) = result.record.datasets, told(result)
    assert [batch.status for batch in record.batches] == ["ok", "out_of_time", "not_run"]
    assert not alive(child)
    assert not alive(daemon)
    assert not Path(folder).parent.exists()


def test_overrunning_in_the_last_batch_loses_it(play):
    result = play(
        {"time_budget": 5}, predict="if self.batch == 3: time.sleep(self.info.time_left() + 0.02)"
    )
    assert [batch.status for batch in result.record.datasets[0].batches][1:] == [
        "ok",
        "out_of_time",
    ]


def test_imports_are_on_the_clock(play):
    assert play({"time_budget": 1}, top="time.sleep(30)").record.datasets[0].status == "out_of_time"


def test_slow_reading_is_neither_charged_nor_usable(play, monkeypatch):
    read = parser.BatchParser.read
    monkeypatch.setattr(reader, "PRELOAD_BYTES", 0)
    monkeypatch.setattr(parser.BatchParser, "read", lambda *a: time.sleep(1) or read(*a))
    result = play(
        init="self.helper = subprocess.Popen(['sh', '-c', 'while :; do :; done'])",
        predict="tell(sum(map(int, open(f'/proc/{self.helper.pid}/stat').read().split()[13:15])))",
    )
    (record,) = result.record.datasets
    charged = sum(batch.seconds for batch in record.batches)
    computed = (told(result)[-1] - told(result)[0]) / os.sysconf("SC_CLK_TCK")
    assert charged < 3  # the three reads alone took that long
    assert computed <= charged + 0.1


def test_memory_counts_the_whole_tree(play):
    hog = "import time; x = b'1' * (150 << 20); time.sleep(60)"
    result = play(
        {"memory_limit": 450},
        top=f"HOG = [sys.executable, '-c', {hog!r}]",
        update="[hog.wait() for hog in [subprocess.Popen(HOG) for _ in range(3)]]",
    )
    (record,) = result.record.datasets
    assert record.status == "out_of_memory"
    assert record.peak_memory_mb > 450
    assert record.batches[0].status == "ok"


@pytest.mark.parametrize("processes", [1, 2])
def test_a_mapped_file_is_no_memory_but_a_shared_mapping_is(play, tmp_path, processes):
    with (path := tmp_path / "weights").open("wb") as file:
        file.truncate(600 << 20)
    helper = "self.helper = subprocess.Popen(['sleep', '60'])\n" * (processes - 1)
    limits = {"memory_limit": 400, "allow_read": [path]}
    scan = f"self.mapped = np.memmap('{path}', mode='r'); self.mapped.max(); time.sleep(0.3)"
    assert play(limits, fit=helper + scan).ok
    fill = "import mmap; self.mapped = mmap.mmap(-1, 600 << 20); np.frombuffer(self.mapped)[:] = 1"
    assert play(limits, fit=helper + fill).record.datasets[0].status == "out_of_memory"


def test_memory_shared_by_forks_counts_once(play):
    forks = """
    self.block = b'1' * (200 << 20)
    for _ in range(4):
        if not os.fork():
            time.sleep(60)
    time.sleep(0.4)
    """
    assert play({"memory_limit": 700}, fit=forks).ok


@two_cores
def test_cores_are_pinned_and_a_model_that_moves_is_sent_back(play):
    result = play(
        {"cores": 1},
        fit=f"""
        tell([len(os.sched_getaffinity(0)), os.environ["OMP_NUM_THREADS"]])
        os.sched_setaffinity(0, {usable_cores()})
        while len(os.sched_getaffinity(0)) > 1:
            time.sleep(0.05)
        """,
    )
    assert result.ok
    assert told(result) == [[1, "1"]]


@two_cores
def test_runs_on_one_machine_get_different_cores(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTCUP_CACHE", str(tmp_path))
    everything = usable_cores()
    with claim_cores(1) as first:
        os.sched_setaffinity(0, everything)  # as another run would find it
        with claim_cores(1) as second:
            assert first != second
    assert usable_cores() == everything


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_harness_leaves_no_process_and_no_whole_looking_result(
    play, submission, data, number
):
    out = play().out
    command = [*COMMAND, "run", submission(predict=STUBBORN), "--data", data, "--out", out]
    log = out / "predictions/logs/toy.log"
    log.unlink()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as harness:
        wait_for(lambda: log.exists() and log.read_text().endswith("\n"))
        child, daemon, folder = json.loads(log.read_text()[5:])
        harness.send_signal(number)
        assert b"Traceback" not in harness.communicate()[1]
    wait_for(lambda: not (alive(child) or alive(daemon) or Path(folder).parent.exists()), 10)
    record = json.loads((out / "predictions/run.json").read_text())
    assert record["status"] == ("running" if number == signal.SIGKILL else "interrupted")
    assert record["datasets"][0]["batches"][0]["status"] == "ok"
    assert not (out / "scores/scores.json").exists()
