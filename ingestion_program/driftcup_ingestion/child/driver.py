"""Turning the protocol's raw batches into calls of a model, in the child or in any process."""

import collections
import copy
import importlib
import inspect
import os
import random
import sys
from types import ModuleType
from typing import Any, Callable, Dict, List, Optional, Tuple

import numpy as np
import pandas as pd

from .exceptions import RuleError
from .frames import FrameBuilder
from .info import Info, LiveState
from .interfaces import AutoML3, Native, is_automl3
from .spill import keep

IMPORTABLE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "importable")
CONTAINERS = (list, dict, set, collections.deque)
WHOLE_BATCHES = (
    "update failed after a batch in steps, but works if predict first sees its rows together; so "
    "that call is added before each update, and is not scored"
)


class _Main(ModuleType):
    """A ``__main__`` that also has the names of ``model.py``.

    A pickle that ``python model.py`` wrote looks for its classes there.
    """

    def __getattr__(self, name: str) -> Any:
        names = vars(sys.modules["model"]) if "model" in sys.modules else {}
        if name.startswith("__") or name not in names:
            raise AttributeError("module '__main__' has no attribute {!r}".format(name))
        return names[name]


def import_model(folder: str) -> Any:
    """Return what a submission's ``model.py`` calls ``Model``."""
    sys.path.insert(0, folder)
    sys.path.append(IMPORTABLE)
    sys.modules["__main__"].__class__ = _Main
    model = getattr(importlib.import_module("model"), "Model", None)
    if not callable(model) and not hasattr(model, "fit"):
        raise RuleError("no_model", "")
    return model


class Driver:
    """Holds the model of one dataset.

    `load` is called once the seeds are set. It gives a class, a function that makes the model, or
    the model itself.
    """

    def __init__(self, load: Callable[[], Any], briefing: Dict[str, Any], live: LiveState) -> None:
        info = Info(briefing["info"], live)
        self._frames = FrameBuilder(
            info.feature_types, briefing["names"], briefing["escaped"], briefing["category_order"]
        )
        self._live = live
        self._info = info
        self._needs_whole_batch: Optional[bool] = None  # until its first update
        self._arrived: List[Tuple[pd.DataFrame, np.ndarray, np.ndarray]] = []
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

    def train(self, buffers: List[Any], last: bool) -> None:
        """Hand over training rows. The buffers are those of a ``Labelled``."""
        y, _ = self._labels_and_positions(buffers)
        self.interface.train(self._frames.build(buffers), y, last)

    def predict(self, buffers: List[Any], batch: int, start: int) -> np.ndarray:
        """Return the predictions for a test batch, or for its rows from `start` on, as float64."""
        self._live.batch = batch
        X = self._frames.build(buffers)
        if start:
            X.index = pd.RangeIndex(start, start + len(X))
        answer = self.interface.predict(X)
        return _as_numbers(_by_labels(answer, start, self._info.n_classes))

    def update(self, buffers: List[Any], batch: int, last: bool) -> None:
        """Collect rows of a batch whose labels have arrived, and reveal them after the `last`."""
        self._live.batch = batch
        y, positions = self._labels_and_positions(buffers)
        if not buffers:  # the batch just predicted, which the interface has kept
            self.interface.update(None, y)
            return
        self._arrived.append((self._frames.build(buffers), y, positions))
        if last:
            (frames, labels, indexes) = zip(*self._arrived)
            self._arrived = []
            X = self._frames.join(frames)
            X.index = np.concatenate(indexes)
            del frames
            update = self._update_after_steps if self._info.stepped else self.interface.update
            update(X, np.concatenate(labels))

    def _update_after_steps(self, X: pd.DataFrame, y: np.ndarray) -> None:
        """Update a model, even one that pairs the labels with what its last ``predict`` kept.

        Such a model fails on the first labels, since that call had only one step. It then gets its
        attributes back, and from then on predicts the labelled rows once more, together, before it
        gets their labels. That is not scored.
        """
        if self._needs_whole_batch:
            self.interface.predict(X.copy())
        if self._needs_whole_batch is not None:
            self.interface.update(X, y)
            return
        self._needs_whole_batch = False
        rows = keep(X)
        attributes = getattr(self.interface.model, "__dict__", {})
        before = {k: copy.copy(v) if type(v) in CONTAINERS else v for k, v in attributes.items()}
        try:
            self.interface.update(X, y)
        except (ValueError, IndexError, AssertionError) as error:
            attributes.clear()
            attributes.update(before)
            self._needs_whole_batch = True
            try:
                self._update_after_steps(rows(), y)
            except Exception:
                raise error from None
            self._info.report("whole-batches", WHOLE_BATCHES)

    def _labels_and_positions(self, buffers: List[Any]) -> Tuple[np.ndarray, np.ndarray]:
        labels = buffers.pop().copy()
        return labels, buffers.pop()


def _by_labels(answer: Any, start: int, n_classes: Optional[int]) -> Any:
    """Put rows and columns in order, if their labels are just X's index, or the classes."""
    if isinstance(answer, (pd.Series, pd.DataFrame)) and any(
        _is_shuffled(answer.index, len(answer), first) for first in {0, start}
    ):
        answer = answer.iloc[np.argsort(np.asarray(answer.index))]
    if isinstance(answer, pd.DataFrame) and n_classes and _is_shuffled(answer.columns, n_classes):
        answer = answer.iloc[:, np.argsort(np.asarray(answer.columns))]
    return answer


def _is_shuffled(labels: Any, count: int, first: int = 0) -> bool:
    values = np.asarray(labels)
    if values.dtype.kind == "O" and all(type(value) is int for value in values):
        values = values.astype(float)
    return values.dtype.kind in "iuf" and np.array_equal(np.sort(values), first + np.arange(count))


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
