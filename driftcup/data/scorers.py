"""Handing an open dataset to the scoring program."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from driftcup_ingestion import DataError, Dataset
from driftcup_scoring import (
    BatchScore,
    Metric,
    Reference,
    ScoreColumns,
    Scorer,
    ScoringError,
    form_for,
    open_metric,
    read_dates,
    read_score_columns,
)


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


def score_rows(
    scorer: Scorer, number: int, rows: np.ndarray, values: np.ndarray, columns: ScoreColumns
) -> BatchScore:
    """Score the predictions for some `rows` of a batch, whose score columns are `columns`."""
    some = {name: column[rows] for name, column in columns.items()}
    one = replace(scorer, labels=[scorer.labels[number - 1][rows]], rows=lambda _: some)
    return one.score(1, values, others=False)


@contextmanager
def as_data_error() -> Iterator[None]:
    """Let the scoring program's complaints about data count as ours."""
    try:
        yield
    except ScoringError as error:
        raise DataError(str(error)) from None
