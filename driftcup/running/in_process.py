"""A model in this very process, as a player of the protocol. Nothing is confined or stopped."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from driftcup_ingestion import (
    DatasetRecord,
    Driver,
    Isolation,
    Labelled,
    LiveState,
    Message,
    RuleError,
    RunRecord,
    Settings,
    Step,
    describe_exception,
    explain_failure,
    usable_cores,
)


def begin_record(name: str, settings: Settings, datasets: list[DatasetRecord]) -> RunRecord:
    """Return the record of a run in this process."""
    isolation = Isolation(False, 0, "the model ran in the harness's own process")
    cores = settings.cores or len(usable_cores())
    return replace(RunRecord.begin(name, settings, datasets, isolation, cores), debug=True)


@contextmanager
def random_states_kept() -> Iterator[None]:
    """Put the global random generators back afterwards, since models are given seeded ones."""
    states = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


class Stopwatch:
    """A clock that runs only during the model's calls."""

    def __init__(self) -> None:
        self._seconds = 0.0

    def seconds_used(self) -> float:
        """Return the time of the calls that have ended."""
        return self._seconds

    def take_peak_mb(self) -> float:
        """Return 0, since the model's memory cannot be told from its caller's."""
        return 0.0

    def refund(self, seconds: float) -> None:
        """Take time that was not the model's off the clock."""
        self._seconds -= seconds

    @contextmanager
    def running(self) -> Iterator[None]:
        """Time a call."""
        started = time.monotonic()
        try:
            yield
        finally:
            self._seconds += time.monotonic() - started


class InProcess:
    """Drives the model that `load` gives, with the same code as the sandbox's child.

    The global random generators are seeded as they are there, and closing puts them back.
    """

    def __init__(self, load: Callable[[], Any]) -> None:
        self.clock = Stopwatch()
        self._load = load
        self._undo = ExitStack()
        self._undo.enter_context(random_states_kept())

    @property
    def model(self) -> Any:
        """The model as it is now."""
        return self._driver.interface.model

    def start(self, briefing: Message, on_event: Callable[[Message], None]) -> None:
        """Make the model."""
        self._live = LiveState(on_event)
        self._budget = briefing["info"]["time_budget"]
        self._is_stepped = briefing["info"]["stepped"]
        with self.calling():
            self._driver = Driver(self._load, briefing, self._live)

    def train(self, rows: Labelled) -> None:
        """Hand over training rows."""
        with self.calling():
            self._driver.train(rows.buffers(), rows.last)

    def predict(self, step: Step) -> np.ndarray:
        """Return the model's answer for a test batch, or a step of one."""
        with self.calling():
            started = time.monotonic()
            answer = self._driver.predict(step.features.buffers, step.batch, step.start)
            if self._is_stepped:
                self.clock.refund(time.monotonic() - started - self._driver.interface.seconds)
        return answer

    def update(self, rows: Labelled) -> None:
        """Reveal labels."""
        with self.calling():
            self._driver.update(rows.buffers(), rows.batch, rows.last)

    def close(self) -> None:
        """Leave the process as it was found."""
        self._undo.close()

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Surround a call of the model: run the clock, and warn once the budget is passed."""
        left = self._budget - self.clock.seconds_used()
        self._live.deadline = time.time() + left
        try:
            with self.clock.running():
                yield
        except RuleError as error:
            raise explain_failure(describe_exception(error)) from None
        if left >= 0 and self.clock.seconds_used() > self._budget:
            message = f"the budget of {self._budget:.4g} s is used up; a real run would end here"
            self._live.on_event({"kind": "warning", "message": message})
