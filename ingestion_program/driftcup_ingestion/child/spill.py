"""Keeping a batch as it was, while the model is free to change the one that it is given."""

import pickle
import tempfile
from contextlib import suppress
from typing import Any, Callable

import pandas as pd
from pandas.api.types import CategoricalDtype

from .exceptions import own_work

MOST_CELLS_IN_MEMORY = 25_000_000


@own_work()
def keep(X: pd.DataFrame) -> Callable[[], pd.DataFrame]:
    """Return a function that gives, once, a copy of `X`. A large one waits in a temporary file."""
    if X.size > MOST_CELLS_IN_MEMORY:
        with suppress(OSError):
            return _on_disk(X)
    copy = X.copy()
    return lambda: copy


def _on_disk(X: pd.DataFrame) -> Callable[[], pd.DataFrame]:
    file = tempfile.TemporaryFile()  # noqa: SIM115
    dtypes = []

    class Writer(pickle.Pickler):
        def persistent_id(self, part: Any) -> Any:
            if not isinstance(part, CategoricalDtype):
                return None
            dtypes.append(part)  # categories cannot change, and are slow to write
            return len(dtypes) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return dtypes[number]

    @own_work()
    def load() -> pd.DataFrame:
        with file:
            file.seek(0)
            copy = Reader(file).load()
        dtypes.clear()
        return copy

    Writer(file, pickle.HIGHEST_PROTOCOL).dump(X)
    file.flush()
    return load
