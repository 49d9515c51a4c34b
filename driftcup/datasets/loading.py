"""Looking at a dataset from Python, as a model would get it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from driftcup_ingestion.child.frames import FrameBuilder
from driftcup_ingestion.data.dataset import Dataset
from driftcup_ingestion.data.reader import read_batches
from driftcup_ingestion.errors import UsageError

from ..kit import PathLike
from ..running import open_datasets


def load(folder: PathLike) -> list[tuple[pd.DataFrame, np.ndarray]]:
    """Return one dataset's batches, training first, as ``(X, y)`` pairs."""
    datasets = open_datasets(folder)
    if len(datasets) > 1:
        names = ", ".join(dataset.name for dataset in datasets)
        raise UsageError(f"{folder} holds several datasets; give the folder of one of {names}")
    return list(read_frames(datasets[0]))


def read_frames(dataset: Dataset) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """Yield each batch with its labels, holding one at a time."""
    frames = FrameBuilder(dataset.feature_types, dataset.feature_names, dataset.escaped)
    for batch, table in zip(dataset.batches, read_batches(dataset)):
        assert batch.labels is not None
        yield frames.build(table.buffers), batch.labels.astype(np.int64)
