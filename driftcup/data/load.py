"""Looking at a dataset from Python, as a model would get it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from driftcup_ingestion import Dataset, FrameBuilder, read_batches

from ..kit import PathLike
from .opening import open_one


def load(folder: PathLike) -> list[tuple[pd.DataFrame, np.ndarray]]:
    """Return one dataset's batches, training first, as ``(X, y)`` pairs.

    Examples
    --------
    >>> X, y = driftcup.load("sample_data/stagger")[0]
    >>> list(X.columns), len(y)
    (['size', 'colour', 'shape'], 1000)
    """
    return list(read_frames(open_one(folder)))


def read_frames(dataset: Dataset) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """Yield each batch with its labels, holding one at a time."""
    frames = FrameBuilder(
        dataset.feature_types, dataset.feature_names, dataset.escaped, dataset.category_order
    )
    for batch, features in zip(dataset.batches, read_batches(dataset)):
        assert batch.labels is not None
        yield frames.build(features.buffers), batch.labels.astype(dataset.rules.label_type)
