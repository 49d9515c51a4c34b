"""Playing dataset after dataset, with the predictions and the record on disk whatever happens."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from ..data.source import BatchSource
from ..errors import DataError, SubmissionError, UsageError
from ..protocol import Clock, Player, Referee
from ..submission.failures import HARNESS_ERROR, OUR_FAULT
from .progress import Progress
from .record import BatchRecord, DatasetRecord, RunRecord

SHORT = 100  # batches
SHARE_OF_TIME = 0.02  # for writing a longer record


class Contestant(Player, Protocol):
    """A player that brings its own clock, and leaves nothing behind once it is closed."""

    @property
    def clock(self) -> Clock:
        """What it has used."""

    def close(self) -> None:
        """End it."""


class Store(Protocol):
    """Where a run's files go."""

    def log_path(self, dataset: str) -> Path:
        """Return where the model's own output goes."""

    def save_predictions(self, dataset: str, batch: int, values: np.ndarray) -> str:
        """Keep a batch's predictions and return their SHA-256."""

    def save_record(self, record: RunRecord) -> None:
        """Keep the record as it stands now."""

    def close(self) -> None:
        """Finish."""


@dataclass
class RecordedRun:
    """One submission's run. `launch` makes a fresh contestant for a dataset."""

    launch: Callable[[DatasetRecord], Contestant]
    record: RunRecord
    output: Store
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
        referee = Referee(source, entry, self.record)
        log_path = self.output.log_path(entry.name)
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
        except Exception as error:
            is_foreseen = isinstance(error, (UsageError, OSError))
            cause = "driftcup could not go on, for no fault of the model's"
            cause = cause if is_foreseen else OUR_FAULT
            referee.record_failure(SubmissionError(HARNESS_ERROR, cause, str(error)))
            raise


@dataclass
class _FolderSink:
    run: RecordedRun
    entry: DatasetRecord
    next_save: float = 0.0

    def answered(self, batch: BatchRecord, values: np.ndarray) -> None:
        batch.sha256 = self.run.output.save_predictions(self.entry.name, batch.batch, values)
        self._save()
        self.run.progress.answered(self.entry, batch.batch, values)

    def finished(self, batch: int) -> None:
        self._save()
        self.run.progress.step(self.entry, batch)

    def _save(self) -> None:
        """Write the record. A long one only now and then, or time would grow with the square."""
        started = time.monotonic()
        record = self.run.record
        if started >= self.next_save or sum(len(d.batches) for d in record.datasets) <= SHORT:
            self.run.output.save_record(record)
            self.next_save = started + (time.monotonic() - started) / SHARE_OF_TIME
