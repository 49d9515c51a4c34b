"""Refusing bad batches early, while parsing each file only once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import DataError
from .dataset import Batch, Dataset
from .header import Header
from .parser import ParsedBatch, Parser, count_rows

PRELOAD_BYTES = 48 << 20
PREVIEW_ROWS = 50


@dataclass(frozen=True)
class BatchSource:
    """A dataset as the protocol takes it, from disk or from memory.

    Attributes
    ----------
    train, test
        Each batch's labels. The last test batch's may be None.
    features
        Each batch's features in turn, training first.
    """

    header: Header
    train: Sequence[np.ndarray | None]
    test: Sequence[np.ndarray | None]
    features: Iterator[ParsedBatch]


class BatchReader:
    """Checks datasets as far as is cheap, then hands out their batches.

    Datasets that fit in `PRELOAD_BYTES` together are parsed now and kept, so every fault in them
    shows before a model starts. Larger ones get their rows counted and their first rows parsed.
    """

    def __init__(self, datasets: Sequence[Dataset]) -> None:
        self._features = {dataset.name: read_batches(dataset) for dataset in datasets}
        room = PRELOAD_BYTES
        for dataset in datasets:
            size = sum(batch.path.stat().st_size for batch in dataset.batches)
            if size <= room:
                room -= size
                self._features[dataset.name] = iter(list(self._features[dataset.name]))
                continue
            for batch in dataset.batches:
                Parser(dataset.feature_types).preview(batch.path, PREVIEW_ROWS)
                if batch.labels is not None:
                    _check_length(batch, count_rows(batch.path, len(batch.labels)))

    def take(self, dataset: Dataset) -> BatchSource:
        """Hand over a dataset's batches."""
        train, test = ([batch.labels for batch in role] for role in (dataset.train, dataset.test))
        return BatchSource(dataset, train, test, self._features.pop(dataset.name))


def read_batches(dataset: Dataset) -> Iterator[ParsedBatch]:
    """Parse each batch in turn, and check that its rows match its labels in number."""
    parser = Parser(dataset.feature_types)
    for batch in dataset.batches:
        features = parser.read(batch.path)
        _check_length(batch, features.rows)
        yield features
        del features  # or it would stay in memory while the next one is parsed


def _check_length(batch: Batch, rows: int) -> None:
    if batch.labels is not None and rows != len(batch.labels):
        raise DataError(
            f"{batch.path.name} has {rows} rows but {batch.label_path.name} has "
            f"{len(batch.labels)} labels; give exactly one label per row"
        )
