"""What the verbs do to folders: nothing of the user's is lost, and nothing of ours is left."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pandas as pd
import psutil
import pytest

import driftcup
from helpers import COMMAND, ROOT, call, cli, told, wait_for, write_submission

FRAME = pd.DataFrame({"x": range(4000), "y": [0, 1] * 2000})


@contextmanager
def started(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(
        [*COMMAND, *arguments], start_new_session=True, **pipes, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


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


def test_force_replaces_a_dataset_but_no_notes_in_its_folder(tmp_path):
    folder = driftcup.generate("sea", tmp_path, rows=90, batches=3)
    driftcup.generate("sea", tmp_path, rows=90, batches=3, force=True)
    (folder / "sea_notes.json").touch()
    with pytest.raises(driftcup.UsageError, match=r"sea_notes\.json is no part"):
        driftcup.generate("sea", tmp_path, rows=90, batches=3, force=True)


def test_a_second_writer_is_refused_and_the_first_is_unharmed(submission, data, tmp_path):
    out, gate, prior = tmp_path / "out", tmp_path / "gate", ROOT / "baselines/prior"
    slow = submission(update=f"while not os.path.exists('{gate}'): time.sleep(0.02)")
    with started("run", slow, "--data", data, "--out", out) as first:
        wait_for((out / "predictions/toy_test1.predict").exists)
        for verb in (driftcup.run, driftcup.compare):
            with pytest.raises(driftcup.UsageError, match="another driftcup is writing"):
                verb(prior, data, out)
        program = ROOT / "ingestion_program"
        alone = [
            COMMAND[0],
            program / "ingestion.py",
            data,
            out / "predictions",
            data,
            program,
            prior,
        ]
        assert b"another run is writing" in subprocess.run(alone, capture_output=True).stderr
        gate.touch()
        assert "toy   1.0000" in first.communicate()[0]
    assert sorted(os.listdir(out)) == ["predictions", "scores"]


def test_a_prepare_holds_its_dataset_and_is_cleared_up_after_a_kill(tmp_path, monkeypatch):
    out, temporary = tmp_path / "out", tmp_path / "tmp"
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    os.mkfifo(tmp_path / "table.csv")  # which keeps it waiting
    (out / ".partial-a1b2c3d4/new").mkdir(parents=True)  # as the first release left them
    (out / ".partial-mine").mkdir()
    with started("prepare", tmp_path / "table.csv", "--target", "y", "--out", out):
        wait_for(lambda: list(temporary.glob("*/files")))
        with pytest.raises(driftcup.UsageError, match="another driftcup is writing"):
            driftcup.prepare(FRAME, "y", out)
        driftcup.prepare(FRAME, "y", out, name="other")
    assert len(list(out.glob(".partial-*"))) == 2
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    assert not cli("prepare", tmp_path / "t.csv", "--target", "y", "--out", out).returncode
    assert (sorted(os.listdir(out)), os.listdir(temporary)) == ([".partial-mine", "other", "t"], [])


@pytest.mark.parametrize("verb", ["prepare", "run"])
def test_a_full_temporary_folder_is_named(submission, data, tmp_path, monkeypatch, verb):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    given = {
        "prepare": [tmp_path / "t.csv", "--target", "y"],
        "run": [submission(files={"weights": "0" * 30_000}), "--data", data],
    }[verb]
    done = cli(
        verb,
        *given,
        "--out",
        tmp_path / "out",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000,) * 2),
    )
    assert done.returncode == 2
    assert f"cannot write to {tmp_path}" in done.stderr
    assert "set TMPDIR" in done.stderr


def test_a_long_temporary_folder_breaks_no_socket(submission, data, tmp_path, monkeypatch):
    (long := tmp_path / ("x" * 200)).mkdir()
    monkeypatch.setenv("TMPDIR", str(long))
    model = submission(
        fit="import multiprocessing; multiprocessing.Manager().list(); print(os.environ['TMPDIR'])"
    )
    assert not cli("run", model, "--data", data, "--out", tmp_path / "out").returncode
    assert not os.path.lexists((tmp_path / "out/predictions/logs/toy.log").read_text().strip())


@pytest.mark.parametrize("text", ['{"title": "mine"}', "[1]", "not JSON", '{"key": "abcd"}'])
def test_an_unrelated_competition_file_changes_nothing(play, data, text):
    for folder in (data, data.parent):
        (folder / "competition.json").write_text(text)
    assert play().scores == {"toy": 1}


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_data_and_a_submission_can_come_as_archives(data, tmp_path, kind):
    model = write_submission(
        tmp_path / "model", fit="tell([name for name in os.listdir() if '.' in name])"
    )
    packed = shutil.make_archive(tmp_path / "s", kind, tmp_path, "model")
    sent = shutil.make_archive(model / "download", kind, tmp_path, "data")
    for one in (packed, model):
        result = driftcup.run(one, sent, tmp_path / "out", quiet=True)
        assert (result.scores, told(result)) == ({"toy": 1}, [["model.py"]])
    assert driftcup.check(sent).subject.startswith("data ")
    assert len(driftcup.load(sent)) == 4


def test_compare_scores_again_and_takes_a_course_sites_zip(submission, tmp_path, own_cores, capsys):
    (metric := tmp_path / "m.py").write_text("WORST = 0\nscore = lambda *_: 1")
    data = driftcup.generate("sea", tmp_path / "data", rows=90, batches=3, metric=metric)
    (write_submission(tmp_path / "class/ann").parent / "bob").mkdir()
    driftcup.pack(submission(), tmp_path / "class/bob/work.zip")
    export = shutil.make_archive(tmp_path / "export", "zip", tmp_path, "class")
    for value in (1, 2):
        (data / "sea_metric.py").write_text(f"WORST = 0\nscore = lambda *_: {value}")
        ranking = driftcup.compare([export], data, tmp_path / "out")
        assert {run.entry: run.result.score for run in ranking.runs} == {"ann": value, "bob": value}
    assert "2 runs, 0 to do" in capsys.readouterr().out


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
