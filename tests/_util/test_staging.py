"""Working folders belong to the command that made them."""

import errno
import os
import sys
import tempfile
from functools import partial

from driftcup._util.staging import temporary_folder
from helpers import call, deny_call

FLOCK = {"x86_64": 73, "aarch64": 32}[os.uname().machine]
SWEEP = "from driftcup._util.staging import temporary_folder\nwith temporary_folder(): pass"


def test_a_command_that_cannot_lock_sweeps_no_folder_that_is_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with temporary_folder() as mine:
        done = call(sys.executable, "-c", SWEEP, preexec_fn=partial(deny_call, FLOCK, errno.ENOLCK))
        assert done.returncode == 0, done.stderr
        assert mine.is_dir()
