"""Telling whether batches repeat the rows of others, and so would give their labels away."""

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
    seen_runs, secret_runs = (
        np.concatenate([_run_prints(_row_prints([batch])) for batch in some])
        for some in (seen, secret)
    )
    return bool(len(secret_runs)) and bool(np.isin(secret_runs, seen_runs).mean() > 0.01)


def repeat_rows(earlier: Sequence[Batch], later: Sequence[Batch]) -> bool:
    """Tell whether `later` batches begin with `earlier` rows, or hold many of those.

    Where rows recur by themselves, only runs of them count.
    """
    old, new = _row_prints(earlier), _row_prints(later)
    if len(np.unique(old)) < 0.99 * len(old):
        old, new = _run_prints(old), _run_prints(new)
    is_old = np.isin(new, old)
    return bool(len(new)) and bool(is_old[:3].all() or is_old.mean() > 0.1)


def have_twins(earlier: Sequence[Batch], later: Sequence[Batch]) -> bool:
    """Tell whether most of the `later` rows are there twice, though no `earlier` one is."""
    old, new = (np.unique(_row_prints(some), return_counts=True)[1] for some in (earlier, later))
    return bool(old.max() == 1 and new[new > 1].sum() > new.sum() / 2)


def _label_prints(batches: Iterable[Batch]) -> set[bytes]:
    """Fingerprint each batch's labels, except those too few or too even to tell a dataset by."""
    return {
        hashlib.sha256(y.tobytes()).digest()
        for y in (batch.labels for batch in batches)
        if y is not None and y.std() * len(y) > 8 * min(1, np.ptp(y))
    }


def _row_prints(batches: Iterable[Batch]) -> np.ndarray:
    prints = []
    for batch in batches:
        with batch.path.open("rb") as file:
            prints.append(np.fromiter((hash(line.rstrip()) for line in file), np.int64))
    return np.concatenate(prints)


def _run_prints(rows: np.ndarray) -> np.ndarray:
    rows = rows[np.diff(rows, prepend=0) != 0]
    count = max(0, len(rows) - RUN + 1)
    prints = np.zeros(count, np.int64)
    for offset in range(RUN):
        prints = prints * 1_000_003 + rows[offset : offset + count]
    return prints
