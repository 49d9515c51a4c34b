"""``driftcup run --debug``."""

import json
import os
import pty
import subprocess
import sys

import pytest

import driftcup
from helpers import COMMAND, SAMPLE, cli, write_data


@pytest.fixture
def arguments(data, tmp_path):
    return ["--debug", "--data", data.parent, "--out", tmp_path / "out"]


def test_it_prints_enforces_nothing_and_says_that_it_is_not_fair(submission, arguments, tmp_path):
    model = submission(fit="print('hello', os.getppid()); time.sleep(0.2)")
    done = cli("run", model, *arguments, "--time-budget", "0.1", "--memory-limit", "1")
    assert done.returncode == 0, done.stderr
    assert f"hello {os.getpid()}" in done.stdout
    assert "a real run would end here" in done.stdout
    assert "toy   1.0000" in done.stdout
    assert "not comparable" in done.stdout
    assert "not comparable" in (tmp_path / "out/scores/detailed_results.html").read_text()
    record = json.loads((tmp_path / "out/predictions/run.json").read_text())
    assert (record["debug"], record["isolation"]["enforced"]) == (True, False)


@pytest.mark.parametrize(
    ("keys", "code"), [("p len(X) + 2\nc\n", 0), ("p len(X) + 2\nq\ny\n", 130)]
)
def test_a_breakpoint_stops_in_the_submissions_own_file(submission, arguments, keys, code):
    model = submission(fit="breakpoint(); self.X = X")
    done = cli("run", model, *arguments, input=keys)
    assert done.returncode == code
    assert f"{model}/model.py" in done.stdout
    assert "(Pdb) 42" in done.stdout


def test_the_debugger_opens_once_after_an_exception_if_there_is_a_terminal(
    submission, data, arguments
):
    write_data(data.parent, "zoo")
    command = [*COMMAND, "run", submission(predict="secret = 6 * 7; X['nope']"), *arguments]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"p secret\nq\n")
    with open(keyboard, "wb"), open(terminal, "rb") as stdin:
        attended = subprocess.run(command, stdin=stdin, capture_output=True, text=True, timeout=120)
    alone = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert attended.returncode == alone.returncode == 1
    assert "(Pdb) 42" in attended.stdout
    assert attended.stdout.count("Opening the debugger") == 1
    assert "Pdb" not in alone.stdout
    assert "KeyError: 'nope'" in alone.stdout
    assert "in_process.py" not in alone.stdout


def test_each_run_imports_the_submissions_own_code_and_leaves_no_trace(submission, data, tmp_path):
    before = os.getcwd(), list(sys.path), sys.modules["helpers"]
    model = submission(
        top="import helpers",
        predict="open('new', 'w').close(); return helpers.SIGN * int(open('size').read()) * X[0]",
        files={"size": "2"},
    )
    for sign in (1, -1):
        (model / "helpers.py").write_text(f"SIGN = {sign:+}")
        for path in (model, driftcup.pack(model, tmp_path / "m.zip")):
            result = driftcup.run(path, data, tmp_path / "out", debug=True, quiet=True)
            assert result.scores == {"toy": sign}
    assert (os.getcwd(), sys.path, sys.modules["helpers"]) == before
    assert sorted(os.listdir(model)) == ["helpers.py", "model.py", "size"]


def test_the_sample_imports_its_own_copy_of_the_learner(tmp_path, data):
    import driftcup_learner

    copy = driftcup.init(tmp_path / "kit") / SAMPLE.name
    (copy / "driftcup_learner/__init__.py").write_text("raise SystemExit('my own copy')")
    for settings in ({"debug": True}, {"python": sys.executable}):
        result = driftcup.run(copy, data, tmp_path / "out", quiet=True, **settings)
        assert result.record.datasets[0].detail == "my own copy"
    assert sys.modules["driftcup_learner"] is driftcup_learner


@pytest.mark.parametrize("option", [["--require-isolation"], ["--python", sys.executable]])
def test_what_it_cannot_honour_is_refused(submission, arguments, option):
    done = cli("run", submission(), *arguments, *option)
    assert (done.returncode, option[0] in done.stderr) == (2, True)
