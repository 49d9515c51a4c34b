"""The parts of ingestion's ``run.json`` that scoring reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

Self = TypeVar("Self", bound="_Stored")


@dataclass(eq=False)
class _Stored(dict[str, Any]):
    """A record that is also the dict it was read from, since released programs use it as one."""

    @classmethod
    def read(cls: type[Self], stored: dict[str, Any], **parts: Any) -> Self:
        """Take the fields from `stored`, except for those given as `parts`."""
        known = {field.name: stored[field.name] for field in fields(cls) if field.name in stored}
        record = cls(**{**known, **parts})
        record.update(stored)
        return record


@dataclass(eq=False)
class Event(_Stored):
    """Something that the model reported. Batch 0 is training."""

    batch: int
    kind: str
    message: str = ""
    row: int | None = None


@dataclass(eq=False)
class BatchRecord(_Stored):
    """One test batch. If its status is ``ok``, `sha256` is the hash of its prediction file."""

    batch: int
    status: str
    cause: str
    rows: int
    seconds: float
    peak_memory_mb: float
    sha256: str


@dataclass(eq=False)
class DatasetRecord(_Stored):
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


@dataclass(eq=False)
class RunRecord(_Stored):
    """One run. A `debug` run had no sandbox and no limits."""

    submission: str
    started: float
    seed: int
    cores: int
    memory_limit: int
    params: dict[str, Any]
    isolated: bool
    datasets: list[DatasetRecord]
    debug: bool = False


def read_run(stored: dict[str, Any]) -> RunRecord:
    """Turn parsed JSON into a record. Raises KeyError or TypeError if it is none."""
    datasets = [read_dataset(entry) for entry in stored["datasets"]]
    return RunRecord.read(stored, isolated=stored["isolation"]["enforced"], datasets=datasets)


def read_dataset(stored: dict[str, Any]) -> DatasetRecord:
    """Turn one dataset's entry into a record."""
    batches, events = map(BatchRecord.read, stored["batches"]), map(Event.read, stored["events"])
    return DatasetRecord.read(stored, batches=list(batches), events=list(events))
