"""``driftcup run``: ingestion, then scoring."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from driftcup_ingestion import Dataset, Echo, RunRecord, Settings, progress_printer, run_in_sandbox
from driftcup_scoring import (
    SCORE_FILES,
    UNFAIR,
    RunScores,
    fragment,
    score_run,
    sections,
    summary,
    write_scores,
)

from .. import kit
from .._util.arguments import as_path
from .._util.keywords import spelt_out
from .._util.staging import claimed_folder
from ..data.opening import open_datasets, practice_datasets
from ..data.scorers import as_data_error, reference_of, scorer_of
from ..kit import PathLike
from .limits import RunKeywords, make_settings

if TYPE_CHECKING:
    from typing_extensions import Unpack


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
        text = summary(self.details)
        return f"{text}\n{UNFAIR}" if self.record.debug else text

    def _repr_html_(self) -> str:
        return fragment(*sections(self.details))


@spelt_out(RunKeywords, Settings)
def run(
    submission: PathLike | None = None,
    data: PathLike | None = None,
    out: PathLike = "driftcup_output",
    *,
    cores: int | None = None,
    seed: int = 0,
    no_cache: bool = False,
    debug: bool = False,
    quiet: bool = False,
    **options: Unpack[RunKeywords],
) -> RunResult:
    """Run a submission on datasets and score it.

    Parameters
    ----------
    submission
        A folder or an archive with ``model.py``. Default: the sample submission.
    data
        One dataset's folder, or a folder or archive of them. Default: the sample data, or in a
        competition's starting kit its practice data.
    out
        Gets ``predictions/`` and ``scores/``, replacing those of an earlier run.
    cores
        How many cores the submission gets. Default: all.
    seed
        Given to the model as ``info.seed``, and to ``random`` and ``numpy.random``.
    no_cache
        Parse every batch anew, and keep none in the cache.
    debug
        Run in this process, with no sandbox and no limits. Use it to find faults, not to compare.
    quiet
        Print no progress.
    **options
        The limits and guards of a run: the fields of ``Settings``.

    Raises
    ------
    UsageError
        If the data or a setting cannot be used. A failing submission is a result, not an error.

    Examples
    --------
    >>> driftcup.run("baselines/prior", "sample_data/flights", "out", quiet=True).scores
    {'flights': 0.0}
    """
    settings = make_settings(cores=cores, seed=seed, no_cache=no_cache, **options)
    folder = _or_sample(submission, "submission", "sample_code_submission")
    practice = practice_datasets(settings.trusted) if _is_absent(data) else []
    datasets = practice or open_datasets(_or_sample(data, "data", "sample_data"), settings.trusted)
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

    play: Callable[..., RunRecord] = run_in_sandbox
    if debug:
        from .debug import run_in_process as play  # it imports pandas, which is slow
    predictions = out / "predictions"
    stale = [out / "scores" / name for name in SCORE_FILES]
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
    write_scores(scores, out / "scores")
    return RunResult(record, scores, out)
