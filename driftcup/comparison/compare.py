"""``driftcup compare``: submissions × settings × datasets × seeds."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from driftcup_ingestion import (
    BatchReader,
    Dataset,
    Echo,
    Settings,
    UsageError,
    locate,
    open_cache,
    plan_isolation,
    printable,
    progress_printer,
    require_sandbox,
    stock_tag,
)
from driftcup_scoring import format_score

from .._util.arguments import as_path
from .._util.keywords import spelt_out
from .._util.staging import claimed_folder
from ..data.opening import open_datasets
from ..data.scorers import scorer_of
from ..kit import PathLike
from ..running.limits import RunKeywords, make_settings
from ..submissions.hand_ins import for_hand_ins
from .entries import Entry, list_entries
from .feedback import feedback_pages, page_names
from .inputs import InputsReader
from .jobs import Job, dataset_digest, find_twins, job_key, overall, score_again, snapshot
from .out_folder import COPIES, FEEDBACK, RUNS, refuse_others
from .standings import EntryOutcome, Outcome
from .stored import Comparison

if TYPE_CHECKING:
    from typing_extensions import Unpack


MAX_RUNS = 100_000


@spelt_out(RunKeywords, Settings)
def compare(
    submissions: Sequence[PathLike | Entry],
    data: PathLike,
    out: PathLike,
    *,
    seeds: int = 1,
    workers: int | None = None,
    scheduler: str | None = None,
    retry_failed: bool = False,
    cores: int | None = 1,
    no_cache: bool = False,
    quiet: bool = False,
    **options: Unpack[RunKeywords],
) -> Comparison:
    """Run every submission on every dataset with every seed, and rank them.

    Local workers are new processes that import the calling script, so a script must call this
    under ``if __name__ == "__main__":``.

    Parameters
    ----------
    submissions
        Folders, zips or `Entry` objects. ``"PATH:KEY=A,B"`` enters a submission once per value.
        A folder or export of hand-ins, or one that `collect` wrote, stands for all of its
        submissions. Those are `untrusted`, unless you say that they are `trusted`.
    data
        One dataset's folder, or a folder or archive of them.
    out
        Gets the leaderboard and a page for each entry, and keeps each finished run so that it is
        not run again.
    seeds
        How many seeds, from 0 up.
    workers, scheduler
        The size of a local Dask cluster, or the address of an existing one.
    retry_failed
        Run again the kept runs that failed.
    cores
        How many cores each run gets. Default: 1.
    no_cache, quiet
        As for `run`.
    **options
        The limits and guards of a run: the fields of ``Settings``.

    Examples
    --------
    >>> entries = ["baselines/prior", "baselines/refit_last"]
    >>> ranking = driftcup.compare(entries, "sample_data/stagger", "ranking", quiet=True)
    >>> [line.entry for line in ranking.standings]
    ['refit_last', 'prior']
    """
    common = _portable(make_settings(cores=cores, no_cache=no_cache, **options))
    echo = progress_printer(quiet)
    out = as_path(out, "out").resolve()
    require_sandbox()
    if seeds < 1 or (workers is not None and workers < 1) or (workers and scheduler):
        raise UsageError("give --seeds from 1 up, and either --workers from 1 up or --scheduler")
    datasets = open_datasets(data, common.trusted)
    own_folders = [out / name for name in (RUNS, COPIES, FEEDBACK)]
    data_folders = sorted(set().union(*(dataset.folders() for dataset in datasets)))
    hidden = (out, *own_folders, *data_folders)
    entries = list_entries(submissions, common.untrusted, hidden, echo)
    strictest = for_hand_ins(common) if any(entry.hand_in for entry in entries) else common
    for caveat in [] if scheduler else plan_isolation(strictest)[1]:
        echo(f"Warning: {caveat}")
    if len(entries) * len(datasets) * seeds > MAX_RUNS:
        raise UsageError(f"that is over the limit of {MAX_RUNS:,} runs; compare fewer at a time")
    for dataset in datasets:
        scorer_of(dataset)  # which refuses a metric that cannot be run
    with claimed_folder(out):
        refuse_others(out, page_names(entry.name for entry in entries).values())
        jobs = _jobs(entries, datasets, seeds, common, hidden)
        jobs = [replace(job, retry_failed=retry_failed) for job in jobs]
        if not scheduler:
            jobs = _with_inputs(jobs, echo)
        results = _run(jobs, datasets, workers, scheduler, echo)
        return _rank(jobs, datasets, results, out)


def _with_inputs(jobs: list[Job], echo: Echo) -> list[Job]:
    """Work out what each job can read, and so build the environments where the user can see."""
    reader = InputsReader(jobs[0].hidden, echo)
    entries = {job.entry: job for job in jobs}
    inputs = {entry: reader.read(job.submission, job.settings) for entry, job in entries.items()}
    return [replace(job, inputs=inputs[job.entry]) for job in jobs]


def _run(
    jobs: list[Job], datasets: list[Dataset], workers: int | None, scheduler: str | None, echo: Echo
) -> dict[Path, Outcome]:
    """Return each job's outcome by its folder, running those that are not kept there."""
    results: dict[Path, Outcome] = {}
    for job in jobs:
        if job.inputs and (kept := job.kept(job.inputs)):
            results[job.folder] = kept
    pending = list({job.folder: job for job in jobs if job.folder not in results}.values())
    to_do = "of which the workers skip any that are kept" if scheduler else f"{len(pending)} to do"
    echo(f"{len(jobs)} runs, {to_do}")
    if pending:
        from .cluster import dispatch  # Dask is slow to import

        for dataset in datasets:  # bad data is refused before any model starts
            BatchReader([dataset], open_cache(jobs[0].settings), echo)
        jobs[0].folder.parent.mkdir(parents=True, exist_ok=True)
        with closing(dispatch(pending, workers, scheduler, echo)) as finished:
            for count, (job, result) in enumerate(finished, 1):
                results[job.folder] = result
                echo(f"[{count}/{len(pending)}] {_describe(job, result)}")
    return results


def _describe(job: Job, result: Outcome) -> str:
    is_ok = result.status == "ok"
    outcome = format_score(result.score) if is_ok else result.status
    remark = f"; {printable(result.cause, 300)}" if is_ok and result.cause else ""
    place = f"{job.entry} on {job.dataset}, seed {job.settings.seed}"
    return f"{place}: {outcome} ({result.seconds:.1f} s){remark}"


def _rank(
    jobs: list[Job], datasets: list[Dataset], results: dict[Path, Outcome], out: Path
) -> Comparison:
    """Score the kept predictions again, and write the leaderboard and the pages."""
    scored = {job.folder: score_again(job, datasets) for job in jobs}
    results.update({folder: Outcome.of(score) for folder, score in scored.items() if score})
    runs = [
        EntryOutcome(
            job.entry, job.dataset, job.settings.seed, job.folder.name, results[job.folder]
        )
        for job in jobs
    ]
    comparison = Comparison(runs, out, find_twins(jobs), overall(jobs, datasets, scored))
    by_key = {folder.name: score for folder, score in scored.items()}
    comparison.save(feedback_pages(comparison, by_key, {job.entry: job.submission for job in jobs}))
    return comparison


def _portable(settings: Settings) -> Settings:
    """Make paths absolute, since a worker has another working folder."""
    python = settings.python
    if python and os.sep in str(python) and not stock_tag(str(python)):
        python = os.path.abspath(os.path.expanduser(python))
    return replace(settings, python=python, allow_read=[*map(os.path.abspath, settings.allow_read)])


def _jobs(
    entries: list[Entry],
    datasets: list[Dataset],
    seeds: int,
    common: Settings,
    hidden: tuple[Path, ...],
) -> list[Job]:
    out = hidden[0]
    paths = {entry.name: locate(Path(entry.submission)) for entry in entries}
    code = {path: snapshot(path, hidden, out / COPIES) for path in set(paths.values())}
    data = {dataset.name: dataset_digest(dataset) for dataset in datasets}
    jobs = []
    for seed, dataset, entry in itertools.product(range(seeds), datasets, entries):
        own = {**common.params, **entry.params}
        settings = for_hand_ins(common) if entry.hand_in else common
        settings = replace(settings, seed=seed, params=own, python=common.python or entry.python)
        (path, digest) = code[paths[entry.name]]
        source = dataset.folder.resolve()
        folder = out / RUNS / job_key(digest, data[dataset.name], settings)
        jobs.append(Job(entry.name, path, dataset.name, source, settings, folder, hidden))
    return jobs
