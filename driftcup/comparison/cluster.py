"""Sending work to Dask, on a local cluster or an existing one."""

from __future__ import annotations

import logging
import os
import signal
import tempfile
import uuid
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker

import dask
from distributed import Client, KilledWorker, LocalCluster, Security, as_completed

from driftcup_ingestion import Echo, UsageError, usable_cores

from .jobs import Job, execute
from .standings import Outcome

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10
# Dask's profiler and its frequent self-checks would take time from the cores that runs are on.
QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.large-graph-warning-threshold": "1TB",  # a study sends its table, once
    # A worker that is handed one job at a time never has a queue while another is idle.
    "distributed.scheduler.worker-saturation": 1.0,
}
# These pages would show any user of the machine the tasks' errors, which can quote labels.
NO_PAGES: dict[str, list[str]] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


def dispatch(
    jobs: Sequence[Job], workers: int | None, scheduler: str | None, echo: Echo
) -> Generator[tuple[Job, Outcome], None, None]:
    """Yield each job with its result, as it finishes. Dask repeats the job of a lost worker."""
    room = max(1, len(usable_cores()) // (jobs[0].settings.cores or 1))
    kept = ", which keeps the finished runs"
    with connected(workers, scheduler, room, len(jobs), echo, kept) as client:
        batch = uuid.uuid4().hex[:8]
        futures = {
            client.submit(partial(execute, job), key=f"run-{batch}{index}", priority=-index): job
            for index, job in enumerate(jobs)
        }
        for future in as_completed(futures, loop=client.loop):
            job = futures[future]
            try:
                yield job, future.result()
            except KilledWorker:
                raise UsageError(
                    f"workers died again and again under {job.entry} on {job.dataset}; lower "
                    f"--memory-limit and run the same command{kept}"
                ) from None
            future.release()  # or Dask would run it again if its worker were lost


@contextmanager
def connected(
    workers: int | None, scheduler: str | None, room: int, tasks: int, echo: Echo, kept: str = ""
) -> Iterator[Client]:
    """Yield a client of `scheduler`, or of a local cluster that has `room` for so many workers.

    `kept` ends the advice to run a command again.
    """
    with ExitStack() as stack:
        stack.enter_context(dask.config.set({**QUIET, **NO_PAGES}))
        stack.enter_context(_variables_restored())
        log = logging.getLogger("distributed.client")  # it prints tracebacks for a lost scheduler
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        if scheduler:
            client = stack.enter_context(_connect(scheduler))
            if not client.nthreads():
                echo(f"Waiting for a worker to join {scheduler} ...")
        else:
            if workers and workers > room:
                note = f"this machine has cores for {room} runs at once, so {room} workers are used"
                echo(f"Note: {note}")
            client = _start(min(workers or room, room, tasks), stack)
        try:
            yield client
        except CancelledError:
            raise UsageError(
                "the connection to Dask's scheduler was lost; once it is back, run the same "
                f"command{kept}"
            ) from None


@contextmanager
def _variables_restored() -> Iterator[None]:
    """Undo what Dask sets for its workers, such as thread counts, in the caller's environment."""
    names = [*dask.config.get("distributed.nanny.pre-spawn-environ"), "PYTHONHASHSEED"]
    names.append("__DASK_PARENT_PID")
    before = {name: os.environ[name] for name in names if name in os.environ}
    try:
        yield
    finally:
        for name in names:
            os.environ.pop(name, None)
        os.environ.update(before)


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"--scheduler {address}: {error}; start one with `dask scheduler`, or use --workers"
        ) from None


def _start(workers: int, stack: ExitStack) -> Client:
    # Every address is given: left to itself, Dask finds its own by aiming a socket at a public one.
    scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="driftcup-dask-"))
    with _deaf_to_ctrl_c():
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            processes=True,
            # Dask runs what anyone sends it, so only the holders of a new key may connect.
            protocol="tls://",
            security=Security.temporary(),
            host=LOOPBACK,
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0", "dashboard": False},
            worker_dashboard_address=None,
            memory_limit=0,
            local_directory=scratch,
            silence_logs=logging.CRITICAL,
        )
        return stack.enter_context(Client(stack.enter_context(cluster), set_as_default=False))


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Put Ctrl-C off until the end, and keep it for good from processes that start meanwhile.

    A terminal sends it to the workers too, which would each print a traceback.
    """
    resource_tracker.ensure_running()  # whose start would undo the mask
    pressed: list[object] = []
    with ExitStack() as undo:
        with suppress(ValueError):  # in any thread but the main one
            handler = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
            undo.callback(signal.signal, signal.SIGINT, handler)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield
    if pressed:
        signal.raise_signal(signal.SIGINT)
