"""Opening datasets that are to be scored."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from driftcup_ingestion.data.dataset import Dataset, find_datasets
from driftcup_ingestion.errors import DataError, UsageError
from driftcup_scoring.files import ScoringError
from driftcup_scoring.scores import find_metric

from ..arguments import as_path
from ..kit import PathLike


def open_datasets(data: PathLike) -> list[Dataset]:
    """Open datasets, making sure now that a run on them can be scored."""
    datasets = find_datasets(as_path(data, "data"))
    for dataset in datasets:
        with as_data_error():
            find_metric(dataset.metric, dataset.name)
        last = dataset.test[-1]
        if last.labels is None:
            raise DataError(f"{last.label_path} is missing; scoring needs every batch's labels")
    return datasets


def open_one(folder: PathLike) -> Dataset:
    """Open a folder that must hold a single dataset."""
    datasets = open_datasets(folder)
    if len(datasets) > 1:
        names = ", ".join(dataset.name for dataset in datasets)
        raise UsageError(f"{folder} holds several datasets; give the folder of one of {names}")
    return datasets[0]


@contextmanager
def as_data_error() -> Iterator[None]:
    """Let the scoring program's complaints about data count as ours."""
    try:
        yield
    except ScoringError as error:
        raise DataError(str(error)) from None
