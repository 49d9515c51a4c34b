"""What a model is told, and its link back to the harness."""

import os
import time
import weakref
from typing import Any, Callable, Dict, List, Optional, Tuple

_STATES: "weakref.WeakValueDictionary[bytes, LiveState]" = weakref.WeakValueDictionary()


class LiveState:
    """The part of an info that stays live: the deadline, the batch in play, and where events go.

    A copy or a pickle leads to the same live, so a model that holds its info can be copied.
    """

    def __init__(self, on_event: Callable[[Dict[str, Any]], None]) -> None:
        self.deadline = 0.0
        self.batch = 0
        self.on_event = on_event
        self._key = os.urandom(16)
        _STATES[self._key] = self

    def __reduce__(self) -> Tuple[Any, ...]:
        return _reconnect, (self._key, self.deadline)


def _reconnect(key: bytes, deadline: float) -> LiveState:
    live = _STATES.get(key)
    if live is None:  # in another process, or after the run
        live = LiveState(lambda event: None)
        live.deadline = deadline
    return live


class Info:
    """What a model is told about its dataset and its limits: the ``info`` of ``Model(info)``.

    Attributes
    ----------
    name, task, metric
        The dataset's name, its task and its metric, as its info file has them.
    n_classes
        The number of classes, or None in regression.
    feature_types
        Each column's kind: ``Time``, ``Numerical``, ``Categorical`` or ``Multi-value``.
    n_test_batches
        How many test batches there are.
    stepped
        Whether ``predict`` gets each batch in several calls, oldest rows first.
    label_delay
        How many batches late the labels come, or None if each row's comes at its own time.
    time_budget, memory_limit, cores
        The seconds, megabytes and cores that the model has for this dataset.
    seed, params
        The run's ``--seed``, and the dict of its ``--set`` values.
    """

    __slots__ = ("__dict__", "__weakref__", "_live")  # so that vars(info) is the facts alone

    def __init__(self, facts: Dict[str, Any], live: LiveState) -> None:
        self._live = live
        self.name: str = facts["name"]
        self.task: str = facts["task"]
        self.metric: str = facts["metric"]
        self.n_classes: Optional[int] = facts["n_classes"]
        self.feature_types: List[str] = facts["feature_types"]
        self.n_test_batches: int = facts["n_test_batches"]
        self.label_delay: Optional[int] = facts["label_delay"]
        self.stepped: bool = facts["stepped"]
        self.time_budget: float = facts["time_budget"]
        self.memory_limit: int = facts["memory_limit"]
        self.cores: int = facts["cores"]
        self.seed: int = facts["seed"]
        self.params: Dict[str, Any] = facts["params"]

    @property
    def batch(self) -> int:
        """The batch that the current call's ``X`` comes from. Training is batch 0."""
        return self._live.batch

    def time_left(self) -> float:
        """Return the seconds that remain of this dataset's budget."""
        return max(0.0, self._live.deadline - time.time())

    def report(self, kind: str, message: str = "", row: Any = None) -> None:
        """Put an event, such as ``"alarm"``, in the log, the run record and the report."""
        row = None if row is None else int(row)
        self._live.on_event({"kind": str(kind)[:40], "message": str(message)[:1000], "row": row})

    def __repr__(self) -> str:
        facts = ("{}={!r}".format(*item) for item in vars(self).items())
        return "Info({})".format(", ".join(facts))
