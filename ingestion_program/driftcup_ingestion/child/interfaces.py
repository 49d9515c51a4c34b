"""The two model interfaces, ours and AutoML3's, behind the same three calls."""

import inspect
import time
from typing import Any, Callable, Dict, List

import numpy as np
import pandas as pd

from .frames import FrameBuilder

# The 2018 kit let pandas read these category names as missing.
_MISSING_IN_2018 = ["NA", "N/A", "n/a", "#N/A", "#NA", "NULL", "null", "nan", "-nan", "-NaN"]


class Info:
    """What a model is told about its dataset and its limits."""

    # These live on the class, so that a model holding its info can be copied and pickled.
    deadline = 0.0
    send_event: Callable[[Dict[str, Any]], None]

    def __init__(self, facts: Dict[str, Any]) -> None:
        self.name: str = facts["name"]
        self.task: str = facts["task"]
        self.metric: str = facts["metric"]
        self.n_classes: int = facts["n_classes"]
        self.feature_types: List[str] = facts["feature_types"]
        self.n_test_batches: int = facts["n_test_batches"]
        self.time_budget: float = facts["time_budget"]
        self.memory_limit: int = facts["memory_limit"]
        self.cores: int = facts["cores"]
        self.seed: int = facts["seed"]
        self.params: Dict[str, Any] = facts["params"]

    def time_left(self) -> float:
        """Return the seconds that remain of this dataset's budget."""
        return max(0.0, Info.deadline - time.time())

    def report(self, kind: str, message: str = "", row: Any = None) -> None:
        """Put an event, such as ``"alarm"``, in the log, the run record and the report."""
        row = None if row is None else int(row)
        print("[{}] {}".format(kind, message))
        Info.send_event({"kind": str(kind)[:40], "message": str(message)[:1000], "row": row})

    def __repr__(self) -> str:
        facts = ("{}={!r}".format(*item) for item in vars(self).items())
        return "Info({})".format(", ".join(facts))


def accepts(function: Any, count: int) -> bool:
    """Tell whether `function` can be called with `count` positional arguments."""
    try:
        inspect.signature(function).bind(*[None] * count)
    except (TypeError, ValueError):
        return False
    return True


def is_automl3(model_class: Any) -> bool:
    """Recognise the 2018 interface: its constructor or its ``predict`` needs more arguments."""
    needs_two = accepts(model_class, 2) and not accepts(model_class, 1)
    return needs_two or (accepts(model_class.predict, 4) and not accepts(model_class.predict, 2))


def _wants_info(model_class: Any) -> bool:
    """Tell ``Model(info)`` and ``Model(info=None)`` from ``Model()`` and ``Model(alpha=1)``."""
    if not accepts(model_class, 0):
        return accepts(model_class, 1)
    return "info" in list(inspect.signature(model_class).parameters)[:1]


class Native:
    """Drives ``Model(info)``, ``fit(X, y)``, ``predict(X)`` and ``update(X, y)``."""

    def __init__(self, model_class: Any, info: Info, frames: FrameBuilder) -> None:
        self._model = model_class(info) if _wants_info(model_class) else model_class()
        self._frames = frames
        self._training: List[pd.DataFrame] = []
        self._labels: List[np.ndarray] = []
        self._batch = None

    def train(self, X: pd.DataFrame, y: np.ndarray, last: bool) -> None:
        """Collect a training batch, and fit on all of them once the last has come."""
        self._training.append(X)
        self._labels.append(y)
        if last:
            X, y = self._frames.join(self._training), np.concatenate(self._labels)
            self._training, self._labels = [], []
            self._model.fit(X, y)

    def predict(self, X: pd.DataFrame) -> Any:
        """Predict a batch, keeping a copy for ``update`` in case the model changes it."""
        if hasattr(self._model, "update"):
            self._batch = X.copy()
        return self._model.predict(X)

    def update(self, y: np.ndarray) -> None:
        """Reveal the labels of the batch just predicted."""
        X, self._batch = self._batch, None
        if X is not None:
            self._model.update(X, y)


class AutoML3:
    """Drives a 2018 submission: ``Model(datainfo, timeinfo)`` and the ``F`` dictionary."""

    def __init__(self, model_class: Any, info: Info, start: Dict[str, Any]) -> None:
        self._info = info
        self._positions = [
            [position for position, found in enumerate(info.feature_types) if found == kind]
            for kind in ("Time", "Numerical", "Categorical", "Multi-value")
        ]
        self._datainfo: Dict[str, Any] = {
            key: int(value) if value.isdecimal() else value for key, value in start["raw"].items()
        }
        budget = info.time_budget
        self._datainfo.setdefault("name", info.name)
        self._datainfo.update(
            format="dense",
            time_budget=int(budget) if budget == int(budget) else budget,
            loaded_feat_types=[len(positions) for positions in self._positions],
            feat_columns=[np.array(positions, dtype=np.int64) for positions in self._positions],
        )
        self._run_started = start["run_started"]
        self._batch: Dict[str, Any] = {}
        arguments = (self._datainfo, self._timeinfo()) if accepts(model_class, 2) else ()
        self._model = model_class(*arguments)

    def train(self, X: pd.DataFrame, y: np.ndarray, last: bool) -> None:
        """Fit on one training batch."""
        self._batch = self._features(X)
        self.update(y)

    def predict(self, X: pd.DataFrame) -> Any:
        """Predict a batch. The next ``fit`` gets the very same dictionary, as in 2018."""
        self._batch = self._features(X)
        return self._model.predict(self._batch, self._datainfo, self._timeinfo())

    def update(self, y: np.ndarray) -> None:
        """Fit on the batch just predicted."""
        features, self._batch = self._batch, {}
        labels = y.astype(np.float64).reshape(-1, 1)
        self._model.fit(features, labels, self._datainfo, self._timeinfo())

    def _timeinfo(self) -> List[float]:
        # The dataset's start is moved on by the pauses, so that "now - start" is the time charged.
        return [self._run_started, time.time() - (self._info.time_budget - self._info.time_left())]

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
