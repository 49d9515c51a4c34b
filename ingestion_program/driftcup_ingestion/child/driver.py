"""Turning the protocol's raw batches into calls of a model, in the child or in any process."""

import importlib
import inspect
import os
import random
import sys
from typing import Any, Callable, Dict, List

import numpy as np
import pandas as pd

from .failures import RuleError
from .frames import FrameBuilder
from .info import Info, Line
from .interfaces import AutoML3, Native, is_automl3

IMPORTABLE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "importable")


def import_model(folder: str) -> Any:
    """Return what a submission's ``model.py`` calls ``Model``."""
    sys.path.insert(0, folder)
    sys.path.append(IMPORTABLE)
    model = getattr(importlib.import_module("model"), "Model", None)
    if not callable(model) and not hasattr(model, "fit"):
        raise RuleError("no_model", "")
    return model


class Driver:
    """Holds the model of one dataset.

    `load` is called once the seeds are set. It gives a class, a function that makes the model, or
    the model itself.
    """

    def __init__(self, load: Callable[[], Any], briefing: Dict[str, Any], line: Line) -> None:
        info = Info(briefing["info"], line)
        self._frames = FrameBuilder(info.feature_types, briefing["names"], briefing["escaped"])
        random.seed(info.seed)
        np.random.seed(info.seed)
        given = load()
        is_made = hasattr(given, "fit") and not inspect.isclass(given)
        maker = (lambda: given) if is_made else given
        self.interface: Any = (
            AutoML3(maker, info, briefing)
            if is_automl3(maker)
            else Native(maker, info, self._frames)
        )

    def train(self, buffers: List[Any], labels: Any, last: bool) -> None:
        """Hand over a training batch."""
        self.interface.train(self._build(buffers), _labels(labels), last)

    def predict(self, buffers: List[Any]) -> np.ndarray:
        """Return a test batch's predictions as float64."""
        return _as_numbers(self.interface.predict(self._build(buffers)))

    def update(self, labels: Any) -> None:
        """Reveal the labels of the batch just predicted."""
        self.interface.update(_labels(labels))

    def _build(self, buffers: List[Any]) -> pd.DataFrame:
        frame = self._frames.build(buffers)
        buffers.clear()  # frees the raw batch before the model starts on it
        return frame


def _labels(buffer: Any) -> np.ndarray:
    return np.frombuffer(buffer, np.int16).astype(np.int64)


def _as_numbers(predictions: Any) -> np.ndarray:
    if predictions is None:
        raise RuleError("not_numbers", "got None; is a return statement missing?")
    try:
        values = np.asarray(predictions)
        if values.dtype.kind in "US" or (
            values.dtype.kind == "O" and any(isinstance(v, (str, bytes)) for v in values.flat)
        ):
            raise TypeError("got text")
        if values.dtype.kind not in "biufO":
            raise TypeError("got values of type {}".format(values.dtype))
        return values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise RuleError("not_numbers", str(error)) from None
