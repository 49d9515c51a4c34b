"""A whole run: one submission, in the sandbox, on every dataset."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from ._util.printing import Echo, progress_printer
from .data.batch_cache import batches_folder, open_cache
from .data.dataset import Dataset
from .data.reader import BatchReader
from .data.vault import Vault
from .environments.choosing import choose_interpreter
from .environments.interpreter import Interpreter
from .environments.wheel_folder import unpacked_wheels
from .errors import SubmissionError
from .isolation import landlock
from .isolation.cores import claim_cores
from .isolation.planning import plan_isolation
from .isolation.sandbox import Launch, Sandbox, require_sandbox
from .isolation.watchdog import Limits
from .recording.disclosure import Disclosure
from .recording.output import Output
from .recording.progress import BatchScoring, Progress
from .recording.record import DatasetRecord, RunRecord, Versions, blank_record
from .recording.recorded_run import RecordedRun, Store
from .recording.sealed_output import SealedOutput
from .settings import Settings
from .submission.failures import reasons_for
from .submission.unpack import locate

# What a hosted run keeps of the platform's time limit, to finish in good order.
SHUTDOWN_SECONDS = 15


def run_in_sandbox(
    submission: Path,
    datasets: Sequence[Dataset],
    out: Path,
    settings: Settings,
    echo: Echo,
    hidden: Collection[Path] = (),
    vault: Vault | None = None,
    outdated: Collection[Path] = (),
    score_batch: BatchScoring | None = None,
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
        Given in a bundle: the output is sealed, no progress is shown, nothing is installed or
        cached, and the platform's time limit holds.
    outdated
        Files to delete along with the earlier predictions, such as their scores.
    score_batch
        Scores each batch for its progress line.

    Raises
    ------
    UsageError
        If the data or the settings cannot be used.
    """
    started = time.time()
    require_sandbox()
    submission = locate(submission)
    isolation, caveats = plan_isolation(settings, hosted=vault is not None)
    entries = [blank_record(dataset, len(dataset.test), settings) for dataset in datasets]
    reader = BatchReader(datasets, None if vault else open_cache(settings), echo)
    secret = {path.resolve() for path in (out, *hidden)}.union(*(d.folders() for d in datasets))
    if not vault:
        secret.add(batches_folder())  # which other runs fill, whether or not this one does
    for caveat in caveats:
        echo(f"Warning: {caveat}")
    python: Interpreter | SubmissionError
    try:
        python = choose_interpreter(submission, settings, secret, echo, hosted=vault is not None)
    except SubmissionError as failure:
        python = failure
    if not isolation.enforced:
        landlock.shield_memory()
    ends = started + vault.time_limit - SHUTDOWN_SECONDS if vault else float("inf")
    reasons = reasons_for(vault is not None, isolation.no_network, isolation.landlock_abi)

    def launch(entry: DatasetRecord) -> Sandbox:
        if isinstance(python, SubmissionError):
            raise python
        entry.time_budget = max(0.0, min(entry.time_budget, ends - time.time()))
        sandbox = Sandbox(
            Launch(
                submission,
                python,
                secret,
                settings.allow_read,
                settings.seed,
                reasons,
                isolation.no_network,
                packages,
            ),
            replace(limits, seconds=entry.time_budget),
            output.log_path(entry.name),
        )
        record.isolation = replace(record.isolation, shared_memory=sandbox.shared_memory)
        return sandbox

    output: Store
    if vault:
        output = SealedOutput(out, vault.key, Disclosure(submission, vault.role))
        progress = Progress(progress_printer(quiet=True))
    else:
        output = Output(out, outdated, entries)
        progress = Progress(echo, score_batch)
    with closing(output), ExitStack() as stack:
        packages = None
        if isinstance(python, Interpreter) and python.adds_wheels:
            try:
                packages = stack.enter_context(unpacked_wheels(submission, python, secret))
            except SubmissionError as failure:
                python = failure
        cpus = stack.enter_context(claim_cores(settings.cores))
        if settings.cores and len(cpus) < settings.cores:
            echo(f"Warning: --cores {settings.cores} asked for, but only {len(cpus)} can be used")
        record = RunRecord.begin(submission.name, settings, entries, isolation, len(cpus))
        limits = Limits(0, record.memory_limit, cpus, ends, isolation.disk_limit or 0)
        record.started = started
        record.isolation = replace(isolation, process_limit=limits.processes)
        if isinstance(python, Interpreter):
            record.versions = Versions(python.versions)
        RecordedRun(launch, record, output, progress).play(map(reader.take, datasets))
    return record
