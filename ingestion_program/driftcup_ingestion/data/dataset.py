"""Finding datasets in the AutoML3 format and reading everything but their features."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import DataError
from ..files import read_text
from .labels import read_labels

FORMAT_VERSION = 1
KINDS = ("Time", "Numerical", "Categorical", "Multi-value")
TEXT_KINDS = ("Categorical", "Multi-value")
BINARY, MULTICLASS = "binary.classification", "multiclass.classification"
INFO_SUFFIX = "_public.info"
MAX_CLASSES = 10_000


@dataclass(frozen=True)
class Batch:
    """One batch's feature file and labels. Only the last test batch may lack labels."""

    path: Path
    labels: np.ndarray | None
    label_path: Path


@dataclass(frozen=True)
class Dataset:
    """A dataset's description and labels. Features are read later, a batch at a time."""

    name: str
    folder: Path
    info: dict[str, str]
    task: str
    metric: str
    n_classes: int
    feature_types: list[str]
    feature_names: list[str] | None
    time_budget: float | None
    train: list[Batch]
    test: list[Batch]

    @property
    def batches(self) -> list[Batch]:
        """The training batches, then the test batches."""
        return self.train + self.test

    @property
    def escaped(self) -> bool:
        """Whether text fields are percent-encoded, which lets them hold spaces."""
        return self.info.get("text_encoding") == "percent"

    def descriptions(self) -> list[Path]:
        """The files that describe the dataset to ingestion: the info, kinds and column names."""
        ends = (INFO_SUFFIX, "_feat.type", "_feat.name")
        return [path for end in ends if (path := self.folder / (self.name + end)).exists()]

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
    name, folder = info_path.name[: -len(INFO_SUFFIX)], info_path.parent
    info = _read_info(info_path)
    task = info.get("task", BINARY)
    if task not in (BINARY, MULTICLASS):
        raise DataError(
            f"{info_path.name}: task is {task!r}; only {BINARY} and {MULTICLASS} are supported"
        )
    if info.get("is_sparse", "0") != "0" or info.get("format", "dense") != "dense":
        raise DataError(f"{info_path.name}: sparse data is not supported; write dense rows")
    if (_positive(info, "format_version", info_path) or 1) > FORMAT_VERSION:
        raise DataError(f"{info_path.name}: written by a newer driftcup; upgrade to open it")

    kinds = _read_kinds(folder / f"{name}_feat.type")
    n_classes = 2 if task == BINARY else int(_positive(info, "label_num", info_path) or 0)
    if not 2 <= n_classes <= MAX_CLASSES:
        raise DataError(
            f"{info_path.name}: a multiclass task needs label_num, the number of classes, "
            f"from 2 to {MAX_CLASSES}; add or correct it"
        )
    places = [hidden / name, hidden, folder] if hidden else [folder]
    train = [_batch(path, [folder], n_classes) for path in _numbered(folder, name, "train")]
    *revealed, last = _numbered(folder, name, "test")
    test = [_batch(path, places, n_classes) for path in revealed]
    test.append(_batch(last, places, n_classes, optional=True))
    return Dataset(
        name=name,
        folder=folder,
        info=info,
        task=task,
        metric=info.get("metric", "auc_metric"),
        n_classes=n_classes,
        feature_types=kinds,
        feature_names=_read_names(folder / f"{name}_feat.name", len(kinds)),
        time_budget=_positive(info, "time_budget", info_path),
        train=train,
        test=test,
    )


def _lines(path: Path) -> list[tuple[int, str]]:
    lines = enumerate(read_text(path, DataError).split("\n"), 1)
    return [(number, line.strip()) for number, line in lines if line.strip()]


def _read_info(path: Path) -> dict[str, str]:
    info = {}
    for number, line in _lines(path):
        key, equals, value = line.partition("=")
        if not equals:
            raise DataError(f"{path.name}, line {number}: expected key = value, found {line!r:.80}")
        info[key.strip()] = value.strip().strip("'\"")
    if not info:
        raise DataError(f"{path.name} is empty; give it a task, a metric and a time_budget")
    return info


def _positive(info: dict[str, str], key: str, path: Path) -> float | None:
    if key not in info:
        return None
    try:
        value = float(info[key])
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise DataError(f"{path.name}: {key} must be a positive number, found {info[key]!r}")
    return value


def _read_kinds(path: Path) -> list[str]:
    spellings = {kind.lower(): kind for kind in KINDS}
    kinds = []
    for number, line in _lines(path):
        for word in line.split():
            if word.lower() not in spellings:
                raise DataError(
                    f"{path.name}, line {number}: unknown column kind {word!r}; "
                    f"use one of {', '.join(KINDS)}"
                )
            kinds.append(spellings[word.lower()])
    if not kinds:
        raise DataError(f"{path.name} is empty; list one kind per column")
    return kinds


def _read_names(path: Path, count: int) -> list[str] | None:
    if not path.exists():
        return None
    names = [line for _, line in _lines(path)]
    if len(names) != count or len(set(names)) != count:
        raise DataError(
            f"{path.name}: expected {count} different column names, found {len(set(names))} "
            f"on {len(names)} lines; give one per line, or remove the file"
        )
    return names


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
