"""What works on Windows, tested by hiding the modules and attributes that it lacks."""

import os
import sys

import pytest

from helpers import ROOT, call, cli

HIDE = """
# These look at the platform's name, which stays Linux's, and so must be imported first.
import asyncio, multiprocessing.connection, pdb, subprocess, tarfile, psutil, sklearn.ensemble
import os, select, signal, socket, sys
for name in ("fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"):
    sys.modules[name] = None
for module, names in {
    os: "fork getpgid getuid geteuid killpg sched_getaffinity sched_setaffinity setsid uname",
    select: "poll epoll",
    signal: "SIGALRM SIGCHLD SIGCONT SIGHUP SIGKILL SIGSTOP alarm",
    socket: "AF_UNIX",
}.items():
    for name in names.split():
        delattr(module, name)
"""
EVALUATE = """
import driftcup, pandas, sklearn.tree
frame = pandas.read_csv("t.csv")
result = driftcup.evaluate(sklearn.tree.DecisionTreeClassifier(), frame, target="y", batches=3)
print(driftcup.rank({"tree": result}))
"""


@pytest.fixture
def windows(tmp_path, own_tmpdir):
    (tmp_path / "sitecustomize.py").write_text(HIDE)
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path)}}
    assert "fcntl halted" in call(sys.executable, "-c", "import fcntl", **options).stderr
    return options


def test_everything_that_needs_no_sandbox_works(windows, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{n % 7},{n % 7 > 2}\n" for n in range(60)))
    for command in [
        "init kit",
        "generate sea --rows 300 --batches 3 --out data",
        "prepare t.csv --target y --batches 3 --out data",
        "check data",
        "run kit/baselines/refit_last --debug --data data",
        "pack kit/my_submission",
        "bundle --data data --out cup.zip",
        "check cup.zip",
    ]:
        done = cli(*command.split(), **windows)
        assert done.returncode == 0, done.stdout + done.stderr
    done = call(sys.executable, "-c", EVALUATE, **windows)
    assert "1.0000 *" in done.stdout, done.stderr


@pytest.mark.parametrize("verb", ["run", "check", "compare"])
def test_what_needs_the_sandbox_says_so(windows, data, verb):
    out = [] if verb == "check" else ["--out", "out"]
    done = cli(verb, ROOT / "baselines/prior", "--data", data, *out, **windows)
    assert done.returncode == 2
    assert "needs the sandbox" in done.stderr
    assert "--debug" in done.stderr
