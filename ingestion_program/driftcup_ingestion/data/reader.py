"""Refusing bad batches early, while parsing each file only once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..errors import DataError
from .dataset import Batch, Dataset
from .parser import ParsedBatch, Parser, count_rows
from .source import BatchSource

PRELOAD_BYTES = 48 << 20
PREVIEW_ROWS = 50


class BatchReader:
    """Checks datasets as far as is cheap, then hands out their batches.

    Datasets that fit in `PRELOAD_BYTES` together are parsed now and kept, so every fault in them
    shows before a model starts. Larger ones get their rows counted and their first rows parsed.
    """

    def __init__(self, datasets: Sequence[Dataset]) -> None:
        self._parsers = {dataset.name: Parser(dataset.feature_types) for dataset in datasets}
        self._features = {d.name: read_batches(d, self._parsers[d.name]) for d in datasets}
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
        batches, parser = dataset.batches, self._parsers.pop(dataset.name)
        return BatchSource(
            dataset,
            len(dataset.train),
            [batch.labels for batch in batches],
            [batch.arrival for batch in batches],
            self._features.pop(dataset.name),
            lambda index: parser.read(batches[index].path),
        )


def read_batches(dataset: Dataset, parser: Parser | None = None) -> Iterator[ParsedBatch]:
    """Parse each batch in turn, and check that its rows match its labels in number."""
    parser = parser or Parser(dataset.feature_types)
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
