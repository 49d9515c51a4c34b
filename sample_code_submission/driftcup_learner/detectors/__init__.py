"""Drift detectors. Each reads one bit per row: was the prediction correct?"""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from .fhddm import FHDDM


class Detector(Protocol):
    """Watches a stream of bits that arrives in batches."""

    def first_alarm(self, correct: np.ndarray) -> int | None:
        """Read the next bits and return the index of the first alarm among them, if any."""

    def reset(self) -> None:
        """Forget every bit read so far."""


# Each is called with the ``window`` and ``delta`` settings.
DETECTORS: dict[str, Callable[..., Detector]] = {"fhddm": FHDDM}
