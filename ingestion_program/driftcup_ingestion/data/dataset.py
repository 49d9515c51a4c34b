"""Finding datasets in the AutoML3 format and reading everything but their features."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import DataError
from ..files import read_text
from .header import INFO_SUFFIX, Header, read_header
from .labels import read_labels


@dataclass(frozen=True)
class Batch:
    """One batch's feature file and labels. Only the last test batch may lack labels."""

    path: Path
    labels: np.ndarray | None
    label_path: Path


@dataclass(frozen=True)
class Dataset(Header):
    """A dataset on disk, with its labels. Features are read later, a batch at a time."""

    folder: Path
    train: list[Batch]
    test: list[Batch]

    @property
    def batches(self) -> list[Batch]:
        """The training batches, then the test batches."""
        return self.train + self.test

    def descriptions(self) -> list[Path]:
        """The files that describe the dataset to ingestion: the info, kinds and column names."""
        ends = (INFO_SUFFIX, "_feat.type", "_feat.name")
        return [path for end in ends if (path := self.folder / (self.name + end)).exists()]

    def class_names(self) -> list[str]:
        """The name of each class index; empty if the dataset does not say."""
        path = self.folder / f"{self.name}_label.name"
        return read_text(path, DataError).split("\n")[: self.n_classes] if path.exists() else []

    def files(self) -> list[Path]:
        """Every file that a run reads."""
        batches = [path for batch in self.batches for path in (batch.path, batch.label_path)]
        return self.descriptions() + batches

    def folders(self) -> set[Path]:
        """Every real folder that holds a file of this dataset, behind symbolic links too."""
        return {self.folder.resolve(), *(path.resolve().parent for path in self.files())}


def find_datasets(data: Path, hidden: Path | None = None) -> list[Dataset]:
    """Open one dataset's folder, or a folder of them, in alphabetical order.

    Parameters
    ----------
    data
        Holds the features and the training labels.
    hidden
        Holds test labels, flat or in a folder per dataset. Labels that are not there are
        looked for beside the features.
    """
    if not data.is_dir():
        raise DataError(f"{data} is not a folder; give a dataset's folder or a folder of them")
    infos = _files(data, "*" + INFO_SUFFIX)
    if not infos:
        for folder in _files(data, "*"):
            found = _files(folder, "*" + INFO_SUFFIX)
            if not found and _files(folder, "*_train1.data"):
                raise DataError(f"{folder}: NAME{INFO_SUFFIX} is missing; add it beside the data")
            infos += found
    if not infos:
        raise DataError(
            f"{data}: no dataset here (no NAME{INFO_SUFFIX} in it or in its subfolders); "
            "`driftcup prepare` makes one from a table"
        )
    datasets: dict[str, Dataset] = {}
    for dataset in (_open(path, hidden) for path in infos):
        twin = datasets.setdefault(dataset.name, dataset)
        if twin is not dataset:
            raise DataError(
                f"{twin.folder} and {dataset.folder} both hold a dataset named "
                f"{dataset.name}; rename the files of one"
            )
    return [datasets[name] for name in sorted(datasets)]


def _files(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


def _open(info_path: Path, hidden: Path | None) -> Dataset:
    header, folder = read_header(info_path), info_path.parent
    name, n_classes = header.name, header.n_classes
    places = [hidden / name, hidden, folder] if hidden else [folder]
    train = [_batch(path, [folder], n_classes) for path in _numbered(folder, name, "train")]
    *revealed, last = _numbered(folder, name, "test")
    test = [_batch(path, places, n_classes) for path in revealed]
    test.append(_batch(last, places, n_classes, optional=True))
    return Dataset(**vars(header), folder=folder, train=train, test=test)


def _numbered(folder: Path, name: str, role: str) -> list[Path]:
    pattern = re.compile(rf"{re.escape(name)}_{role}(\d+)\.(data|solution)")
    matches = (pattern.fullmatch(path.name) for path in folder.iterdir())
    highest = max((int(match[1]) for match in matches if match), default=1)
    paths = []
    for number in range(1, max(highest, 1) + 1):
        paths.append(folder / f"{name}_{role}{number}.data")
        if not paths[-1].is_file():
            raise DataError(
                f"{paths[-1].name} is missing from {folder}; "
                "number the batches 1, 2, 3, ... without gaps or leading zeros"
            )
    return paths


def _batch(path: Path, places: list[Path], n_classes: int, optional: bool = False) -> Batch:
    candidates = [place / f"{path.stem}.solution" for place in places]
    found = next((candidate for candidate in candidates if candidate.is_file()), None)
    if found:
        return Batch(path, read_labels(found, n_classes), found)
    if optional:
        return Batch(path, None, candidates[-1])
    raise DataError(
        f"{candidates[0].name} is missing; put the batch's labels in "
        + " or ".join(map(str, places))
    )
