"""The one helper of the 2018 ingestion program that submissions import."""

from typing import Any

import numpy as np


def replace_missing(X: Any) -> Any:
    """Return a copy with NaN as 0 and infinities as the largest floats; sparse input as it is."""
    return X if hasattr(X, "tocsr") else np.nan_to_num(X)
