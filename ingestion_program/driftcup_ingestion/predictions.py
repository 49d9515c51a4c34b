"""Judging what ``predict`` returned, and writing it as text."""

from __future__ import annotations

from typing import Any

import numpy as np

from .errors import SubmissionError


def validate(values: np.ndarray, rows: int, n_classes: int) -> np.ndarray:
    """Return a model's answer as ``(rows,)`` or ``(rows, n_classes)`` finite numbers."""
    if values.shape not in ((rows,), (rows, 1), (rows, n_classes)):
        raise wrong_shape(list(values.shape), rows, n_classes)
    values = values.reshape(rows, -1)
    _refuse(np.isnan(values), "NaN; return finite numbers")
    _refuse(np.isinf(values), "infinite; return finite numbers")
    if values.shape[1] > 1:
        return values
    if n_classes == 2:
        return values[:, 0]
    _refuse(
        ~np.isin(values, np.arange(n_classes)),
        f"not class indexes; return 0 to {n_classes - 1}, or ({rows}, {n_classes}) probabilities",
    )
    return values[:, 0].astype(np.int64)


def wrong_shape(shape: Any, rows: int, n_classes: int) -> SubmissionError:
    """Explain what was expected in place of an answer of this shape."""
    single = "scores for class 1" if n_classes == 2 else "class indexes"
    known = isinstance(shape, list) and all(isinstance(size, int) for size in shape)
    return SubmissionError(
        "bad_prediction",
        f"predictions have the wrong shape; return ({rows},) {single} "
        f"or ({rows}, {n_classes}) probabilities",
        f"got {tuple(shape)!r:.60}" if known else "",
    )


def as_text(values: np.ndarray) -> bytes:
    """Format predictions, a line per row, with the digits that read back exactly."""
    line = " ".join(["%r"] * (values.size // len(values))) + "\n"
    pieces = np.array_split(values, 1 + values.size // 50_000)
    return b"".join((line * len(part) % tuple(part.ravel().tolist())).encode() for part in pieces)


def _refuse(bad: np.ndarray, fault: str) -> None:
    rows = np.flatnonzero(bad.any(axis=1))
    if len(rows):
        raise SubmissionError(
            "bad_prediction",
            f"some predictions are {fault}",
            f"{len(rows)} of {len(bad)} rows, the first at index {rows[0]}",
        )
