"""When labels arrive.

A label's *arrival* is the number of the test batch after whose prediction it is revealed: 0 for
one that is there for ``fit``, and `NEVER` for one that would come after the last prediction. A
batch has one arrival for all its rows, or an array with one for each.
"""

from __future__ import annotations

from numbers import Integral
from pathlib import Path
from typing import Union

import numpy as np

from ..errors import DataError, UsageError
from .labels import read_numeric_labels

NEVER = -1
Arrival = Union[int, np.ndarray]


def check_delay(delay: object) -> None:
    """Refuse what is no number of batches."""
    if not isinstance(delay, Integral) or int(delay) < 0:
        raise UsageError(f"--label-delay must be a whole number from 0 up, not {delay!r}")


def by_delay(batch: int, delay: int, n_test: int) -> int:
    """Return the arrival of a batch whose labels come `delay` batches late. Batch 0 is training."""
    if not batch:
        return 0
    return batch + delay if batch + delay < n_test else NEVER


def read_arrivals(path: Path, batch: int, n_test: int) -> np.ndarray:
    """Read a batch's ``.arrival`` file."""
    arrivals = read_numeric_labels(path)
    wrong = ~np.isin(arrivals, [NEVER, *range(batch, n_test)])
    if wrong.any():
        allowed = f"a test batch from {batch} to {n_test - 1}, or " if batch < n_test else ""
        raise DataError(
            f"{path.name}, row {wrong.argmax() + 1}: expected {allowed}{NEVER} for never, found "
            f"{arrivals[wrong.argmax()]:g}; correct it, or prepare the dataset again"
        )
    return arrivals.astype(np.int32)


def reveal_moments(arrival: Arrival) -> list[int]:
    """List the test batches after which some of a batch's labels are revealed."""
    return [moment for moment in np.unique(arrival).tolist() if moment > 0]
