"""Writing what a bundle keeps from a submission: the parsed batches, and the labels to reveal."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from driftcup_ingestion import (
    BATCH_FORMAT,
    NEVER,
    TEXT_KINDS,
    Dataset,
    ParsedBatch,
    StableValues,
    encode_batch,
)

from ..data.writer import write_lines


def write_parsed(
    path: Path, batches: Iterable[ParsedBatch], kinds: Sequence[str], n_train: int
) -> None:
    """Store a dataset's batches, as one parser has read them in order."""
    widths = [2 if kind in TEXT_KINDS else 1 for kind in kinds]
    is_lines = [place == 1 for width in widths for place in range(width)]
    columns = {place: StableValues() for place, lines in enumerate(is_lines) if lines}
    entries = []
    with path.open("wb") as file:
        for batch in batches:
            start = file.tell()
            file.writelines(encode_batch(batch))
            learnt = [(at, len(values.add(batch.buffers[at]))) for at, values in columns.items()]
            entries.append((start, file.tell(), [pair for pair in learnt if pair[1]]))
        index = {"format_version": BATCH_FORMAT, "n_train": n_train, "batches": entries}
        text = json.dumps(index).encode()
        file.write(text + len(text).to_bytes(8, "big"))


def write_revealed(dataset: Dataset, folder: Path) -> None:
    """Write what ingestion must keep hidden: the labels that it will reveal, when, and the steps.

    A label that never arrives is left out. Files that `folder` has already stay as they are.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for batch in dataset.batches:
        target = folder / batch.label_path.name
        never = batch.arrival == NEVER
        for path in filter(None, (batch.arrival_path, batch.steps_path)):
            shutil.copyfile(path, folder / path.name)
        if batch.labels is None or np.all(never) or target.exists():
            continue
        if batch.arrival_path:
            write_lines(target, np.where(never, "NaN", batch.labels.astype(object)).tolist())
        else:
            shutil.copyfile(batch.label_path, target)
