"""The order of a batch's rows, and its steps."""

from __future__ import annotations

import hashlib

import numpy as np

from .cutting import time_changes
from .periods import calendar_clock, parse_period
from .tables.column import Column


def step_starts(rows: np.ndarray, clock: Column | None, step: str) -> np.ndarray:
    """Tell which of a batch's rows, in time order, are the first of a step."""
    if step == "batch":
        return np.arange(len(rows)) == 0
    if period := parse_period(step):
        return period.begins(rows, calendar_clock(clock, f"--step {step}"))
    assert clock
    return time_changes(rows, clock)


def step_sizes(starts: np.ndarray) -> np.ndarray:
    """Return the number of rows in each step."""
    return np.diff(np.flatnonzero(np.append(starts, True)))


def shuffled(rows: np.ndarray, starts: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
    """Shuffle a batch's rows inside each of the runs that begin at `starts`.

    The batch's labels are part of the seed. The seed alone is no secret, so with it alone a model
    could put the rows back in order.
    """
    if starts.all():
        return rows
    digest = hashlib.sha256(labels[rows].astype("<f8").tobytes()).digest()
    order = np.random.default_rng([seed, *digest]).permutation(len(rows))
    return rows[order[np.argsort(np.cumsum(starts)[order], kind="stable")]]
