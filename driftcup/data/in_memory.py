"""A table's batches for the protocol, straight from its columns.

They are what the parser would make of the dataset's files, without those being written.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from driftcup_ingestion import (
    STABLE_CODES,
    TEXT_KINDS,
    Arrival,
    BatchSource,
    ParsedBatch,
    by_delay,
    code_type,
    make_header,
)

from .dataset import TableDataset
from .rows import spell
from .tables.column import Column
from .writer import info_entries


def hold_in_memory(dataset: TableDataset) -> BatchSource:
    """Return the source of a dataset's batches. Each is made when it is asked for."""
    about = dataset.description
    cuts = dataset.cuts
    rows = np.concatenate(cuts)
    has_missing = any(column.missing()[rows].any() for column in dataset.features)
    entries = info_entries(about, [*map(len, cuts)], has_missing)
    info = {key: str(value) for key, value in entries.items()}
    order = dict(about.category_order)
    header = make_header(about.name, info, list(about.kinds), list(about.columns), order)
    n_test = len(cuts) - about.train_batches
    numbers = [0] * about.train_batches + list(range(1, n_test + 1))
    delayed = [by_delay(number, about.label_delay, n_test) for number in numbers]
    arrivals: Sequence[Arrival] = about.arrivals or delayed
    coders = {c.name: _TextCoder(c) for c in dataset.features if c.kind in TEXT_KINDS}

    def batch(index: int) -> ParsedBatch:
        buffers: list[Any] = []
        for column in dataset.features:
            if column.name in coders:
                buffers += coders[column.name].buffers(cuts[index])
            else:
                buffers.append(column.plain(cuts[index]).to_numpy(False, writable=True))
        return ParsedBatch(len(cuts[index]), buffers)

    labels = [dataset.labels[cut] for cut in cuts]
    features = map(batch, range(len(cuts)))
    return BatchSource(header, about.train_batches, labels, arrivals, about.steps, features, batch)


class _TextCoder:
    """Numbers a text column's values as they are met, of which the first keep their codes."""

    def __init__(self, column: Column) -> None:
        self._kind = column.kind
        distinct = column.values.dictionary.dictionary_encode()  # aliases can make two values one
        self._texts = distinct.dictionary
        self._values = distinct.indices.take(column.values.indices).fill_null(-1).to_numpy()
        self._codes = np.full(len(self._texts) + 1, -1)  # the last stands for a missing value
        self._stable = 0

    def buffers(self, rows: np.ndarray) -> list[Any]:
        """Return the two buffers that a ``ParsedBatch`` has for these rows."""
        values = self._values[rows]
        new = pd.unique(values[(values >= 0) & (self._codes[values] < 0)])
        self._codes[new] = self._stable + np.arange(len(new))
        codes = self._codes[values].astype(code_type(self._stable + len(new)))
        self._codes[new[STABLE_CODES - self._stable :]] = -1
        self._stable = min(STABLE_CODES, self._stable + len(new))
        lines = spell(pa.chunked_array([self._texts.take(new)]), self._kind).to_pylist()
        return [codes, "\n".join([*lines, ""]).encode()]
