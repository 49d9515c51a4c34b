"""The parts of ingestion's ``run.json`` that scoring reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

Record = TypeVar("Record")


@dataclass
class Event:
    """Something that the model reported. Batch 0 is training."""

    batch: int
    kind: str
    message: str = ""
    row: int | None = None


@dataclass
class BatchRecord:
    """One test batch. If its status is ``ok``, `sha256` is the hash of its prediction file."""

    batch: int
    status: str
    cause: str
    rows: int
    seconds: float
    peak_memory_mb: float
    sha256: str


@dataclass
class DatasetRecord:
    """One dataset. `detail`, `traceback` and `events` are in the submission's own words.

    In a bundle it has none of those, but what ingestion has decided that participants may be told.
    """

    name: str
    metric: str
    status: str
    cause: str
    detail: str
    traceback: str
    time_budget: float
    seconds: float
    fit_seconds: float
    fit_memory_mb: float
    peak_memory_mb: float
    batches: list[BatchRecord]
    events: list[Event]
    public_failure: str = ""
    public_details: str = ""
    public_notes: Sequence[str] = ()


@dataclass
class RunRecord:
    """One run. A `debug` run had no sandbox and no limits."""

    submission: str
    started: float
    seed: int
    cores: int
    memory_limit: int
    params: dict[str, Any]
    status: str
    isolated: bool
    datasets: list[DatasetRecord]
    debug: bool = False


def read_run(stored: dict[str, Any]) -> RunRecord:
    """Turn parsed JSON into a record. Raises KeyError or TypeError if it is none."""
    datasets = [read_dataset(entry) for entry in stored["datasets"]]
    return _read(RunRecord, stored, isolated=stored["isolation"]["enforced"], datasets=datasets)


def read_dataset(stored: dict[str, Any]) -> DatasetRecord:
    """Turn one dataset's entry into a record."""
    batches = [_read(BatchRecord, batch) for batch in stored["batches"]]
    events = [_read(Event, event) for event in stored["events"]]
    return _read(DatasetRecord, stored, batches=batches, events=events)


def _read(kind: type[Record], stored: dict[str, Any], **parts: Any) -> Record:
    """Take a record's fields from `stored`, except for those given as `parts`."""
    names = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    known = {name: value for name, value in stored.items() if name in names}
    return kind(**{**known, **parts})
