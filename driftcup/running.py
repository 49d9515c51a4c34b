"""``driftcup run``: ingestion, then scoring."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driftcup_ingestion.cli import DEFAULT_OUT
from driftcup_ingestion.data.dataset import Dataset, find_datasets
from driftcup_ingestion.environments.building import Echo
from driftcup_ingestion.errors import DataError
from driftcup_ingestion.ingest import ingest
from driftcup_ingestion.progress import say
from driftcup_ingestion.record import RunRecord
from driftcup_ingestion.settings import Settings
from driftcup_scoring import output, page, report
from driftcup_scoring.files import Reference, ScoringError
from driftcup_scoring.scores import Scores, find_metric, score_run

from . import kit
from .kit import PathLike


@dataclass(frozen=True, repr=False)
class RunResult:
    """A finished run. In Jupyter it shows itself as the report."""

    record: RunRecord
    details: Scores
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
        return output.summary(self.details)

    def _repr_html_(self) -> str:
        return page.fragment(*report.sections(self.details))


def run(
    submission: PathLike | None = None,
    data: PathLike | None = None,
    out: PathLike = DEFAULT_OUT,
    *,
    quiet: bool = False,
    **settings: Any,
) -> RunResult:
    """Run a submission on datasets and score it.

    Parameters
    ----------
    submission
        A folder or a zip with ``model.py``. Default: the sample submission.
    data
        One dataset's folder, or a folder of them. Default: the sample data.
    out
        Gets ``predictions/`` and ``scores/``, replacing those of an earlier run.
    quiet
        Print no progress.
    **settings
        ``time_budget``, ``memory_limit``, ``cores``, ``seed``, ``params``, ``python``,
        ``require_isolation`` and ``allow_read``, as in `driftcup_ingestion.settings.Settings`.

    Raises
    ------
    UsageError
        If the data or a setting cannot be used. A failing submission is a result, not an error.
    """
    datasets = open_datasets(data or kit.sample("sample_data"))
    folder = Path(submission or kit.sample("sample_code_submission"))
    return run_on(folder, datasets, Path(out), Settings(**settings), speaker(quiet))


def run_on(
    submission: Path,
    datasets: Sequence[Dataset],
    out: Path,
    settings: Settings,
    echo: Echo,
    hidden: Sequence[Path] = (),
) -> RunResult:
    """Run and score a submission on datasets that are already open."""
    stale = [out / "scores" / name for name in output.FILES]
    record = ingest(
        submission, datasets, out / "predictions", settings, echo, [out, *hidden], outdated=stale
    )
    references = [
        Reference(d.name, d.folder, [batch.label_path for batch in d.test], d.info)
        for d in datasets
    ]
    with _as_data_error():
        scores = score_run(references, out / "predictions")
    output.write_scores(scores, out / "scores")
    return RunResult(record, scores, out)


def open_datasets(data: PathLike) -> list[Dataset]:
    """Open datasets, making sure now that a run on them can be scored."""
    datasets = find_datasets(Path(data))
    for dataset in datasets:
        with _as_data_error():
            find_metric(dataset.metric, dataset.name)
        last = dataset.test[-1]
        if last.labels is None:
            raise DataError(f"{last.label_path} is missing; scoring needs every batch's labels")
    return datasets


def speaker(quiet: bool) -> Echo:
    """Return what progress lines are handed to."""
    return (lambda line: None) if quiet else say


@contextmanager
def _as_data_error() -> Iterator[None]:
    try:
        yield
    except ScoringError as error:
        raise DataError(str(error)) from None
