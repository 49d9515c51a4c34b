"""The integers that stand for a text column's values."""

import numpy as np


def code_type(count: int) -> np.dtype:
    """Return the narrowest type for the codes of `count` values, where -1 is a missing one."""
    return np.min_scalar_type(-1 - count)
