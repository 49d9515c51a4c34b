"""A whole run: one submission on every dataset."""

from __future__ import annotations

import platform
import sys
import tempfile
import time
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from . import __version__, progress
from .data.dataset import Dataset
from .data.reader import BatchReader
from .environments.building import Echo, build_environment, read_declaration
from .environments.interpreter import Interpreter, probe
from .errors import DataError, SubmissionError, UsageError
from .isolation import confinement
from .isolation.cores import claim_cores
from .isolation.sandbox import Launch, Sandbox
from .isolation.watchdog import MEGABYTE, Limits
from .protocol import Referee
from .record import BatchRecord, DatasetRecord, Output, RunRecord
from .settings import Settings
from .submission import locate, unpack
from .vault import Vault, refuse_own_command

# What a hosted run keeps of the platform's time limit, to finish in good order.
SHUTDOWN_SECONDS = 15
UNCONFINED = (
    "this system has no Landlock (Linux 5.13 or later), so the submission can read and change "
    "whatever you can, hidden labels included"
)


def ingest(
    submission: Path,
    datasets: Sequence[Dataset],
    out: Path,
    settings: Settings,
    echo: Echo = progress.say,
    hidden: Collection[Path] = (),
    vault: Vault | None = None,
    outdated: Collection[Path] = (),
) -> RunRecord:
    """Run a submission on each dataset, and write its predictions and ``run.json`` to `out`.

    A submission's failure is recorded, not raised.

    Parameters
    ----------
    echo
        Receives the progress lines.
    hidden
        Folders to keep from the submission besides the datasets' own and `out`.
    vault
        Given in a bundle: the record is signed, nothing is installed, and the platform's time
        limit holds.
    outdated
        Files to delete along with the earlier predictions, such as their scores.

    Raises
    ------
    UsageError
        If the data or the settings cannot be used.
    """
    started = time.time()
    submission = locate(submission)
    abi = confinement.landlock_abi()
    if settings.require_isolation and not abi:
        raise UsageError(f"--require-isolation: {UNCONFINED}")
    entries = [_blank_record(dataset, settings) for dataset in datasets]
    reader = BatchReader(datasets)
    secret = {path.resolve() for path in (out, *hidden)}.union(*(d.folders() for d in datasets))
    try:
        python = choose_interpreter(submission, settings, secret, echo, hosted=vault is not None)
        launch: Launch | SubmissionError = Launch(
            submission, python, secret, settings.allow_read, settings.seed
        )
    except SubmissionError as failure:
        launch = failure
    for path in outdated:
        path.unlink(missing_ok=True)
    output = Output(out, vault.key if vault else None)
    if not abi:
        echo("Warning: not isolated: " + ("this worker has no Landlock" if vault else UNCONFINED))
        confinement.shield_memory()

    with claim_cores(settings.cores) as cpus:
        if settings.cores and len(cpus) < settings.cores:
            echo(f"Warning: --cores {settings.cores} asked for, but only {len(cpus)} can be used")
        record = RunRecord(
            submission=submission.name,
            started=started,
            seed=settings.seed,
            params=settings.params,
            cores=len(cpus),
            memory_limit=settings.memory_limit or _default_memory_limit(),
            isolation={"enforced": abi > 0, "landlock_abi": abi, "why": "" if abi else UNCONFINED},
            versions={
                "driftcup": __version__,
                "python": platform.python_version(),
                "submission": launch.interpreter.versions if isinstance(launch, Launch) else {},
            },
            datasets=entries,
        )
        ends = started + vault.time_limit - SHUTDOWN_SECONDS if vault else float("inf")
        _Run(launch, reader, output, record, cpus, ends, echo, vault is not None).play(datasets)
    return record


def choose_interpreter(
    submission: Path, settings: Settings, hidden: Collection[Path], echo: Echo, hosted: bool = False
) -> Interpreter:
    """Return ``--python``, or else the environment that the submission declares, or our own."""
    with tempfile.TemporaryDirectory(prefix="driftcup-") as temporary:
        folder = Path(temporary)
        unpack(submission, folder, hidden)
        if hosted:
            refuse_own_command(submission, folder)
            if (folder / "requirements.txt").exists():
                echo(
                    "Note: nothing is installed here, so the image must already hold what "
                    "requirements.txt lists. The auto-sklearn sample needs the image that the "
                    "bundle's Dockerfile builds."
                )
        declaration = None if settings.python or hosted else read_declaration(folder)
        if not declaration:
            return probe(settings.python or sys.executable)
        if settings.require_isolation and declaration.has_requirements:
            raise UsageError(
                "--require-isolation: building the submission's requirements.txt would run their "
                "code unconfined; pass --python with an environment that you trust"
            )
        return probe(str(build_environment(declaration, echo)))


@dataclass
class _Run:
    """The state that all datasets of a run share."""

    launch: Launch | SubmissionError
    reader: BatchReader
    output: Output
    record: RunRecord
    cpus: set[int]
    ends: float
    echo: Echo
    hosted: bool

    def play(self, datasets: Sequence[Dataset]) -> None:
        record = self.record
        try:
            for dataset, entry in zip(datasets, record.datasets):
                self.output.save_record(record)
                self._play_one(dataset, entry)
            record.status = "ok" if all(e.status == "ok" for e in record.datasets) else "failed"
        finally:
            if record.status == "running":
                record.status = "interrupted"
            self.output.save_record(record)

    def _play_one(self, dataset: Dataset, entry: DatasetRecord) -> None:
        referee = Referee(dataset, self.reader.take(dataset), self.output, entry)
        log_path = self.output.log_path(dataset.name)
        entry.status = "running"
        try:
            if isinstance(self.launch, SubmissionError):
                raise self.launch
            entry.time_budget = max(0.0, min(entry.time_budget, self.ends - time.time()))
            limits = Limits(entry.time_budget, self.record.memory_limit, self.cpus, self.ends)
            with closing(Sandbox(self.launch, limits, log_path)) as sandbox:
                for _ in referee.play(sandbox, self.record):
                    self.output.save_record(self.record)
                    self.echo(progress.step(entry, referee.batch, self.hosted))
            entry.status = "ok"
        except SubmissionError as failure:
            _record_failure(entry, referee, failure)
            self.echo(progress.failure(entry, log_path, self.hosted))
        except DataError as error:
            _record_failure(entry, referee, SubmissionError("data_error", "bad data", str(error)))
            raise
        except KeyboardInterrupt:
            _record_failure(entry, referee, SubmissionError("interrupted", "the run was stopped"))
            raise


def _record_failure(entry: DatasetRecord, referee: Referee, failure: SubmissionError) -> None:
    place = f"batch {referee.batch}" if referee.batch else "training"
    entry.status, entry.detail, entry.traceback = failure.status, failure.detail, failure.traceback
    entry.failed_batch = referee.batch
    entry.cause = f"{place}, {referee.call}: {failure.cause}"
    for index, batch in enumerate(entry.batches):
        if batch.status != "ok":
            status = failure.status if batch.batch == referee.batch else "not_run"
            entry.batches[index] = replace(batch, status=status, cause=entry.cause)


def _blank_record(dataset: Dataset, settings: Settings) -> DatasetRecord:
    budget = settings.time_budget or dataset.time_budget
    if not budget:
        raise DataError(f"{dataset.name}_public.info has no time_budget; add it or --time-budget")
    batches = [BatchRecord(number) for number in range(1, len(dataset.test) + 1)]
    return DatasetRecord(dataset.name, dataset.metric, budget, batches)


def _default_memory_limit() -> int:
    return int(0.8 * psutil.virtual_memory().total / MEGABYTE)
