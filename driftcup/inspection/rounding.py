"""Taking changes of precision out of a column, since those are no drift."""

from __future__ import annotations

import numpy as np

DIGITS = 12  # beyond these, values differ only by the errors of arithmetic
LEAST_VALUES = 5  # that a period needs to show its precision
MOST_DECIMALS = 6


def evenly_rounded(values: np.ndarray, period: np.ndarray) -> np.ndarray:
    """Round all rows as coarsely as the coarsest period is, in decimals or as 32-bit floats."""
    sizes = np.abs(values[np.abs(values) < 1e30])  # larger ones stand for "none"
    if not sizes.any():
        return values
    scale = np.quantile(sizes[sizes > 0], 0.99, method="higher")
    values = values.round(min(200, DIGITS - int(np.ceil(np.log10(scale)))))
    parts = np.split(values, np.flatnonzero(np.diff(period)) + 1)
    distinct = [np.unique(part[~np.isnan(part)]) for part in parts]
    varied = [own for own in distinct if len(own) >= LEAST_VALUES]
    for decimals in range(MOST_DECIMALS + 1):
        if any(np.array_equal(own, own.round(decimals)) for own in varied):
            return values.round(decimals)
    if any(_is_single(own) for own in distinct):
        return values.astype(np.float32).astype(float)
    return values


def _is_single(values: np.ndarray) -> bool:
    """Tell whether these numbers, which are no short decimals, have been 32-bit floats."""
    fits = np.allclose(values, values.astype(np.float32), rtol=10.0 ** (2 - DIGITS), atol=0)
    return fits and not np.array_equal(values, values.round(MOST_DECIMALS))
