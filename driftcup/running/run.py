"""``driftcup run``: ingestion, then scoring."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from driftcup_ingestion._util.printing import Echo, progress_printer
from driftcup_ingestion.data.dataset import Dataset
from driftcup_ingestion.ingest import ingest
from driftcup_ingestion.recording.record import RunRecord
from driftcup_ingestion.settings import Settings
from driftcup_scoring import score_files
from driftcup_scoring.report import local as report
from driftcup_scoring.report import page
from driftcup_scoring.scores import RunScores, score_run

from .. import kit
from .._util.arguments import as_path, gather
from .._util.staging import claimed_folder
from ..data.opening import open_datasets, practice_datasets
from ..data.scorers import as_data_error, reference_of, scorer_of
from ..kit import PathLike


@dataclass(frozen=True, repr=False)
class RunResult:
    """A finished run. In Jupyter it shows itself as the report."""

    record: RunRecord
    details: RunScores
    out: Path

    @property
    def ok(self) -> bool:
        """Whether the submission finished every dataset."""
        return self.record.status == "ok"

    @property
    def scores(self) -> dict[str, float]:
        """Each dataset's score, by name."""
        return {dataset.name: dataset.score for dataset in self.details.datasets}

    def __repr__(self) -> str:
        summary = score_files.summary(self.details)
        return f"{summary}\n{report.UNFAIR}" if self.record.debug else summary

    def _repr_html_(self) -> str:
        return page.fragment(*report.sections(self.details))


def run(
    submission: PathLike | None = None,
    data: PathLike | None = None,
    out: PathLike = "driftcup_output",
    *,
    time_budget: float | None = None,
    memory_limit: int | None = None,
    cores: int | None = None,
    seed: int = 0,
    params: dict[str, Any] | None = None,
    python: PathLike | None = None,
    require_isolation: bool = False,
    allow_read: Sequence[PathLike] = (),
    disk_limit: int | None = None,
    network: bool = False,
    no_network: bool = False,
    untrusted: bool = False,
    trusted: bool = False,
    no_cache: bool = False,
    debug: bool = False,
    quiet: bool = False,
) -> RunResult:
    """Run a submission on datasets and score it.

    Parameters
    ----------
    submission
        A folder or an archive with ``model.py``. Default: the sample submission.
    data
        One dataset's folder, or a folder or archive of them. Default: the sample data; in a
        competition's kit, that which is like the competition's own.
    out
        Gets ``predictions/`` and ``scores/``, replacing those of an earlier run.
    time_budget, memory_limit, cores
        Seconds per dataset, megabytes and cores. Default: the dataset's own budget, 80% of the
        memory, and every core.
    seed, params
        Given to the model as ``info.seed`` and ``info.params``.
    python
        The interpreter for the submission, in place of the environment that it declares.
    require_isolation
        Refuse to run where the submission cannot be confined.
    allow_read
        More files and folders that the submission may read.
    disk_limit
        Megabytes that the submission may write. Default: 20,000, or 80% of what is free.
    network
        Let the submission use the network.
    no_network
        Refuse to run where the network cannot be turned off.
    untrusted
        For strangers' code: as `require_isolation` and `no_network`, and install only named wheels.
    trusted
        You vouch for the code: a build gets the package index's password, and a dataset's own
        metric runs even where it cannot be confined.
    no_cache
        Parse every batch anew, and keep none in the cache.
    debug
        Run in this process, with no sandbox and no limits. That is no fair run.
    quiet
        Print no progress.

    Raises
    ------
    UsageError
        If the data or a setting cannot be used. A failing submission is a result, not an error.

    Examples
    --------
    >>> driftcup.run("baselines/prior", "sample_data/flights", "out", quiet=True).scores
    {'flights': 0.0}
    """
    settings = gather(Settings, locals())
    folder = _or_sample(submission, "submission", "sample_code_submission")
    practice = practice_datasets(trusted) if _is_absent(data) else []
    datasets = practice or open_datasets(_or_sample(data, "data", "sample_data"), trusted)
    echo = progress_printer(quiet)
    with claimed_folder(as_path(out, "out")):
        return run_on(folder, datasets, Path(out), settings, echo, debug=debug)


def _or_sample(given: PathLike | None, place: str, sample: str) -> Path:
    return kit.sample(sample) if _is_absent(given) else as_path(given, place)


def _is_absent(given: object) -> bool:
    return given is None or (isinstance(given, str) and not given)


def run_on(
    submission: Path,
    datasets: Sequence[Dataset],
    out: Path,
    settings: Settings,
    echo: Echo,
    hidden: Sequence[Path] = (),
    debug: bool = False,
) -> RunResult:
    """Run and score a submission on datasets that are already open."""
    scorers = {dataset.name: scorer_of(dataset) for dataset in datasets}

    def score_batch(name: str, number: int, values: np.ndarray) -> tuple[float | None, str]:
        return scorers[name].score(number, values, others=False).outcome()

    play: Callable[..., RunRecord] = ingest
    if debug:
        from .debug import ingest_in_process as play  # it imports pandas, which is slow
    predictions = out / "predictions"
    stale = [out / "scores" / name for name in score_files.FILES]
    record = play(
        submission,
        datasets,
        predictions,
        settings,
        echo,
        [out, *hidden],
        outdated=stale,
        score_batch=score_batch,
    )
    with as_data_error():
        scores = score_run([*map(reference_of, datasets)], predictions)
    score_files.write_scores(scores, out / "scores")
    return RunResult(record, scores, out)
