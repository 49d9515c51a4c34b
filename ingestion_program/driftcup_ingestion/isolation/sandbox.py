"""One child process: starting it confined, calling it on the clock, and explaining its end."""

from __future__ import annotations

import os
import signal
import socket
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..child import memory, wire
from ..data.source import Labelled
from ..data.steps import Step, step_allowance
from ..data.task_rules import rules_for
from ..environments.interpreter import Interpreter
from ..errors import MOVE_TMPDIR, SubmissionError, UsageError, needing_room
from ..submission.failures import HARNESS_ERROR, OUR_FAULT, REASONS, explain_failure
from ..submission.unpack import unpack
from . import landlock
from .confined import PACKAGE, Access, Confined, ProcessSpec
from .scratch import WRITABLE, DiskGauge, make_scratch, remove_scratch, short_name
from .watchdog import Limits, Watchdog

NOT_STARTED = "its Python ended before model.py was imported; check its packages, or --python"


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
    """What every child of a run is started from. `packages` has its wheels, unzipped."""

    submission: Path
    interpreter: Interpreter
    hidden: set[Path]
    allow_read: Sequence[str]
    seed: int
    reasons: Mapping[str, tuple[str, str]] = field(default_factory=REASONS.copy)
    no_network: bool = False
    packages: Path | None = None


class Sandbox:
    """A running child. Closing it kills all its processes and removes its scratch folder.

    `shared_memory` says what becomes of the child's, in the words of `guards`.
    """

    def __init__(self, launch: Launch, limits: Limits, log_path: Path) -> None:
        self._reasons = launch.reasons
        self._channel, theirs = socket.socketpair()
        with needing_room(tempfile.gettempdir(), MOVE_TMPDIR), theirs:
            self._scratch = Path(make_scratch())
            try:
                unpack(launch.submission, self._scratch / "work", launch.hidden)
                spec = _process_spec(launch, limits, self._scratch, theirs.fileno())
                disk = DiskGauge(str(self._scratch))
                self._child = Confined(spec, log_path)
            except BaseException:
                self._channel.close()
                remove_scratch(str(self._scratch))
                raise
        self.shared_memory = self._child.shared_memory
        self.clock = Watchdog(self._child.tree, limits, self._stop, disk)
        self._has_started = False

    def start(self, briefing: wire.Message, on_event: Callable[[wire.Message], None]) -> None:
        """Import the submission and make its model."""
        self._on_event = on_event
        info = briefing["info"]
        self._task = rules_for(info["n_classes"])
        self._allowance = step_allowance(len(info["feature_types"])) if info["stepped"] else 0.0
        self._call({"call": "greet"}, [])
        self._has_started = True
        self._call({"call": "start", **briefing}, [])

    def train(self, rows: Labelled) -> None:
        """Hand over training rows."""
        self._call({"call": "train", "last": rows.last}, rows.buffers())

    def predict(self, step: Step) -> np.ndarray:
        """Return the model's answer for a test batch, or a step of one.

        Between two steps the child is not stopped, which would take longer than most steps do. The
        harness's time is taken off the clock instead. The child says how much that was, so it is
        believed only up to the allowance.
        """
        features = step.features
        if not step.start:
            self._before_step = self.clock.seconds_used()
        request = {
            "call": "predict",
            "batch": step.batch,
            "start": step.start,
            "max_bytes": 8 * features.rows * self._task.width,
        }
        reply, payload = self._call(request, features.buffers, pause=step.is_last)
        if isinstance(own := reply.get("seconds"), float):
            ours = self.clock.seconds_used() - self._before_step - max(0.0, own)
            self.clock.refund(min(self._allowance, max(0.0, ours)))
        self._before_step = self.clock.seconds_used()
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
        self, request: wire.Message, buffers: list[Any], pause: bool = True
    ) -> tuple[wire.Message, list[Any]]:
        """Let the child run until it has answered. Raises SubmissionError if it does not."""
        self.clock.resume()
        try:
            deadline = time.time() + self.clock.seconds_left()
            request = {**request, "deadline": deadline, "is_tight": memory.is_tight}
            wire.send(self._channel, request, buffers)
            while True:
                reply, payload = self._receive(request.get("max_bytes", 0))
                if not isinstance(reply.get("event"), dict):
                    break
                self._on_event(reply["event"])
        except (EOFError, OSError):
            self._child.wait(1)  # a dying child's socket closes before its exit code is known
            self.close()
            raise self.clock.verdict or self._explain_exit() from None
        if pause:
            self.clock.pause()
        if self.clock.verdict:
            raise self.clock.verdict
        if isinstance(failure := reply.get("failure"), dict):
            raise explain_failure(failure, self._reasons)
        return reply, payload

    def _receive(self, max_bytes: int) -> tuple[wire.Message, list[Any]]:
        try:
            return wire.receive(self._channel, max_bytes)
        except ValueError:
            raise SubmissionError(
                "crashed", "the submission wrote to the harness's own connection"
            ) from None

    def close(self) -> None:
        """End the child. Safe to call twice."""
        if self._channel.fileno() < 0:
            return
        self.clock.close()
        self._child.close()
        self._channel.close()

    def _stop(self) -> None:
        self._child.kill()
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)

    def _explain_exit(self) -> SubmissionError:
        code = self._child.exit_code
        if self._child.supervisor_failed:
            status = HARNESS_ERROR
            cause = OUR_FAULT
        elif not self._has_started:
            status = "environment_error"
            cause = NOT_STARTED
        elif code is None:
            status = "crashed"
            cause = "the submission's process broke off its connection"
        elif code == -signal.SIGXFSZ:
            status, cause = REASONS["file_size"]
        elif code >= 0:
            status = "exited"
            cause = f"the submission's process exited with code {code}"
        else:
            names = {number.value: number.name for number in signal.Signals}
            meaning = signal.strsignal(-code)
            if -code == signal.SIGKILL:
                meaning = "perhaps the machine ran out of memory"
            status = "crashed"
            cause = f"the submission's process died of {names.get(-code, -code)} ({meaning})"
        shown = self._child.last_output.replace(f"{self._scratch / 'work'}/", "")
        return SubmissionError(status, cause, traceback=shown)


def _process_spec(launch: Launch, limits: Limits, scratch: Path, channel: int) -> ProcessSpec:
    """Tell the supervisor what to start and what it may touch."""
    home = Path(short_name(str(scratch)))
    python = launch.interpreter
    variables = python.variables(home, len(limits.cpus), launch.seed)
    roots = list(python.roots)
    if launch.packages:
        variables["PYTHONPATH"] = str(launch.packages)
        roots.append(str(launch.packages))
    writable = [str(scratch / name) for name in WRITABLE]
    libraries = variables.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    readable = [*landlock.SYSTEM_FOLDERS, *roots, *libraries, *launch.allow_read]
    host = PACKAGE / "child" / "__main__.py"
    return ProcessSpec(
        command=[python.executable, "-u", "-X", "faulthandler", str(host), str(channel)],
        cwd=str(scratch / "work"),
        variables=variables,
        scratch=str(scratch),
        access=Access(
            read=landlock.reachable([*readable, host.parent], launch.hidden),
            write=[*writable, *landlock.reachable(landlock.devices(), launch.hidden)],
            browse=roots,
            no_network=launch.no_network,
        ),
        ceilings=limits.ceilings(),
        descriptors=[channel],
    )
