"""A dataset that is on no disk."""

from __future__ import annotations

import io
from collections.abc import Sequence

from driftcup_ingestion import Arrival, BatchParser, BatchSource, MemoryFile, by_delay, make_header

from .rows import write_rows
from .writer import Batches, Description, batch_stems, info_entries


def hold_in_memory(description: Description, batches: Batches) -> BatchSource:
    """Return the batches as they would be read back from disk, by way of the same text."""
    files = []
    labels = []
    missing = False
    for stem, (pieces, y) in zip(batch_stems(description), batches):
        text = io.BytesIO()
        missing |= write_rows(text, pieces, description.kinds)
        files.append(MemoryFile(f"{stem}.data", text.getvalue()))
        labels.append(y)
    info = {k: str(v) for k, v in info_entries(description, [*map(len, labels)], missing).items()}
    kinds = list(description.kinds)
    n_train = description.train_batches
    header = make_header(description.name, info, kinds, list(description.columns) or None)
    numbers = [0] * n_train + list(range(1, len(files) - n_train + 1))
    delayed = [by_delay(k, description.label_delay, numbers[-1]) for k in numbers]
    arrivals: Sequence[Arrival] = description.arrivals if description.arrivals else delayed
    read = BatchParser(kinds).read
    return BatchSource(
        header, n_train, labels, arrivals, map(read, files), lambda i: read(files[i])
    )
