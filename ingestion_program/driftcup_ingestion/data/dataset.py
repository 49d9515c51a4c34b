"""Finding datasets in the AutoML3 format and reading everything but their features."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .._util.text_files import read_text
from ..errors import DataError
from .arrival import NEVER, Arrival, by_delay, check_delay, read_arrivals
from .header import INFO_SUFFIX, MAX_BATCHES, Header, read_header
from .parsed_file import PARSED_SUFFIX, ParsedFile
from .steps import read_steps


@dataclass(frozen=True)
class Batch:
    """One batch's feature file and labels. Labels that never arrive may be absent.

    `steps` has the rows of each step, if the batch is predicted in steps.
    """

    path: Path
    labels: np.ndarray | None
    label_path: Path
    arrival: Arrival = 0
    arrival_path: Path | None = None
    steps: np.ndarray | None = None
    steps_path: Path | None = None


@dataclass(frozen=True)
class Dataset(Header):
    """A dataset on disk, with its labels. Features are read later, a batch at a time."""

    folder: Path
    train: list[Batch]
    test: list[Batch]
    archive: Path | None = None  # that it was unpacked from
    trusted: bool = False  # whether the user vouches for its own metric's code
    parsed: ParsedFile | None = None  # which a bundle has in place of the batches' own files

    @property
    def batches(self) -> list[Batch]:
        """The training batches, then the test batches."""
        return self.train + self.test

    def delayed(self, delay: int) -> Dataset:
        """Return the dataset with its labels `delay` batches late, whatever it said before."""
        check_delay(delay)
        train = [replace(batch, arrival=0) for batch in self.train]
        test = [
            replace(b, arrival=by_delay(k, delay, len(self.test)))
            for k, b in enumerate(self.test, 1)
        ]
        return replace(self, label_delay=delay, train=train, test=test)

    def descriptions(self) -> list[Path]:
        """The files that describe the dataset to ingestion: its info and its columns."""
        ends = (INFO_SUFFIX, "_feat.type", "_feat.name", "_order.json")
        return [path for end in ends if (path := self.folder / (self.name + end)).exists()]

    def class_names(self) -> list[str]:
        """The name of each class index; empty if the dataset does not say."""
        path = self.folder / f"{self.name}_label.name"
        return (
            read_text(path, DataError).split("\n")[: self.n_classes or 0] if path.exists() else []
        )

    def target_name(self) -> str:
        """The name of the column that held the labels; empty if the dataset does not say."""
        path = self.folder / f"{self.name}_target.name"
        return read_text(path, DataError).strip() if path.exists() else ""

    def files(self) -> list[Path]:
        """Every file that a run reads."""
        batches = [path for batch in self.batches for path in (batch.path, batch.label_path)]
        arrivals = [batch.arrival_path for batch in self.batches if batch.arrival_path]
        steps = [batch.steps_path for batch in self.test if batch.steps_path]
        return self.descriptions() + batches + arrivals + steps + self.metric_files()

    def metric_files(self) -> list[Path]:
        """The organiser's own metric and its columns, if there are any. Only scoring reads them."""
        ends = ["metric.py", *(f"test{number + 1}.rows" for number in range(len(self.test)))]
        paths = (self.folder / f"{self.name}_{end}" for end in ends)
        return [path for path in paths if self.metric.endswith(".py") and path.exists()]

    def dates_files(self) -> list[Path]:
        """The side file with the batches' dates, if there is one. It changes no score."""
        return [path for path in [self.folder / f"{self.name}_dates.json"] if path.exists()]

    def folders(self) -> set[Path]:
        """Every real folder that holds a file of this dataset, and its archive, if it has one."""
        parents = (path.resolve().parent for path in self.files())
        return {self.folder.resolve(), *parents, *filter(None, [self.archive])}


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
    header = read_header(info_path)
    folder = info_path.parent
    places = [hidden / header.name, hidden, folder] if hidden else [folder]
    parsed_path = hidden and hidden / (header.name + PARSED_SUFFIX)
    parsed = ParsedFile(parsed_path) if parsed_path and parsed_path.is_file() else None
    if parsed:
        training, tests = (
            [folder / f"{header.name}_{role}{number + 1}.data" for number in range(count)]
            for role, count in (("train", parsed.n_train), ("test", parsed.n_test))
        )
    else:
        training, tests = (_numbered(folder, header.name, role) for role in ("train", "test"))
    # Where training labels can come late, they are as hidden as the others.
    train_places = places if parsed or header.label_delay is None else [folder]
    train = [_batch(header, path, train_places, 0, len(tests)) for path in training]
    test = [_batch(header, path, places, k, len(tests)) for k, path in enumerate(tests, 1)]
    if header.step:
        test = [_with_steps(batch, places) for batch in test]
    if not any(np.any(batch.arrival == 0) for batch in train):
        raise DataError(f"{header.name}: no training label arrives at 0, so fit would get no rows")
    return Dataset(**vars(header), folder=folder, train=train, test=test, parsed=parsed)


def _numbered(folder: Path, name: str, role: str) -> list[Path]:
    pattern = re.compile(rf"{re.escape(name)}_{role}(\d+)\.(data|solution)")
    matches = (pattern.fullmatch(path.name) for path in folder.iterdir())
    highest = max((int(match[1]) for match in matches if match), default=1)
    paths = []
    for number in range(1, max(highest, 1) + 1):
        if number > MAX_BATCHES:
            raise DataError(
                f"{folder}: {name} has over the limit of {MAX_BATCHES:,} {role} batches; "
                "cut fewer, larger ones"
            )
        paths.append(folder / f"{name}_{role}{number}.data")
        if not paths[-1].is_file():
            raise DataError(
                f"{paths[-1].name} is missing from {folder}; "
                "number the batches 1, 2, 3, ... without gaps or leading zeros"
            )
    return paths


def _find(batch: Path, suffix: str, places: list[Path]) -> Path:
    """Return a batch's file of this kind in the first place that has it, or else in the last."""
    candidates = [place / (batch.stem + suffix) for place in places]
    return next((candidate for candidate in candidates if candidate.is_file()), candidates[-1])


def _with_steps(batch: Batch, places: list[Path]) -> Batch:
    path = _find(batch.path, ".steps", places)
    return replace(batch, steps=read_steps(path), steps_path=path)


def _batch(header: Header, path: Path, places: list[Path], number: int, n_test: int) -> Batch:
    label_path = _find(path, ".solution", places)
    arrival_path = None
    if header.label_delay is None:
        arrival_path = _find(path, ".arrival", places)
        arrival: Arrival = read_arrivals(arrival_path, number, n_test)
    else:
        arrival = by_delay(number, header.label_delay, n_test)
    if not label_path.is_file():
        if np.all(arrival == NEVER):
            return Batch(path, None, label_path, arrival, arrival_path)
        raise DataError(
            f"{label_path.name} is missing; put the batch's labels in "
            + " or ".join(map(str, places))
        )
    labels = header.rules.read_labels(label_path, allow_missing=arrival_path is not None)
    if arrival_path and (
        np.size(arrival) != len(labels)
        or np.any(header.rules.withheld(labels) & (arrival != NEVER))
    ):
        raise DataError(
            f"{arrival_path.name} does not match {label_path.name}; give each row a line in both, "
            "and a label unless it never arrives"
        )
    return Batch(path, labels, label_path, arrival, arrival_path)
