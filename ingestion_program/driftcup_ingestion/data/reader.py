"""Refusing bad batches early, while parsing each file only once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from .._util.printing import Echo, Ticker, progress_printer
from ..errors import DataError
from .batch_cache import BatchCache
from .dataset import Batch, Dataset
from .parser import BatchParser, ParsedBatch, count_rows
from .source import BatchSource

PRELOAD_BYTES = 48 << 20
PREVIEW_ROWS = 50
Read = Callable[[Path], ParsedBatch]


class BatchReader:
    """Checks datasets as far as is cheap, then hands out their batches.

    Datasets that fit in `PRELOAD_BYTES` together are parsed now and kept, so every fault in them
    shows before a model starts. Larger ones get their rows counted and their first rows parsed.
    """

    def __init__(
        self, datasets: Sequence[Dataset], cache: BatchCache | None = None, echo: Echo | None = None
    ) -> None:
        self._read: dict[str, Read] = {}
        self._features: dict[str, Iterator[ParsedBatch]] = {}
        room = PRELOAD_BYTES
        tick = Ticker(echo or progress_printer(quiet=True))
        for dataset in (dataset for dataset in datasets if not dataset.parsed):
            parser = BatchParser(dataset.feature_types)
            batches = dataset.batches
            read = self._read[dataset.name] = partial(cache.read, parser) if cache else parser.read
            features = self._features[dataset.name] = read_batches(dataset, read)
            size = sum(batch.path.stat().st_size for batch in batches)
            loaded = []
            fits = size <= room
            for number, batch in enumerate(batches, 1):
                tick(f"{dataset.name}  checking file {number} of {len(batches)}")
                if fits:
                    loaded.append(next(features))
                    continue
                parser.preview(batch.path, max(2, min(PREVIEW_ROWS, 5000 // len(batches))))
                if batch.labels is not None:
                    _check_length(batch, count_rows(batch.path, len(batch.labels)))
            if fits:
                room = room - size
                self._features[dataset.name] = iter(loaded)

    def take(self, dataset: Dataset) -> BatchSource:
        """Hand over a dataset's batches."""
        batches = dataset.batches
        labels = [b.labels for b in batches]
        arrivals = [b.arrival for b in batches]
        steps = [b.steps for b in dataset.test if b.steps is not None]
        source = partial(BatchSource, dataset, len(dataset.train), labels, arrivals, steps)
        if parsed := dataset.parsed:
            return source(map(parsed.read, range(len(batches))), parsed.read_again)
        read = self._read.pop(dataset.name)
        return source(self._features.pop(dataset.name), lambda index: read(batches[index].path))


def read_batches(dataset: Dataset, read: Read | None = None) -> Iterator[ParsedBatch]:
    """Parse each batch in turn, and check that its rows match its labels in number."""
    read = read or BatchParser(dataset.feature_types).read
    for batch in dataset.batches:
        features = read(batch.path)
        _check_length(batch, features.rows)
        yield features
        del features  # or it would stay in memory while the next one is parsed


def _check_length(batch: Batch, rows: int) -> None:
    if batch.labels is not None and rows != len(batch.labels):
        raise DataError(
            f"{batch.path.name} has {rows} rows but {batch.label_path.name} has "
            f"{len(batch.labels)} labels; give exactly one label per row"
        )
    if batch.steps is not None and rows != batch.steps.sum():
        raise DataError(
            f"{batch.path.name} has {rows} rows but the steps in {batch.path.stem}.steps add up to "
            f"{batch.steps.sum()}; prepare the dataset again"
        )
