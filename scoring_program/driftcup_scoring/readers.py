"""Finding and reading solutions, their side files, and predictions."""

from __future__ import annotations

import glob
import json
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

_SOLUTION = re.compile(r"([^.].*)_test([1-9]\d*)\.solution")
MAX_CLASSES = 10_000


class ScoringError(Exception):
    """The reference data or the command line cannot be used."""


class PredictionError(Exception):
    """A batch has no valid predictions. The message says why."""


@dataclass(frozen=True)
class Reference:
    """One dataset's solution files in batch order, and its info file's entries if it has one.

    If it is `trusted`, its own metric runs even where it cannot be confined.
    """

    name: str
    folder: Path
    solutions: list[Path]
    info: dict[str, str]
    trusted: bool = False


def find_references(solutions: str | Path) -> list[Reference]:
    """Find the datasets in a folder, in its subfolders, or in folders that match a pattern."""
    matches = [solutions] if Path(solutions).exists() else glob.glob(str(solutions))
    folders = [Path(match) for match in matches]
    found: dict[str, dict[int, Path]] = {}
    for folder in folders:
        paths = list(folder.glob("*_test*.solution")) or folder.glob("[!.]*/*.solution")
        for path in paths:
            if match := _SOLUTION.fullmatch(path.name):
                twin = found.setdefault(match[1], {}).setdefault(int(match[2]), path)
                if twin != path:
                    raise ScoringError(f"{twin} and {path} are the same batch; remove one")
    if not found:
        raise ScoringError(f"{solutions}: no NAME_testK.solution files here or in subfolders")
    return [_reference(name, found[name]) for name in sorted(found)]


def _reference(name: str, batches: dict[int, Path]) -> Reference:
    for number in range(1, max(batches) + 1):
        if number not in batches:
            raise ScoringError(f"{name}_test{number}.solution is missing; add it to the solutions")
    folder = batches[1].parent
    path = folder / f"{name}_public.info"
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    pairs = (line.partition("=") for line in text.splitlines())
    info = {key.strip(): value.strip().strip("'\"") for key, _, value in pairs}
    return Reference(name, folder, [batches[number] for number in sorted(batches)], info)


def read_solution(path: Path) -> np.ndarray:
    """Return class indexes, from one index or one one-hot row per line."""
    try:
        values = _matrix(path.read_bytes())
    except ValueError as error:
        raise ScoringError(f"{path.name}: {error}; give one class index per line") from None
    if values.shape[1] > 1:
        good = np.isin(values, (0, 1)).all(axis=1) & (values.sum(axis=1) == 1)
        labels = values.argmax(axis=1)
    else:
        labels = values[:, 0]
        good = (labels >= 0) & (labels < MAX_CLASSES) & (labels == np.floor(labels))
    if not good.all():
        raise ScoringError(
            f"{path.name}, row {good.argmin() + 1}: expected a class index from 0 up, "
            "or a one-hot row; correct the label"
        )
    return labels.astype(np.int64)


def read_numeric_labels(path: Path) -> np.ndarray:
    """Return a regression task's labels."""
    try:
        values = _matrix(path.read_bytes())
    except ValueError as error:
        raise ScoringError(f"{path.name}: {error}; give one number per line") from None
    if values.shape[1] > 1 or not np.isfinite(values).all():
        raise ScoringError(f"{path.name}: expected one finite number per line; correct the labels")
    return values[:, 0]


def read_score_columns(reference: Reference, number: int) -> dict[str, np.ndarray]:
    """Return a test batch's columns for the organiser's metric: floats, or else text."""
    path = reference.folder / f"{reference.name}_test{number}.rows"
    if reference.info.get("score_columns", "0") == "0":
        return {}
    try:
        return as_arrays(json.loads(path.read_bytes()))
    except (OSError, ValueError, AttributeError, TypeError):
        raise ScoringError(f"{path} is missing or damaged; prepare the dataset again") from None


def as_arrays(columns: Mapping[str, list[Any]]) -> dict[str, np.ndarray]:
    """Turn lists into arrays. None is a missing number; missing text is already empty."""
    return {
        name: np.array(values, object if isinstance(values[0], str) else float)
        for name, values in columns.items()
    }


def read_dates(reference: Reference) -> list[tuple[str, str]]:
    """Return the first and last moment of each test batch; empty if the dataset does not say."""
    path = reference.folder / f"{reference.name}_dates.json"
    if not path.is_file():
        return []
    try:
        stored = json.loads(path.read_bytes())
        dates = [(str(batch["first"]), str(batch["last"])) for batch in stored["test"]]
        known = stored["format_version"] == 1
    except (ValueError, KeyError, TypeError):
        raise ScoringError(f"{path} is damaged; remove it, or prepare the dataset again") from None
    return dates if known and len(dates) == len(reference.solutions) else []


def read_predictions(content: bytes) -> np.ndarray:
    """Return a prediction file's numbers as a matrix."""
    try:
        return _matrix(content)
    except ValueError as error:
        raise PredictionError(f"the predictions cannot be read ({error})") from None


def _matrix(content: bytes) -> np.ndarray:
    """Parse rows of numbers. A ValueError names the fault but never quotes the file."""
    try:
        lines = content.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ValueError("not UTF-8 text") from None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about an empty file, which is reported below
            values = np.loadtxt(lines, ndmin=2, comments=None)
    except ValueError:
        raise ValueError(_first_fault(lines)) from None
    if not values.size:
        raise ValueError("the file is empty")
    return values


def _first_fault(lines: list[str]) -> str:
    width = 0
    for number, line in enumerate(lines, 1):
        try:
            count = len([float(field) for field in line.split()])
        except ValueError:
            return f"line {number} holds something other than numbers"
        width = width or count
        if count not in (0, width):
            return f"line {number} has {count} values where the first has {width}"
    return "the file holds something other than numbers"
