"""A dataset's own metric, which may be a stranger's: arrays go to its process, a number returns.

Nothing that comes back is unpickled or evaluated.
"""

from __future__ import annotations

import json
import math
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .metric_sandbox import can_confine
from .metrics import CLASSIFICATION, REGRESSION, ScoreColumns, UndefinedError, UnscorableError
from .own_metric import OwnMetric, load_metric
from .readers import ScoringError

MAX_SECONDS = 600  # to load, and for each batch
MAX_REPLY_BYTES = 1 << 16
MAX_TEXT = 500
_SCRIPT = Path(__file__).with_name("metric_process.py")
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def load_confined(path: Path, title: str, trusted: bool) -> OwnMetric:
    """Load a metric's file in a confined process. Where there can be none, it must be `trusted`."""
    if not path.is_file():
        raise ScoringError(f"{path} is missing; it should hold the metric {title}")
    if not can_confine():
        if trusted:
            return load_metric(path, title)
        raise ScoringError(
            f"{path} is the dataset's own metric, a program that this system cannot confine (that "
            "takes Linux 5.13 or later); read it, and if you trust it, pass --trusted"
        )
    function = _ConfinedFunction(path.absolute(), title)
    declared = function.declared
    worst = declared.get("worst")
    task = declared.get("task")
    if not (isinstance(worst, float) and math.isfinite(worst)) or "error" in declared:
        raise ScoringError(_text(declared.get("error", f"{path.name} did not load; correct it")))
    task = REGRESSION if task == REGRESSION else CLASSIFICATION
    higher_is_better = declared.get("higher_is_better") is True
    return OwnMetric(title, function, lambda y: worst, None, higher_is_better, task)


class _ConfinedFunction:
    """Calls a metric in its process, which lasts as long as this object."""

    def __init__(self, path: Path, title: str) -> None:
        self._path = path
        self._title = title
        self._lock = threading.Lock()
        self.declared = self._start()

    def __call__(
        self, y: np.ndarray, scores: np.ndarray, rows: ScoreColumns | None = None
    ) -> float:
        with self._lock:
            if not self._end.alive:  # it crashed on another batch
                self._start()
            reply = self._ask(pickle.dumps((y, scores, dict(rows or {}))))
        if isinstance(value := reply.get("value"), float):
            return value
        if "undefined" in reply:
            raise UndefinedError(_text(reply["undefined"]))
        raise UnscorableError(_text(reply.get("error")), _text(reply.get("detail", "")))

    def _start(self) -> dict[str, Any]:
        scratch = tempfile.mkdtemp(prefix="driftcup-metric-")
        folders = [folder for folder in sys.path if folder.endswith("-packages")]
        packages = dict.fromkeys([*folders, str(Path(np.__file__).parents[1])])
        script = [str(_SCRIPT), str(self._path), self._title, *packages]
        inherited = {name: os.environ.get(name) for name in ("LD_LIBRARY_PATH", "TZ")}
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-B", *script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=scratch,
            env={
                **{name: value for name, value in inherited.items() if value},
                **dict.fromkeys(("HOME", "TMPDIR", "NUMBA_CACHE_DIR"), scratch),
                **dict.fromkeys(_ONE_THREAD, "1"),
                "JOBLIB_MULTIPROCESSING": "0",
            },
            start_new_session=True,
        )
        self._end = weakref.finalize(self, _end, self._process, scratch)
        return self._ask(b"")

    def _ask(self, request: bytes) -> dict[str, Any]:
        """Return the process's next reply. If it gives none, end it and say so in its place."""
        assert self._process.stdin and self._process.stdout
        timer = threading.Timer(MAX_SECONDS, self._process.kill)
        timer.daemon = True
        timer.start()
        try:
            with suppress(OSError, ValueError, RecursionError):
                self._process.stdin.write(request)
                self._process.stdin.flush()
                reply = json.loads(self._process.stdout.readline(MAX_REPLY_BYTES))
                if isinstance(reply, dict):
                    return reply
        finally:
            timer.cancel()
        self._end()
        return {"error": f"{self._path.name} crashed, or took over {MAX_SECONDS} s"}


def _end(process: subprocess.Popen[bytes], scratch: str) -> None:
    process.kill()
    with suppress(OSError), process:  # which closes its pipes, and waits
        pass
    shutil.rmtree(scratch, ignore_errors=True)


def _text(value: object) -> str:
    """Keep a stranger's words short, and from steering a terminal."""
    return "".join(c if c.isprintable() else "?" for c in str(value)[:MAX_TEXT])
