"""Handing an open dataset to the scoring program."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from driftcup_ingestion.data.dataset import Dataset
from driftcup_ingestion.errors import DataError
from driftcup_scoring.metrics import Metric, ScoreColumns
from driftcup_scoring.prediction_forms import form_for
from driftcup_scoring.readers import Reference, ScoringError, read_dates, read_score_columns
from driftcup_scoring.scorer import Scorer, open_metric


def reference_of(dataset: Dataset) -> Reference:
    """Describe a dataset as the scoring program does."""
    info = {**dataset.info, "task": dataset.task}
    solutions = [batch.label_path for batch in dataset.test]
    return Reference(dataset.name, dataset.folder, solutions, info, dataset.trusted)


def scorer_of(dataset: Dataset, metric: Metric | None = None) -> Scorer:
    """Return an open dataset's scorer. Unless a `metric` is given, its own runs, confined."""
    reference = reference_of(dataset)

    def rows(number: int) -> ScoreColumns:
        with as_data_error():
            return read_score_columns(reference, number)

    with as_data_error():
        metric = metric or open_metric(reference, dataset.metric)
        dates = read_dates(reference)
    labels = [batch.labels for batch in dataset.test if batch.labels is not None]
    return Scorer(
        dataset.name, dataset.metric, metric, form_for(dataset.n_classes), labels, rows, dates
    )


@contextmanager
def as_data_error() -> Iterator[None]:
    """Let the scoring program's complaints about data count as ours."""
    try:
        yield
    except ScoringError as error:
        raise DataError(str(error)) from None
