"""What the verbs do to folders: nothing of the user's is lost, and nothing of ours is left."""

import os
import resource
import shutil
import subprocess

import pandas as pd
import pytest

import driftcup
from helpers import COMMAND, ROOT, cli, started, told, wait_for, write_submission

FRAME = pd.DataFrame({"x": range(4000), "y": [0, 1] * 2000})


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
