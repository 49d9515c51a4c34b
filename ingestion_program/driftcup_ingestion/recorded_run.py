"""Playing dataset after dataset, with the predictions and the record on disk whatever happens."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .data.source import BatchSource
from .errors import DataError, SubmissionError
from .output import Output
from .progress import Progress
from .protocol import Clock, Player, Referee
from .record import BatchRecord, DatasetRecord, RunRecord


class Contestant(Player, Protocol):
    """A player that brings its own clock, and leaves nothing behind once it is closed."""

    @property
    def clock(self) -> Clock:
        """What it has used."""

    def close(self) -> None:
        """End it."""


@dataclass
class RecordedRun:
    """One submission's run. `launch` makes a fresh contestant for a dataset."""

    launch: Callable[[DatasetRecord], Contestant]
    record: RunRecord
    output: Output
    progress: Progress

    def play(self, sources: Iterable[BatchSource]) -> None:
        """Play every dataset. A submission's failure is recorded, and ends that dataset only."""
        record = self.record
        try:
            for source, entry in zip(sources, record.datasets):
                self.output.save_record(record)
                self._play_one(source, entry)
            record.status = "ok" if all(e.status == "ok" for e in record.datasets) else "failed"
        finally:
            if record.status == "running":
                record.status = "interrupted"
            self.output.save_record(record)

    def _play_one(self, source: BatchSource, entry: DatasetRecord) -> None:
        referee, log_path = Referee(source, entry, self.record), self.output.log_path(entry.name)
        entry.status = "running"
        try:
            with closing(self.launch(entry)) as contestant:
                self.progress.begin(entry, None if self.record.debug else log_path)
                referee.play(contestant, contestant.clock, _FolderSink(self, entry))
        except SubmissionError as failure:
            referee.record_failure(failure)
            self.progress.failure(entry, log_path)
        except DataError as error:
            referee.record_failure(SubmissionError("data_error", "bad data", str(error)))
            raise
        except KeyboardInterrupt:
            referee.record_failure(SubmissionError("interrupted", "the run was stopped"))
            raise


@dataclass
class _FolderSink:
    run: RecordedRun
    entry: DatasetRecord

    def answered(self, batch: BatchRecord, values: np.ndarray) -> None:
        output = self.run.output
        batch.sha256 = output.save_predictions(self.entry.name, batch.batch, values)
        output.save_record(self.run.record)
        self.run.progress.answered(self.entry, batch.batch, values)

    def finished(self, batch: int) -> None:
        self.run.output.save_record(self.run.record)
        self.run.progress.step(self.entry, batch)
