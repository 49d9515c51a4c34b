"""Opening a competition's datasets, and deciding what each phase may show."""

from __future__ import annotations

from dataclasses import replace

from driftcup_ingestion import (
    FEEDBACK,
    FINAL,
    INFO_SUFFIX,
    ONLY,
    BatchReader,
    DataError,
    Dataset,
    Echo,
    UsageError,
)
from driftcup_scoring import LARGEST, METRICS, Metric, is_own

from ..data.metric_choice import check_own_metric
from ..data.opening import open_datasets
from ..data.overlap import share_rows
from ..data.scorers import scorer_of
from ..kit import PathLike
from .phase import Phase
from .settings import Competition


def open_phases(
    competition: Competition, data: PathLike, final_data: PathLike | None, trusted: bool, echo: Echo
) -> list[Phase]:
    """Return the feedback phase, and the final one if there is data for it."""
    final = [] if final_data is None or str(final_data) == "" else _open(final_data, trusted, echo)
    phases = competition.phases(_open(data, trusted, echo), final)
    roles = [ONLY]
    if final:
        is_revealed = share_rows(phases[0].datasets, final)
        roles = [ONLY if is_revealed else FEEDBACK, FINAL]
        if is_revealed:
            echo("Warning: the final phase is tested on rows that the feedback phase reveals")
    return [replace(phase, role=role) for phase, role in zip(phases, roles)]


def _open(data: PathLike, trusted: bool, echo: Echo) -> list[Dataset]:
    datasets = open_datasets(data, trusted)
    for dataset in datasets:
        BatchReader([dataset], echo=echo)  # which refuses most faults before the long work
        if is_own(dataset.metric):
            check_own_metric(dataset)
        elif getattr(METRICS[dataset.metric].function, "__module__", "") != Metric.__module__:
            raise UsageError(
                f"{dataset.name}: {dataset.metric} was registered in this Python session, so the "
                "competition's scorer would not have it; put it in a file with WORST and "
                "score(y, predictions, rows), and prepare the data with --metric FILE.py"
            )
        scorer = scorer_of(dataset)
        if abs(scorer.fail(1, "").chance) > LARGEST:
            raise UsageError(
                f"{dataset.name}: scores would pass {LARGEST:.0e}, the most that a leaderboard "
                "stores; give the target in larger units, such as millions"
            )
        if not dataset.time_budget:
            raise DataError(f"{dataset.name}{INFO_SUFFIX} has no time_budget; add one, in seconds")
    return datasets
