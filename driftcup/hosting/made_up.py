"""Made-up rows in the likeness of real ones.

Of the real values they keep only whether some are missing, whether numbers are whole or never
below zero, and to one digit their size and the count of categories.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
import pyarrow as pa

MOST_CATEGORIES = 50
MOST_TELLING = 6
FIRST_TIME = 1_700_000_000


def made_up_column(like: pd.Series, kind: str, cause: np.ndarray) -> pa.Array:
    """Return a column of this `kind`, whose values follow `cause`, a standard normal one."""
    real = like.dropna()
    places = np.arange(len(cause))
    missing = (places % 20 == 17) & (len(real) < len(like))  # one row in twenty
    if kind == "Time":
        return pa.array(FIRST_TIME + 600.0 * places, mask=missing)
    if kind == "Numerical":
        return pa.array(made_up_numbers(real.to_numpy(float), cause), mask=missing)
    count = int(min(max(_rough(real.nunique()), 2), MOST_CATEGORIES))
    words = np.char.add("value", made_up_classes(count, cause).astype(str))
    if kind == "Multi-value":
        words = np.char.add(words, np.resize(["", ",extra", ",extra,more"], len(words)))
    return pa.array(words.tolist(), mask=missing)


def made_up_numbers(real: np.ndarray, cause: np.ndarray) -> np.ndarray:
    """Return numbers of about the size of the `real` ones."""
    real = real[np.isfinite(real)]
    if not len(real):
        return cause.round(3)
    values = _rough(real.mean()) + (_rough(real.std()) or 1.0) * cause
    if (real == real.round()).all():
        values = values.round()
    values = np.abs(values) if real.min() >= 0 else values
    return np.array([float(f"{value:.6g}") for value in values]) + 0.0


def made_up_classes(count: int, cause: np.ndarray) -> np.ndarray:
    """Cut the rows into classes of equal size."""
    classes: np.ndarray = cause.argsort().argsort() * count // len(cause)
    return classes


def drifting_signal(causes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mix some columns' `causes` with noise, by weights that turn as the rows go by."""
    rows, width = causes.shape
    telling = causes[:, rng.permutation(width)[:MOST_TELLING]]
    early, late = (telling @ rng.normal(size=telling.shape[1]) for _ in range(2))
    turn = np.linspace(0, np.pi / 3, rows)
    signal = np.cos(turn) * early + np.sin(turn) * late
    mixed: np.ndarray = 0.85 * signal / signal.std() + 0.5 * rng.normal(size=rows)
    return mixed


def _rough(value: float) -> float:
    return float(f"{value:.1g}")
