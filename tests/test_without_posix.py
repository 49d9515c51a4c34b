"""What works on Windows, tested by hiding the modules and attributes that it lacks."""

import json
import os
import sys

import pytest

from helpers import ROOT, call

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
# One process runs all of a test's commands, since each start would import scikit-learn again.
RUN = """
import contextlib, io, json, sys
from driftcup.cli import main
assert sys.modules["fcntl"] is None
results = []
for arguments in json.loads(sys.argv[1]):
    printed, errors = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(errors):
        results.append([main(arguments), printed.getvalue(), errors.getvalue()])
print(json.dumps(results))
"""
EVALUATE = """
import driftcup, pandas, sklearn.tree
frame = pandas.read_csv("t.csv")
result = driftcup.evaluate(sklearn.tree.DecisionTreeClassifier(), frame, target="y", batches=3)
print(driftcup.rank({"tree": result}))
"""


@pytest.fixture
def windows(tmp_path, own_tmpdir):
    """Run Python code without POSIX, and return what it prints."""
    (tmp_path / "sitecustomize.py").write_text(HIDE)
    variables = {**os.environ, "PYTHONPATH": str(tmp_path)}

    def run(code, *arguments):
        done = call(sys.executable, "-c", code, *arguments, cwd=tmp_path, env=variables)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def results_of(windows, commands):
    """Return each command's exit code, output and errors."""
    return json.loads(windows(RUN, json.dumps(commands)).splitlines()[-1])


def test_everything_that_needs_no_sandbox_works(windows, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{n % 7},{n % 7 > 2}\n" for n in range(60)))
    commands = [
        "init kit",
        "generate sea --rows 300 --batches 3 --out data",
        "prepare t.csv --target y --batches 3 --out data",
        "check data",
        "run kit/baselines/refit_last --debug --data data",
        "pack kit/my_submission",
        "bundle --data data --out cup.zip",
        "check cup.zip",
    ]
    results = results_of(windows, [command.split() for command in commands])
    assert [code for code, _, _ in results] == [0] * len(commands), results
    assert "1.0000 *" in windows(EVALUATE)


def test_what_needs_the_sandbox_says_so(windows, data):
    given = [str(ROOT / "baselines/prior"), "--data", str(data)]
    out = ["--out", "out"]
    commands = [["run", *given, *out], ["check", *given], ["compare", *given, *out]]
    for code, _, errors in results_of(windows, commands):
        assert code == 2
        assert "needs the sandbox" in errors
        assert "--debug" in errors
