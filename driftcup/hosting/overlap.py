"""Telling whether some datasets would give away the test labels of others."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from driftcup_ingestion import Batch, Dataset

RUN = 16  # so many rows, each unlike the one before, do not recur by chance


def share_rows(shown: Sequence[Dataset], hidden: Sequence[Dataset]) -> bool:
    """Tell whether a `hidden` test batch's labels, or runs of its rows, are in those `shown`."""
    seen = [batch for dataset in shown for batch in dataset.batches]
    secret = [batch for dataset in hidden for batch in dataset.test]
    if _label_prints(seen) & _label_prints(secret):
        return True
    widths = {len(dataset.feature_types) for dataset in hidden}
    if widths.isdisjoint(len(dataset.feature_types) for dataset in shown):
        return False
    seen_runs, secret_runs = (np.concatenate([*map(_run_prints, some)]) for some in (seen, secret))
    return bool(len(secret_runs)) and bool(np.isin(secret_runs, seen_runs).mean() > 0.01)


def _label_prints(batches: Iterable[Batch]) -> set[bytes]:
    """Fingerprint each batch's labels, except those too few or too even to tell a dataset by."""
    return {
        hashlib.sha256(y.tobytes()).digest()
        for y in (batch.labels for batch in batches)
        if y is not None and y.std() * len(y) > 8 * min(1, np.ptp(y))
    }


def _run_prints(batch: Batch) -> np.ndarray:
    with batch.path.open("rb") as file:
        rows = np.fromiter((hash(line.rstrip()) for line in file), np.int64)
    rows = rows[np.diff(rows, prepend=0) != 0]
    count = max(0, len(rows) - RUN + 1)
    prints = np.zeros(count, np.int64)
    for offset in range(RUN):
        prints = prints * 1_000_003 + rows[offset : offset + count]
    return prints
