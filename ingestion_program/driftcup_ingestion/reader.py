"""Refusing bad batches early, while parsing each file only once."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .dataset import Batch, Dataset
from .errors import DataError
from .tables import Table, count_rows, read_plainly, read_table

PRELOAD_BYTES = 48 << 20
PREVIEW_ROWS = 50


class BatchReader:
    """Checks datasets as far as is cheap, then hands out their batches.

    Datasets that fit in `PRELOAD_BYTES` together are parsed now and kept, so every fault in them
    shows before a model starts. Larger ones get their rows counted and their first rows parsed.
    """

    def __init__(self, datasets: Sequence[Dataset]) -> None:
        self._loaded: dict[Path, Table] = {}
        room = PRELOAD_BYTES
        for dataset in datasets:
            size = sum(batch.path.stat().st_size for batch in dataset.batches)
            if size <= room:
                room -= size
                self._loaded.update({b.path: read_batch(dataset, b) for b in dataset.batches})
                continue
            for batch in dataset.batches:
                read_plainly(batch.path, dataset.feature_types, PREVIEW_ROWS)
                if batch.labels is not None:
                    _check_length(batch, count_rows(batch.path, len(batch.labels)))

    def take(self, dataset: Dataset, batch: Batch) -> Table:
        """Return a batch's features and forget them."""
        return self._loaded.pop(batch.path, None) or read_batch(dataset, batch)


def read_batch(dataset: Dataset, batch: Batch) -> Table:
    """Parse a batch's features and check that they match its labels in number."""
    table = read_table(batch.path, dataset.feature_types)
    _check_length(batch, table.rows)
    return table


def _check_length(batch: Batch, rows: int) -> None:
    if batch.labels is not None and rows != len(batch.labels):
        raise DataError(
            f"{batch.path.name} has {rows} rows but {batch.label_path.name} has "
            f"{len(batch.labels)} labels; give exactly one label per row"
        )
