"""The type of the ``info`` that a model is made with."""

from __future__ import annotations

from typing import Any, Protocol


class Info(Protocol):
    """What the learner knows of its dataset and its limits."""

    feature_types: list[str]
    n_classes: int | None  # None in regression
    metric: str
    n_test_batches: int
    time_budget: float  # in seconds
    memory_limit: int  # in megabytes
    cores: int
    seed: int
    params: dict[str, Any]  # the values of --set

    def time_left(self) -> float:
        """Return the seconds that remain of the time budget."""

    def report(self, kind: str, message: str = "", row: int | None = None) -> None:
        """Record an event, such as an alarm."""


class CompetitionInfo(Info, Protocol):
    """In a competition, ``info`` also says which rows the labels belong to."""

    label_delay: int | None  # in batches; None if each row's label comes at its own time
    batch: int  # the batch that the current call's rows are from; in update, maybe an old one


def is_stepped(info: Info) -> bool:
    """Tell whether batches come in steps. An ``info`` that does not say has whole batches."""
    return getattr(info, "stepped", False)
