"""Drift detectors. Each reads one bit per row: was the prediction correct?"""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from importlib import import_module
from inspect import signature
from typing import Any, Protocol

import numpy as np

from .auto import Auto
from .borrowed import Borrowed
from .fhddm import FHDDM
from .stacked import StackedFHDDM


class Detector(Protocol):
    """Watches a stream of bits that arrives in batches."""

    def first_alarm(self, correct: np.ndarray) -> int | None:
        """Read the next bits and return the index of the first alarm among them, if any."""

    def reset(self) -> None:
        """Forget every bit read so far."""


DETECTORS: dict[str, Callable[..., Detector]] = {
    "fhddm": FHDDM,
    "stacked": StackedFHDDM,
    "auto": Auto,
}


def make_detector(given: Any, own: Mapping[str, Any], window: int, delta: float) -> Detector:
    """Return a fresh detector from a name in the table, a class's dotted path, or an instance.

    A class gets its `own` arguments. It also gets `window` and `delta`, if it has parameters of
    those names or requires exactly two.
    """
    if not isinstance(given, str):
        made = copy.deepcopy(given)
    else:
        module, _, name = given.rpartition(".")
        kind = DETECTORS[given] if given in DETECTORS else getattr(import_module(module), name)
        parameters = signature(kind).parameters
        required = [key for key, p in parameters.items() if p.default is p.empty and key not in own]
        if {"window", "delta"} <= parameters.keys():
            made = kind(**{"window": window, "delta": delta, **own})
        elif len(required) == 2:
            made = kind(window, delta, **own)
        else:
            made = kind(**own)
    if hasattr(made, "first_alarm"):
        return made
    if not (hasattr(made, "update") and hasattr(made, "drift_detected")):
        raise TypeError(f"{given!r} has neither first_alarm, nor update and drift_detected")
    return Borrowed(made)
