"""A confined process, as the harness sees it: started by a supervisor, which also clears up."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from . import landlock, supervisor
from .log import Log
from .processes import ProcessTree

PACKAGE = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Access:
    """The arguments of `landlock.confine`."""

    read: Sequence[str]
    write: Sequence[str]
    browse: Sequence[str] = ()
    no_network: bool = False
    ports: Sequence[int] | None = None
    abi: int = field(default_factory=lambda: landlock.landlock_abi())


@dataclass(frozen=True)
class ProcessSpec:
    """What the supervisor is to start.

    Attributes
    ----------
    scratch
        A folder from `scratch.make_scratch`, which the supervisor removes at the end.
    keeps
        Further folders that the process may change, and that outlast it.
    descriptors
        Those that the process inherits.
    """

    command: Sequence[str]
    cwd: str
    variables: Mapping[str, str]
    scratch: str
    access: Access
    ceilings: Mapping[str, int]
    keeps: Sequence[str] = ()
    descriptors: Sequence[int] = ()


class Confined:
    """Carries out `spec`, and writes what the process prints to `log_path`.

    Attributes
    ----------
    shared_memory
        What becomes of the process's, in the words of `guards`; empty if it could not be started.
    exit_code, last_output
        Known after `close`. The code is None if the process had to be killed.
    """

    def __init__(self, spec: ProcessSpec, log_path: Path) -> None:
        self._scratch = spec.scratch
        self._supervisor = subprocess.Popen(
            [sys.executable, "-I", "-S", supervisor.__file__],
            bufsize=0,
            cwd="/",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=spec.descriptors,
            start_new_session=True,
        )
        assert self._supervisor.stdin and self._supervisor.stdout and self._supervisor.stderr
        self._lifeline = self._supervisor.stdin
        self._report = self._supervisor.stdout
        self._log = Log(self._supervisor.stderr, log_path)
        self.tree = ProcessTree(self._supervisor.pid)
        path = [str(PACKAGE.parent), *filter(None, sys.path)]
        self._lifeline.write(json.dumps({**asdict(spec), "path": path}).encode() + b"\n")
        self.shared_memory: str = json.loads(self._report.readline() or '""')
        self.exit_code: int | None = None
        self.last_output = ""

    @property
    def supervisor_failed(self) -> bool:
        """Whether the supervisor ended on an exception of its own."""
        return (self._supervisor.returncode or 0) > 0

    def wait(self, seconds: float) -> None:
        """Give the process so long to end by itself."""
        with suppress(subprocess.TimeoutExpired):
            self._supervisor.wait(seconds)

    def kill(self) -> None:
        """Kill the process and its descendants, without waiting."""
        self.tree.kill()
        self._lifeline.close()

    def close(self) -> None:
        """End the process, and wait until nothing is left of it."""
        self._lifeline.close()
        with self._report, suppress(ValueError):
            self.exit_code = json.loads(self._report.read())
        if self._supervisor.wait():  # the supervisor was killed, so its work falls to us
            self.tree.kill()
            supervisor.remove_scratch(self._scratch)
        self.last_output = self._log.close()
