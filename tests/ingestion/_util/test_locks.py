"""Network drives that have no locks, played by a kernel that refuses ``flock``."""

import errno
import os
import sys
from functools import partial

import pytest

from helpers import call, cli, deny_call

pytestmark = pytest.mark.usefixtures("own_tmpdir")
FLOCK = {"x86_64": 73, "aarch64": 32}[os.uname().machine]


@pytest.mark.parametrize("error", [errno.ENOLCK, errno.ENOSYS])
def test_the_verbs_work_there(submission, data, tmp_path, own_cores, error):
    model, work = submission(), tmp_path / "work"
    work.mkdir()
    for arguments in (
        ["run", model, "--data", data, "--cores", "1"],
        ["pack", model, "--out", "m.zip"],
        ["compare", model, "--data", data, "--out", "ranking"],
    ):
        done = cli(*arguments, cwd=work, preexec_fn=partial(deny_call, FLOCK, error))
        assert done.returncode == 0, done.stderr
    assert sorted(os.listdir(work)) == ["driftcup_output", "m.zip", "ranking"]
    assert not list(work.rglob(".partial*"))


def test_runs_still_take_different_cores_there(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTCUP_CACHE", str(tmp_path))
    code = """
from pathlib import Path
from driftcup_ingestion._util.locks import locked
with locked(Path("core"), wait=False) as first, locked(Path("core"), wait=False) as second:
    print(first is not None, second is not None)
with locked(Path("core"), wait=True) as again:
    print(again is not None)
"""
    without_locks = partial(deny_call, FLOCK, errno.ENOLCK)
    done = call(sys.executable, "-c", code, cwd=tmp_path, preexec_fn=without_locks)
    assert done.stdout.split() == ["True", "False", "True"], done.stderr
