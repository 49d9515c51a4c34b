"""A dataset's batches as plain arrays, for the checks that go through all of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftcup_ingestion import Coded, Dataset, Echo, FrameBuilder, read_batches


@dataclass(frozen=True)
class BatchArrays:
    """A batch as plain arrays, which cost far less than a DataFrame when batches are many."""

    columns: list[np.ndarray | Coded]
    y: np.ndarray

    def take(self, place: int, rows: Any = slice(None), missing: object = np.nan) -> np.ndarray:
        """Return some rows of a column, as floats or as Python strings."""
        column = self.columns[place]
        if not isinstance(column, Coded):
            return column[rows]
        codes = column.codes[rows]
        texts = column.values[codes] if len(column.values) else np.empty(len(codes), object)
        texts[codes < 0] = missing
        return texts


def read_arrays(dataset: Dataset, echo: Echo) -> Iterator[BatchArrays]:
    """Yield each batch, and tell `echo` which one is read."""
    frames = FrameBuilder(dataset.feature_types, None, dataset.escaped)
    batches = dataset.batches
    for number, (batch, features) in enumerate(zip(batches, read_batches(dataset)), 1):
        assert batch.labels is not None
        echo(f"{dataset.name}: reading batch {number} of {len(batches)}")
        yield BatchArrays(
            frames.decode(features.buffers), batch.labels.astype(dataset.rules.label_type)
        )


def hashes(values: np.ndarray) -> np.ndarray:
    """Return a number for each text, the same in every run."""
    return pd.util.hash_array(np.asarray(values, dtype=object), categorize=False)
