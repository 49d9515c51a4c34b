"""Building the environment that a submission declares."""

import os
import signal
import subprocess
import sys

import pytest

import driftcup
from driftcup_ingestion.environments.installer import uv
from helpers import COMMAND, cli, told, wait_for

TELL_PYTHON = "tell([sys.version[:3], sys.prefix])"


def test_a_submission_that_declares_nothing_runs_on_our_python(play):
    assert told(play(fit=TELL_PYTHON))[0][1] == sys.prefix


def test_the_python_option_overrides_a_declaration(play):
    result = play({"python": sys.executable}, fit=TELL_PYTHON, files={"runtime.txt": "python-3.9"})
    assert told(result)[0][1] == sys.prefix


@pytest.mark.parametrize(
    ("python", "words"), [("no-such", "no such program"), ("true", "not a Python")]
)
def test_an_unusable_python_is_a_usage_error(play, python, words):
    with pytest.raises(driftcup.UsageError, match=words):
        play({"python": python})


def test_requirements_that_cannot_be_met_are_a_recorded_failure(play, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTCUP_CACHE", str(tmp_path / "cache"))
    (record,) = play(files={"requirements.txt": "numpy<1\nnumpy>2"}).record.datasets
    assert record.status == "environment_error"
    assert "numpy" in record.detail


def test_python_39_comes_from_conda_forge_and_builds_survive_kills_and_races(
    submission, data, tmp_path
):
    cache = tmp_path / "cache"
    bare = {  # a machine with no pyenv and no other Python
        **os.environ,
        "PATH": str(tmp_path),
        "PYENV_ROOT": str(tmp_path),
        "UV_PYTHON_INSTALL_DIR": str(tmp_path),
        "UV_CACHE_DIR": uv(["cache", "dir"]),
        "DRIFTCUP_CACHE": str(cache),
    }
    files = {"runtime.txt": "python-3.9\r\n", "requirements.txt": "iniconfig"}
    model = submission(top="import iniconfig", fit=TELL_PYTHON, files=files)
    arguments = ["run", model, "--data", data, "--time-budget", "10", "--out"]

    def start(name):
        command = [*COMMAND, *arguments, tmp_path / name]
        return subprocess.Popen(command, env=bare, stdout=subprocess.PIPE, start_new_session=True)

    with start("killed") as killed:
        wait_for(lambda: list(cache.glob("environments/*/lib/*/site-packages/numpy")), 300)
        os.killpg(killed.pid, signal.SIGKILL)
    assert not list(cache.glob("environments/*/ready"))
    racers = [start("a"), start("b")]
    printed = [racer.communicate()[0] for racer in racers]
    assert [racer.returncode for racer in racers] == [0, 0]
    assert sum(b"Building" in text for text in printed) == 1
    assert (cache / "pythons/3.9/conda-meta").is_dir()
    assert '"3.9"' in (tmp_path / "a/predictions/logs/toy.log").read_text()
    assert "Building" not in cli(*arguments, tmp_path / "c", env=bare).stdout
