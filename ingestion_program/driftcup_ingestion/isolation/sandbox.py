"""One child process: starting it confined, calling it on the clock, and explaining its end."""

from __future__ import annotations

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..child import memory, wire
from ..data.parser import ParsedBatch
from ..data.source import Labelled
from ..data.tasks import task_for
from ..environments.interpreter import Interpreter
from ..environments.wheels import read_wheels
from ..errors import MOVE_TMPDIR, NO_ROOM, SubmissionError, UsageError
from ..failures import REASONS, explain
from ..submission import unpack
from . import confinement, keeper
from .log import Log
from .processes import ProcessTree
from .scratch import LEDGER, WRITABLE, DiskGauge, short_name
from .watchdog import Limits, Watchdog

PACKAGE = Path(__file__).resolve().parents[1]


def require_sandbox() -> None:
    """Refuse a system, such as Windows, that lacks the means to hold a child process."""
    try:
        import fcntl  # noqa: F401

        _ = os.fork, os.killpg, signal.SIGHUP, signal.SIGKILL, socket.AF_UNIX
    except (ImportError, AttributeError):
        raise UsageError(
            "this needs the sandbox, which runs on Linux, macOS and WSL only; here, try a "
            "submission with `driftcup run --debug`, or in Python with driftcup.evaluate"
        ) from None


@dataclass(frozen=True)
class Launch:
    """What every child of a run is started from."""

    submission: Path
    interpreter: Interpreter
    hidden: set[Path]
    allow_read: Sequence[str]
    seed: int
    reasons: Mapping[str, tuple[str, str]] = field(default_factory=REASONS.copy)
    no_network: bool = False


class Sandbox:
    """A running child. Closing it kills all its processes and removes its scratch folder.

    `shared_memory` says what becomes of the child's, in the words of `guards`.
    """

    def __init__(self, launch: Launch, limits: Limits, log_path: Path) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="driftcup-")).resolve()
        self._reasons = launch.reasons
        self._channel, theirs = socket.socketpair()
        try:
            with theirs:
                for name in (*WRITABLE, LEDGER):
                    (self._scratch / name).mkdir()
                unpack(launch.submission, self._scratch / "work", launch.hidden)
                orders = _orders(launch, limits, self._scratch, theirs.fileno())
                disk = DiskGauge(str(self._scratch))
                self._keeper = subprocess.Popen(
                    [sys.executable, "-I", "-S", keeper.__file__],
                    bufsize=0,
                    cwd="/",
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
        except BaseException as error:
            self._channel.close()
            keeper.remove_scratch(str(self._scratch))
            if isinstance(error, OSError) and error.errno in NO_ROOM:
                raise UsageError(
                    f"cannot write to {self._scratch.parent} ({error.strerror}); {MOVE_TMPDIR}"
                ) from None
            raise
        assert self._keeper.stdin and self._keeper.stdout and self._keeper.stderr
        self._lifeline = self._keeper.stdin
        self._log = Log(self._keeper.stderr, log_path)
        self._tree = ProcessTree(self._keeper.pid)
        self._lifeline.write(json.dumps(orders).encode() + b"\n")
        self.shared_memory: str = json.loads(self._keeper.stdout.readline() or '""')
        self.clock = Watchdog(self._tree, limits, self._stop, disk)
        self._exit_code: int | None = None
        self._last_output = ""

    def start(self, briefing: wire.Header, on_event: Callable[[wire.Header], None]) -> None:
        """Import the submission and make its model."""
        self._on_event, self._task = on_event, task_for(briefing["info"]["n_classes"])
        self._call({"call": "start", **briefing}, [])

    def train(self, rows: Labelled) -> None:
        """Hand over training rows."""
        self._call({"call": "train", "last": rows.last}, rows.buffers())

    def predict(self, batch: int, features: ParsedBatch) -> np.ndarray:
        """Return the model's answer for a test batch."""
        request = {
            "call": "predict",
            "batch": batch,
            "max_bytes": 8 * features.rows * self._task.width,
        }
        reply, payload = self._call(request, features.buffers)
        shape = reply.get("shape")
        try:
            (values,) = payload
            return np.frombuffer(values, np.float64).reshape(shape or ())
        except (ValueError, TypeError):
            raise self._task.wrong_shape(shape, features.rows) from None

    def update(self, rows: Labelled) -> None:
        """Reveal labels."""
        self._call({"call": "update", "batch": rows.batch, "last": rows.last}, rows.buffers())

    def _call(
        self, request: wire.Header, buffers: list[Any]
    ) -> tuple[wire.Header, list[bytearray]]:
        """Let the child run until it has answered. Raises SubmissionError if it does not."""
        self.clock.resume()
        try:
            deadline = time.time() + self.clock.seconds_left()
            request = {**request, "deadline": deadline, "is_tight": memory.is_tight}
            wire.send(self._channel, request, buffers)
            while True:
                reply, payload = wire.receive(self._channel, request.get("max_bytes", 0))
                if not isinstance(reply.get("event"), dict):
                    break
                self._on_event(reply["event"])
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                self._keeper.wait(1)  # a dying child's socket closes before its exit code is known
            self.close()
            raise self.clock.verdict or self._explain_exit() from None
        except ValueError:
            raise SubmissionError(
                "crashed", "the submission wrote to the harness's own connection"
            ) from None
        self.clock.pause()
        if self.clock.verdict:
            raise self.clock.verdict
        if isinstance(failure := reply.get("failure"), dict):
            raise explain(failure, self._reasons)
        return reply, payload

    def close(self) -> None:
        """End the child. Safe to call twice."""
        if self._channel.fileno() < 0:
            return
        self.clock.close()
        self._lifeline.close()
        assert self._keeper.stdout
        with self._keeper.stdout as report, suppress(ValueError):
            self._exit_code = json.loads(report.read())
        if self._keeper.wait():  # the keeper was killed, so its work falls to us
            self._tree.kill()
            keeper.remove_scratch(str(self._scratch))
        self._channel.close()
        self._last_output = self._log.close()

    def _stop(self) -> None:
        self._tree.kill()
        self._lifeline.close()
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)

    def _explain_exit(self) -> SubmissionError:
        code = self._exit_code
        if code is None:
            status, cause = "crashed", "the submission's process broke off its connection"
        elif code == -signal.SIGXFSZ:
            status, cause = REASONS["file_size"]
        elif code >= 0:
            status, cause = "exited", f"the submission's process exited with code {code}"
        else:
            names = {number.value: number.name for number in signal.Signals}
            meaning = signal.strsignal(-code)
            if -code == signal.SIGKILL:
                meaning = "perhaps the machine ran out of memory"
            status = "crashed"
            cause = f"the submission's process died of {names.get(-code, -code)} ({meaning})"
        shown = self._last_output.replace(f"{self._scratch / 'work'}/", "")
        return SubmissionError(status, cause, traceback=shown)


def _orders(launch: Launch, limits: Limits, scratch: Path, channel: int) -> dict[str, Any]:
    """Tell the keeper what to start and what it may touch."""
    home = Path(short_name(str(scratch)))
    python = launch.interpreter
    variables = python.variables(home, len(limits.cpus), launch.seed)
    if python.adds_wheels and (wheels := read_wheels(scratch / "work")):
        wheels.install(scratch / "packages")
        variables["PYTHONPATH"] = str(scratch / "packages")
    writable = [str(scratch / name) for name in WRITABLE]
    libraries = variables.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    readable = [*confinement.SYSTEM_FOLDERS, *python.roots, *libraries, *launch.allow_read]
    host = PACKAGE / "child" / "__main__.py"
    return {
        "path": [str(PACKAGE.parent), *filter(None, sys.path)],
        "command": [python.executable, "-u", "-X", "faulthandler", str(host), str(channel)],
        "cwd": str(scratch / "work"),
        "variables": variables,
        "channel": channel,
        "scratch": str(scratch),
        "no_network": launch.no_network,
        "ceilings": limits.ceilings(),
        "access": {
            "abi": confinement.landlock_abi(),
            "read": confinement.reachable([*readable, host.parent], launch.hidden),
            "write": [*writable, *confinement.reachable(confinement.devices(), launch.hidden)],
            "browse": python.roots,
        },
    }
