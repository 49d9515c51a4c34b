"""The protocol on one dataset: fit, then predict, reveal and update, batch after batch.

This is the only copy of the loop. It knows nothing of processes or files: ``driftcup run`` gives it
a sandbox and a folder, and ``driftcup.evaluate`` an object and a list.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from ._util.printing import printable
from .data.source import BatchSource, Labelled
from .data.steps import Step
from .errors import SubmissionError
from .recording.record import BatchRecord, DatasetRecord, Event, RunRecord

MAX_EVENTS = 1000
Message = dict[str, Any]


class Player(Protocol):
    """A model, wherever it runs."""

    def start(self, briefing: Message, on_event: Callable[[Message], None]) -> None:
        """Make the model. Whatever it reports from now on goes to `on_event`."""

    def train(self, rows: Labelled) -> None:
        """Take training rows, and fit once the last have come."""

    def predict(self, step: Step) -> np.ndarray:
        """Return the model's answer as float64, in whatever shape it has."""

    def update(self, rows: Labelled) -> None:
        """Take rows whose labels have arrived."""


class Clock(Protocol):
    """What a player has used."""

    def seconds_used(self) -> float:
        """Return the time charged so far."""

    def take_peak_mb(self) -> float:
        """Return the highest memory use since this was last asked."""


class Sink(Protocol):
    """Where results go."""

    def answered(self, batch: BatchRecord, values: np.ndarray) -> None:
        """Keep a batch's valid predictions. No more labels are revealed until this returns."""

    def finished(self, batch: int) -> None:
        """Note that a test batch, or training if `batch` is 0, is over."""


class Referee:
    """Takes one player through one dataset, and fills in its `record`."""

    def __init__(self, source: BatchSource, record: DatasetRecord, run: RunRecord) -> None:
        self._source = source
        self._record = record
        self._run = run
        self._batch = 0
        self._call = "start-up"

    @property
    def place(self) -> str:
        """The batch and the call in play."""
        how = " (in steps)" if self._source.header.step else ""
        return f"{f'batch {self._batch}{how}' if self._batch else 'training'}, {self._call}"

    def play(self, player: Player, clock: Clock, sink: Sink) -> None:
        """Run the protocol. Whatever the player raises ends it, and reaches the caller."""
        source = self._source
        with self._charging(clock, "start-up"):
            player.start(self._briefing(), self._note)
        self._hand_over(source.training(), player.train, clock, "fit")
        sink.finished(0)
        for batch in self._record.batches:
            self._batch = batch.batch
            with self._charging(clock, "predict"):
                values = self._predict(player, batch)
            batch.status = "ok"  # whatever happens in update
            sink.answered(batch, values)
            self._hand_over(source.arriving(batch.batch), player.update, clock, "update")
            sink.finished(batch.batch)
        self._record.status = "ok"

    def record_failure(self, failure: SubmissionError) -> None:
        """Write down why the dataset ended early, on it and on each batch that was lost."""
        record = self._record
        record.status = failure.status
        record.cause = f"{self.place}: {failure.cause}"
        record.detail = failure.detail
        record.traceback = failure.traceback
        record.failed_batch = self._batch
        for index, batch in enumerate(record.batches):
            if batch.status != "ok":
                status = failure.status if batch.batch == self._batch else "not_run"
                record.batches[index] = replace(batch, status=status, cause=record.cause)

    def _briefing(self) -> Message:
        header = self._source.header
        run = self._run
        return {
            "names": header.feature_names,
            "escaped": header.escaped,
            "category_order": header.category_order,
            "raw": header.info,
            "run_started": run.started,
            "info": {
                "name": header.name,
                "task": header.task,
                "metric": header.metric,
                "n_classes": header.n_classes,
                "feature_types": list(header.feature_types),
                "n_test_batches": self._source.n_test,
                "label_delay": header.label_delay,
                "stepped": bool(header.step),
                "time_budget": self._record.time_budget,
                "memory_limit": run.memory_limit,
                "cores": run.cores,
                "seed": run.seed,
                "params": dict(run.params),
            },
        }

    def _hand_over(
        self, parts: Iterator[Labelled], take: Callable[[Labelled], None], clock: Clock, call: str
    ) -> None:
        with self._charging(clock, call):
            for rows in parts:
                take(rows)
                del rows  # or they would stay in memory while the next are read

    def _predict(self, player: Player, batch: BatchRecord) -> np.ndarray:
        """Ask for one step after another. None is made until the one before it is answered."""
        rules = self._source.header.rules
        batch.rows, steps = self._source.next_test(batch.batch)
        answers = [rules.validate(player.predict(step), step.features.rows) for step in steps]
        return rules.join(answers)

    @contextmanager
    def _charging(self, clock: Clock, call: str) -> Iterator[None]:
        """Book the time and memory of a call, however it ends."""
        self._call = call
        record = self._record
        try:
            yield
        finally:
            used = round(clock.seconds_used(), 3)
            peak = clock.take_peak_mb()
            spent = round(used - record.seconds, 3)
            record.seconds = used
            record.peak_memory_mb = max(record.peak_memory_mb, peak)
            if self._batch:
                record.batches[self._batch - 1].charge(call, spent, peak)
            else:
                record.fit_seconds = used
                record.fit_memory_mb = record.peak_memory_mb

    def _note(self, event: Message) -> None:
        if len(self._record.events) < MAX_EVENTS:
            row = event.get("row")
            kind = printable(event.get("kind"), 40)
            message = printable(event.get("message"), 300)
            row = row if isinstance(row, int) and 0 <= row < 2**53 else None
            self._record.events.append(Event(self._batch, kind, message, row))
