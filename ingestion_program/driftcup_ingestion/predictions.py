"""Judging what ``predict`` returned, and writing it as text."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .errors import SubmissionError


def validate(shape: Any, payload: list[bytearray], rows: int, n_classes: int) -> np.ndarray:
    """Return a child's reply as ``(rows,)`` or ``(rows, n_classes)`` finite numbers."""
    allowed = ([rows], [rows, 1], [rows, n_classes])
    if shape not in allowed or [len(part) for part in payload] != [8 * math.prod(shape)]:
        single = "scores for class 1" if n_classes == 2 else "class indexes"
        known = isinstance(shape, list) and all(isinstance(size, int) for size in shape)
        raise SubmissionError(
            "bad_prediction",
            f"predictions have the wrong shape; return ({rows},) {single} "
            f"or ({rows}, {n_classes}) probabilities",
            f"got {tuple(shape)!r:.60}" if known else "",
        )
    values = np.frombuffer(payload[0], np.float64).reshape(rows, -1)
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
