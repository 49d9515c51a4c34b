"""The protocol on one dataset: fit, then predict, reveal and update, batch after batch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from . import predictions
from .child import wire
from .data.dataset import Batch, Dataset
from .data.parser import Table
from .isolation.log import printable
from .isolation.sandbox import Sandbox
from .record import BatchRecord, DatasetRecord, Event, Output, RunRecord

MAX_EVENTS = 1000


class Referee:
    """Takes one child through one dataset and keeps its record.

    Attributes
    ----------
    batch
        The test batch in play, or 0 during training.
    call
        The model's method in play.
    """

    def __init__(
        self, dataset: Dataset, tables: Iterator[Table], output: Output, record: DatasetRecord
    ) -> None:
        self.batch, self.call = 0, "start-up"
        self._dataset, self._tables, self._output, self._record = dataset, tables, output, record

    def play(self, sandbox: Sandbox, run: RunRecord) -> Iterator[None]:
        """Run the protocol, yielding after training and after each test batch."""
        self._sandbox = sandbox
        dataset = self._dataset
        self._ask(self._introduction(run))
        self.call = "fit"
        for batch in dataset.train:
            self._train(batch)
        yield
        for batch, record in zip(dataset.test, self._record.batches):
            self.batch, self.call = record.batch, "predict"
            self._predict(record)
            if batch is not dataset.test[-1]:
                self._output.save_record(run)  # the batch counts, whatever happens in update
                self.call = "update"
                self._ask({"call": "update"}, [batch.labels])
            yield

    def _introduction(self, run: RunRecord) -> wire.Header:
        dataset = self._dataset
        return {
            "call": "start",
            "names": dataset.feature_names,
            "escaped": dataset.escaped,
            "raw": dataset.info,
            "run_started": run.started,
            "info": {
                "name": dataset.name,
                "task": dataset.task,
                "metric": dataset.metric,
                "n_classes": dataset.n_classes,
                "feature_types": dataset.feature_types,
                "n_test_batches": len(dataset.test),
                "time_budget": self._record.time_budget,
                "memory_limit": run.memory_limit,
                "cores": run.cores,
                "seed": run.seed,
                "params": run.params,
            },
        }

    def _train(self, batch: Batch) -> None:
        table = next(self._tables)
        last = batch is self._dataset.train[-1]
        self._ask({"call": "train", "last": last}, [*table.buffers, batch.labels])

    def _predict(self, record: BatchRecord) -> None:
        table, n_classes = next(self._tables), self._dataset.n_classes
        record.rows = table.rows
        request = {"call": "predict", "max_bytes": 8 * table.rows * n_classes}
        reply, payload = self._ask(request, table.buffers)
        values = predictions.validate(reply.get("shape"), payload, table.rows, n_classes)
        text = predictions.as_text(values)
        record.sha256 = self._output.save_predictions(self._dataset.name, record.batch, text)
        record.status = "ok"

    def _ask(
        self, request: wire.Header, buffers: Sequence[Any] = ()
    ) -> tuple[wire.Header, list[bytearray]]:
        try:
            return self._sandbox.call(request, buffers, self._note)
        finally:
            self._account()

    def _account(self) -> None:
        """Book the time and memory of the call that has just ended."""
        record, watchdog = self._record, self._sandbox.watchdog
        used, peak = round(watchdog.seconds_used(), 3), watchdog.take_peak_mb()
        spent, record.seconds = round(used - record.seconds, 3), used
        record.peak_memory_mb = max(record.peak_memory_mb, peak)
        if not self.batch:
            record.fit_seconds, record.fit_memory_mb = used, record.peak_memory_mb
            return
        batch = record.batches[self.batch - 1]
        setattr(batch, f"{self.call}_seconds", spent)
        batch.seconds = round(batch.seconds + spent, 3)
        batch.peak_memory_mb = max(batch.peak_memory_mb, peak)

    def _note(self, event: wire.Header) -> None:
        if len(self._record.events) < MAX_EVENTS:
            row = event.get("row")
            kind, message = printable(event.get("kind"), 40), printable(event.get("message"), 300)
            row = row if isinstance(row, int) and 0 <= row < 2**53 else None
            self._record.events.append(Event(self.batch, kind, message, row))
