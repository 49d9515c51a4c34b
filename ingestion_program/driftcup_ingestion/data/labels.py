"""Reading ``.solution`` files."""

from __future__ import annotations

import math
from array import array
from pathlib import Path

import numpy as np

from .._util.text_files import read_text
from ..errors import DataError


def read_labels(path: Path, n_classes: int, allow_missing: bool = False) -> np.ndarray:
    """Return a batch's class indexes, from one index or one one-hot row per line.

    With `allow_missing`, a line that says NaN gives -1.
    """
    lines = read_text(path, DataError).split("\n")
    # Labels repeat, so each different line is judged once, however long the file is.
    classes = {line: _class_of(line) for line in set(lines) if line.strip()}
    if not classes:
        raise DataError(f"{path.name} is empty; give one label per row of the batch")
    width = len(next(line for line in lines if line in classes).split())
    bad = {
        line
        for line, index in classes.items()
        if (not 0 <= index < n_classes or len(line.split()) != width)
        and not (allow_missing and line.strip() == "NaN")
    }
    if bad:
        number, line = next(pair for pair in enumerate(lines, 1) if pair[1] in bad)
        raise DataError(
            f"{path.name}, line {number}: expected a class index from 0 to {n_classes - 1} "
            f"(or one-hot rows throughout), found {line.strip()!r:.60}; "
            "check the labels, and task and label_num in the info file"
        )
    return np.array([classes[line] for line in lines if line in classes], dtype=np.int16)


def read_numeric_labels(path: Path, allow_missing: bool = False) -> np.ndarray:
    """Return a batch's numbers, one per line. Only with `allow_missing` may one be NaN."""
    values = array("d")
    for number, line in enumerate(read_text(path, DataError).split("\n"), 1):
        if line.strip():
            try:
                values.append(float(line))
            except ValueError:
                values.append(math.inf)
            if not math.isfinite(values[-1]) and not (allow_missing and line.strip() == "NaN"):
                raise DataError(
                    f"{path.name}, line {number}: expected one number, found "
                    f"{line.strip()!r:.60}; correct it, with . as the decimal mark"
                )
    if not values:
        raise DataError(f"{path.name} is empty; give one number per row of the batch")
    return np.array(values)


def _class_of(line: str) -> int:
    """Return the class that a line names, or -1 if it names none."""
    try:
        values = [float(field) for field in line.split()]
    except ValueError:
        return -1
    if len(values) == 1:
        return int(values[0]) if values[0].is_integer() else -1
    one_hot = values.count(1) == 1 and values.count(0) == len(values) - 1
    return values.index(1) if one_hot else -1
