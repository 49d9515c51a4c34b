"""One run of a comparison: its identity, and the function that a Dask worker calls."""

from __future__ import annotations

import hashlib
import json
import platform
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

from driftcup_ingestion import (
    Dataset,
    Settings,
    SubmissionError,
    UsageError,
    claim_cores,
    digest_files,
    progress_printer,
    unpack,
)
from driftcup_scoring import DatasetScore, score_run, write_scores

from ..data.opening import open_datasets
from ..data.scorers import as_data_error, reference_of, scorer_of
from ..running.run import run_on
from .inputs import Inputs, InputsReader
from .kept import keep_result, kept_result
from .standings import Outcome

DOCUMENTS = re.compile(r"(?i)metadata|readme.*|.*\.(pdf|md|docx?|odt|html|ipynb)")
FIRST_SETTINGS = {
    *("time_budget", "memory_limit", "cores", "seed", "params", "python"),
    *("require_isolation", "allow_read"),
}


@dataclass(frozen=True)
class Job:
    """One submission, under one setting, on one dataset, with one seed.

    `folder` is named after the content of all four, so a finished job is found there again.
    `inputs` is None where only the worker can tell them.
    """

    entry: str
    submission: Path
    dataset: str
    data: Path
    settings: Settings
    folder: Path
    hidden: tuple[Path, ...]
    retry_failed: bool = False
    inputs: Inputs | None = None

    def kept(self, inputs: Inputs) -> Outcome | None:
        """Return what an earlier comparison left for this job, if that will do."""
        result = kept_result(self.folder, self.settings, inputs)
        return None if result and result.status != "ok" and self.retry_failed else result


def job_key(submission: str, dataset: str, settings: Settings) -> str:
    """Name a job from the digests of its submission and dataset, and from its settings."""
    # A setting that the first release lacked counts only if it is used, so old keys still hold.
    chosen = {key: v for key, v in asdict(settings).items() if v or key in FIRST_SETTINGS}
    for name in ("no_cache", "trusted"):  # these change no result
        chosen.pop(name, None)
    text = json.dumps([submission, dataset, chosen], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def snapshot(submission: Path, hidden: Iterable[Path], store: Path) -> tuple[Path, str]:
    """Copy a submission into `store`, so that editing it cannot change a comparison under way.

    Return the copy and its digest. One that cannot be unpacked stands for itself, under its fault.
    """
    store.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=store) as temporary:
        files = Path(temporary) / "files"
        try:
            unpack(submission, files, set(hidden))
        except SubmissionError as failure:
            return submission, str(failure)
        digest = digest_files(files, files.rglob("*"))
        copy = store / digest[:20] / submission.name
        if not copy.exists():
            copy.parent.mkdir(exist_ok=True)
            files.rename(copy)
    return copy, digest


def dataset_digest(dataset: Dataset) -> str:
    """Hash the files that decide what a model is shown. An organiser's metric is not among them."""
    return digest_files(dataset.folder, set(dataset.files()) - set(dataset.metric_files()))


def find_twins(jobs: Iterable[Job]) -> list[list[str]]:
    """Group the entries whose files are the same, but for documents and line ends."""
    groups: dict[str, list[str]] = {}
    for entry, job in {job.entry: job for job in jobs}.items():
        if (job.submission / "model.py").is_file():
            files = {p for p in job.submission.rglob("*") if not DOCUMENTS.fullmatch(p.name)}
            code = sorted(path for path in files if path.suffix == ".py" and path.is_file())
            texts = b"\0".join(path.read_bytes().replace(b"\r", b"") for path in code)
            params = job.settings.params
            others = digest_files(job.submission, files.difference(code))
            key = job_key(hashlib.sha256(texts).hexdigest(), others, Settings(params=params))
            groups.setdefault(key, []).append(entry)
    return [entries for entries in groups.values() if len(entries) > 1]


def score_again(job: Job, datasets: Iterable[Dataset]) -> DatasetScore | None:
    """Score a kept run's predictions, if they are there, by the metric and the scorer of today."""
    if not (job.folder / "predictions" / "run.json").is_file():
        return None
    references = [reference_of(dataset) for dataset in datasets if dataset.name == job.dataset]
    with as_data_error():
        scores = score_run(references, job.folder / "predictions")
    write_scores(scores, job.folder / "scores")
    return scores.datasets[0]


def overall(
    jobs: Iterable[Job], datasets: Sequence[Dataset], scored: Mapping[Path, DatasetScore | None]
) -> dict[str, float]:
    """Return what a bundle's leaderboard ranks several datasets by, for each entry, best first."""
    if len(datasets) < 2 or not all(scored.values()):
        return {}
    scorers = {dataset.name: scorer_of(dataset) for dataset in datasets}
    skills = defaultdict(list)
    for job in jobs:
        if result := scored[job.folder]:
            skills[job.entry].append(scorers[job.dataset].skill(result))
    return dict(sorted(zip(skills, map(fmean, skills.values())), key=lambda pair: -pair[1]))


def execute(job: Job) -> Outcome:
    """Run a job on cores of its own, and put its folder in place once it is whole."""
    if not job.submission.exists() or not job.data.is_dir() or not job.folder.parent.is_dir():
        raise UsageError(
            f"the worker on {platform.node()} cannot see {job.submission}, {job.data} and "
            f"{job.folder.parent}; workers need all three under the same paths"
        )
    quiet = progress_printer(quiet=True)
    inputs = job.inputs or InputsReader(job.hidden, quiet).read(job.submission, job.settings)
    if kept := job.kept(inputs):
        return kept
    opened = open_datasets(job.data, job.settings.trusted)
    datasets = [dataset for dataset in opened if dataset.name == job.dataset]
    with claim_cores(job.settings.cores, wait=True):
        # An attempt has its own folder, in case a worker that was given up is still at it.
        attempt = Path(tempfile.mkdtemp(prefix=f".{job.folder.name}-", dir=job.folder.parent))
        run = run_on(job.submission, datasets, attempt, job.settings, quiet, job.hidden)
    result = Outcome.of(run.details.datasets[0])
    keep_result(attempt, result, inputs)
    shutil.rmtree(job.folder, ignore_errors=True)
    attempt.chmod(job.folder.parent.stat().st_mode)
    attempt.rename(job.folder)
    for abandoned in job.folder.parent.glob(f".{job.folder.name}-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    return result
