"""Opening datasets that are to be scored."""

from __future__ import annotations

from dataclasses import replace

from driftcup_ingestion import DataError, Dataset, UsageError, find_datasets
from driftcup_scoring import is_own, open_metric

from .. import kit
from .._util.arguments import as_path
from .._util.downloads import as_folder
from ..kit import PathLike
from .practice_kit import read_practice_kit
from .scorers import as_data_error, reference_of


def open_datasets(data: PathLike, trusted: bool = False) -> list[Dataset]:
    """Open datasets, making sure now that a run on them can be scored. No code of theirs runs."""
    given = as_path(data, "data")
    archive = given.resolve() if given.is_file() else None
    datasets = [
        replace(dataset, archive=archive, trusted=trusted)
        for dataset in find_datasets(as_folder(given))
    ]
    for dataset in datasets:
        if not is_own(dataset.metric):
            with as_data_error():
                open_metric(reference_of(dataset), dataset.metric)
        for batch in dataset.batches:
            if batch.labels is None:
                raise DataError(
                    f"{batch.label_path} is missing; scoring needs every batch's labels"
                )
            if dataset.rules.withheld(batch.labels).any():
                raise DataError(
                    f"{batch.label_path} has missing labels; scoring needs every row's label"
                )
    return datasets


def practice_datasets(trusted: bool = False) -> list[Dataset]:
    """Open the datasets that a competition's kit has to practise on, if we are in such a kit."""
    names = read_practice_kit().datasets
    samples = open_datasets(kit.sample("sample_data"), trusted) if names else []
    return [dataset for dataset in samples if dataset.name in names]


def open_one(folder: PathLike, trusted: bool = False) -> Dataset:
    """Open a folder that must hold a single dataset."""
    datasets = open_datasets(folder, trusted)
    if len(datasets) > 1:
        names = ", ".join(dataset.name for dataset in datasets)
        raise UsageError(f"{folder} holds several datasets; give the folder of one of {names}")
    return datasets[0]
