"""Finding and reading solutions and predictions."""

from __future__ import annotations

import glob
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_SOLUTION = re.compile(r"([^.].*)_test([1-9]\d*)\.solution")
MAX_CLASSES = 10_000


class ScoringError(Exception):
    """The reference data or the command line cannot be used."""


class PredictionError(Exception):
    """A batch has no valid predictions. The message says why."""


@dataclass(frozen=True)
class Reference:
    """One dataset's solution files in batch order, and its info file's entries if it has one."""

    name: str
    folder: Path
    solutions: list[Path]
    info: dict[str, str]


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


def parse_predictions(content: bytes, rows: int, n_classes: int, exact: bool) -> np.ndarray:
    """Return one column of scores per class, from any of the three forms of prediction.

    Unless `exact`, `n_classes` is only the number that the solutions show, and may be too low.
    """
    try:
        values = _matrix(content)
    except ValueError as error:
        raise PredictionError(f"the predictions cannot be read ({error})") from None
    return class_scores(values, rows, n_classes, exact)


def class_scores(values: np.ndarray, rows: int, n_classes: int, exact: bool) -> np.ndarray:
    """Do as `parse_predictions` does, for a matrix."""
    if len(values) != rows:
        raise PredictionError(f"expected {rows} rows of predictions, found {len(values)}")
    finite = np.isfinite(values).all(axis=1)
    if not finite.all():
        raise PredictionError(f"row {finite.argmin() + 1} of the predictions is NaN or infinite")
    width = values.shape[1]
    if width == n_classes or (width > n_classes and not exact):
        return values
    if width > 1:
        raise PredictionError(f"expected 1 or {n_classes} columns of predictions, found {width}")
    if n_classes == 2:
        return np.hstack([1 - values, values])
    if not np.isin(values, np.arange(n_classes if exact else MAX_CLASSES)).all():
        raise PredictionError(f"expected class indexes from 0 to {n_classes - 1}")
    return (values == np.arange(max(n_classes, int(values.max()) + 1))).astype(np.float64)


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
