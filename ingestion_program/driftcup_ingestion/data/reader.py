"""Refusing bad batches early, while parsing each file only once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..errors import DataError
from .dataset import Batch, Dataset
from .parser import Parser, Table, count_rows

PRELOAD_BYTES = 48 << 20
PREVIEW_ROWS = 50


class BatchReader:
    """Checks datasets as far as is cheap, then hands out their batches.

    Datasets that fit in `PRELOAD_BYTES` together are parsed now and kept, so every fault in them
    shows before a model starts. Larger ones get their rows counted and their first rows parsed.
    """

    def __init__(self, datasets: Sequence[Dataset]) -> None:
        self._tables = {dataset.name: read_batches(dataset) for dataset in datasets}
        room = PRELOAD_BYTES
        for dataset in datasets:
            size = sum(batch.path.stat().st_size for batch in dataset.batches)
            if size <= room:
                room -= size
                self._tables[dataset.name] = iter(list(self._tables[dataset.name]))
                continue
            for batch in dataset.batches:
                Parser(dataset.feature_types).preview(batch.path, PREVIEW_ROWS)
                if batch.labels is not None:
                    _check_length(batch, count_rows(batch.path, len(batch.labels)))

    def take(self, dataset: Dataset) -> Iterator[Table]:
        """Hand over a dataset's batches, training first."""
        return self._tables.pop(dataset.name)


def read_batches(dataset: Dataset) -> Iterator[Table]:
    """Parse each batch in turn, and check that its rows match its labels in number."""
    parser = Parser(dataset.feature_types)
    for batch in dataset.batches:
        table = parser.read(batch.path)
        _check_length(batch, table.rows)
        yield table
        del table  # or it would stay in memory while the next one is parsed


def _check_length(batch: Batch, rows: int) -> None:
    if batch.labels is not None and rows != len(batch.labels):
        raise DataError(
            f"{batch.path.name} has {rows} rows but {batch.label_path.name} has "
            f"{len(batch.labels)} labels; give exactly one label per row"
        )
