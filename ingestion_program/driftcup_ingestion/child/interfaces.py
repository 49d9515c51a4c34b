"""The two model interfaces, ours and AutoML3's, behind the same three calls."""

import inspect
import re
import sys
import time
from typing import Any, Callable, Dict, List, Optional

import numpy as np
import pandas as pd

from .exceptions import RuleError, own_work
from .frames import FrameBuilder
from .info import Info
from .ready_made import class_answer, is_ready_made
from .spill import keep

# The 2018 kit let pandas read these category names as missing.
_MISSING_IN_2018 = ["NA", "N/A", "n/a", "#N/A", "#NA", "NULL", "null", "nan", "-nan", "-NaN"]
_LIKE_UPDATE = re.compile(
    r"(?i)(on_?)?up+d?a?t+e?[sd]?(_?(model|batch))?$|partial_?fit$|fit_partial$|learn_(one|many)$"
    r"|re_?(fit|train)$|adapt$|learn$"
)


def accepts(function: Any, count: int) -> bool:
    """Tell whether `function` can be called with `count` positional arguments."""
    try:
        inspect.signature(function).bind(*[None] * count)
    except (TypeError, ValueError):
        return False
    return True


def is_automl3(maker: Any) -> bool:
    """Recognise the 2018 interface: its constructor or its ``predict`` needs more arguments."""
    predict = getattr(maker, "predict", None) if inspect.isclass(maker) else None
    needs_two = accepts(maker, 2) and not accepts(maker, 1)
    return needs_two or (accepts(predict, 4) and not accepts(predict, 2))


def _wants_info(maker: Any) -> bool:
    """Tell ``Model(info)`` and ``Model(info=None)`` from ``Model()`` and ``Model(alpha=1)``."""
    if not accepts(maker, 0):
        return accepts(maker, 1)
    return "info" in list(inspect.signature(maker).parameters)[:1]


def _checked(model: Any) -> Any:
    if model is None:
        raise RuleError("no_method", "Model gave None; is a return statement missing?")
    for method in ("fit", "predict"):
        if not hasattr(model, method):
            raise RuleError("no_method", "{} has no {}".format(type(model).__name__, method))
    return model


def _notice_a_misnamed_update(model: Any, info: Info) -> None:
    if hasattr(model, "update"):
        return
    module = sys.modules.get(type(model).__module__)
    if type(model).__module__ == "model" and accepts(getattr(module, "update", None), 3):
        info.report("no-update", "update is outside the class, so it is never called; indent it")
        return
    for name in dir(type(model)):
        is_near = sorted(name.lower()) == sorted("update") or _LIKE_UPDATE.match(name)
        if is_near and callable(getattr(type(model), name, None)):
            text = "Model has {} but no update, so it learns only once; name it update(X, y)"
            info.report("no-update", text.format(name))
            return


class Native:
    """Drives ``Model(info)``, ``fit(X, y)``, ``predict(X)`` and ``update(X, y)``."""

    def __init__(self, maker: Any, info: Info, frames: FrameBuilder) -> None:
        self.model = _checked(maker(info) if _wants_info(maker) else maker())
        _notice_a_misnamed_update(self.model, info)
        self._n_classes = info.n_classes
        self._metric = info.metric
        self._keeps_batch = info.label_delay == 0 and not info.stepped
        self.seconds = 0.0  # that the model took for its last prediction
        self._frames = frames
        self._training: List[pd.DataFrame] = []
        self._labels: List[np.ndarray] = []
        self._batch: Optional[Callable[[], pd.DataFrame]] = None

    def train(self, X: pd.DataFrame, y: np.ndarray, last: bool) -> None:
        """Collect a training batch, and fit on all of them once the last has come."""
        self._training.append(X)
        self._labels.append(y)
        if last:
            X = self._frames.join(self._training)
            y = np.concatenate(self._labels)
            self._training = []
            self._labels = []
            self.model.fit(X, y)

    def predict(self, X: pd.DataFrame) -> Any:
        """Predict a batch, keeping a copy for ``update`` in case the model changes it."""
        if self._keeps_batch and hasattr(self.model, "update"):
            self._batch = keep(X)
        started = time.monotonic()
        if self._n_classes and is_ready_made(self.model):
            answer = class_answer(self.model, X, self._n_classes, self._metric)
        else:
            answer = self.model.predict(X)
        self.seconds = time.monotonic() - started
        return answer

    def update(self, X: Optional[pd.DataFrame], y: np.ndarray) -> None:
        """Reveal the labels of `X`, or else of the batch just predicted."""
        X = self._batch() if X is None and self._batch else X
        self._batch = None
        if X is not None and hasattr(self.model, "update"):
            self.model.update(X, y)


class AutoML3:
    """Drives a 2018 submission: ``Model(datainfo, timeinfo)`` and the ``F`` dictionary."""

    def __init__(self, maker: Any, info: Info, briefing: Dict[str, Any]) -> None:
        self._info = info
        self._positions = [
            [position for position, found in enumerate(info.feature_types) if found == kind]
            for kind in ("Time", "Numerical", "Categorical", "Multi-value")
        ]
        self._datainfo: Dict[str, Any] = {
            key: int(value) if value.isdecimal() else value
            for key, value in briefing["raw"].items()
        }
        budget = info.time_budget
        self._datainfo.setdefault("name", info.name)
        self._datainfo.update(
            format="dense",
            time_budget=int(budget) if budget == int(budget) else budget,
            loaded_feat_types=[len(positions) for positions in self._positions],
            feat_columns=[np.array(positions, dtype=np.int64) for positions in self._positions],
        )
        self._run_started = briefing["run_started"]
        self._batch: Dict[str, Any] = {}
        self.seconds = 0.0  # that the model took for its last prediction
        arguments = (self._datainfo, self._timeinfo()) if accepts(maker, 2) else ()
        self.model = _checked(maker(*arguments))

    def train(self, X: pd.DataFrame, y: np.ndarray, last: bool) -> None:
        """Fit on one training batch."""
        if len(y):
            self.update(X, y)

    def predict(self, X: pd.DataFrame) -> Any:
        """Predict a batch. If its labels come at once, ``fit`` gets the very same dictionary."""
        self._batch = self._features(X)
        started = time.monotonic()
        answer = self.model.predict(self._batch, self._datainfo, self._timeinfo())
        self.seconds = time.monotonic() - started
        return answer

    def update(self, X: Optional[pd.DataFrame], y: np.ndarray) -> None:
        """Fit on `X`, or else on the batch just predicted."""
        features = self._batch if X is None else self._features(X)
        self._batch = {}
        labels = y.astype(np.float64).reshape(-1, 1)
        self.model.fit(features, labels, self._datainfo, self._timeinfo())

    def _timeinfo(self) -> List[float]:
        # The dataset's start is moved on by the pauses, so that "now - start" is the time charged.
        return [self._run_started, time.time() - (self._info.time_budget - self._info.time_left())]

    @own_work()
    def _features(self, X: pd.DataFrame) -> Dict[str, Any]:
        times, numbers, categories, lists = self._positions
        return {
            "numerical": np.array(X.iloc[:, times + numbers].values, np.float64, order="C"),
            "MV": _text_frame(X, lists),
            "CAT": _text_frame(X, categories),
        }


def _text_frame(X: pd.DataFrame, positions: List[int]) -> Any:
    if not positions:
        return []
    cells = np.empty((len(X), len(positions)), dtype=object)
    for column, position in enumerate(positions):
        values = X.iloc[:, position].values
        texts = np.append(np.asarray(values.categories, dtype=object), np.nan)  # code -1
        texts[:-1][values.categories.isin(_MISSING_IN_2018)] = np.nan
        cells[:, column] = texts[values.codes]
    labels = pd.Index([np.str_(position) for position in positions], dtype=object)
    return pd.DataFrame(cells, columns=labels, dtype=object)
