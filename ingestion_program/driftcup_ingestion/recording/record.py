"""The run record, ``run.json``."""

from __future__ import annotations

import platform
import time
from dataclasses import dataclass, field
from typing import Any

from .. import __version__
from ..data.header import Header
from ..errors import DataError
from ..settings import Settings, default_memory_mb

FORMAT_VERSION = 1


@dataclass
class BatchRecord:
    """One test batch. Its status is ``ok`` once it has valid predictions."""

    batch: int
    status: str = "not_run"
    cause: str = ""
    rows: int = 0
    seconds: float = 0.0
    predict_seconds: float = 0.0
    update_seconds: float = 0.0
    peak_memory_mb: float = 0.0
    sha256: str = ""

    def charge(self, call: str, seconds: float, peak_mb: float) -> None:
        """Add what a call of ``predict`` or ``update`` took."""
        self.seconds = round(self.seconds + seconds, 3)
        setattr(self, f"{call}_seconds", round(getattr(self, f"{call}_seconds") + seconds, 3))
        self.peak_memory_mb = max(self.peak_memory_mb, peak_mb)


@dataclass
class Event:
    """Something that the model reported. Batch 0 is training."""

    batch: int
    kind: str
    message: str
    row: int | None


@dataclass
class DatasetRecord:
    """One dataset. `cause` is in our words; `detail` and `traceback` are the submission's."""

    name: str
    metric: str
    time_budget: float
    batches: list[BatchRecord]
    status: str = "not_run"
    failed_batch: int | None = None  # 0 is training
    cause: str = ""
    detail: str = ""
    traceback: str = ""
    seconds: float = 0.0
    fit_seconds: float = 0.0
    fit_memory_mb: float = 0.0
    peak_memory_mb: float = 0.0
    events: list[Event] = field(default_factory=list)

    def own_words(self) -> str:
        """Return what the submission said of its failure."""
        return self.traceback + ("" if self.detail in self.traceback else self.detail)


@dataclass(frozen=True)
class Isolation:
    """Whether the submission's files were confined, and if not, why; and the other guards.

    `shared_memory` is ``private``, ``removed`` after the run, or ``shared``; empty if no child ran.
    """

    enforced: bool
    landlock_abi: int
    why: str
    untrusted: bool = False
    no_network: bool = False
    unix_sockets_barred: bool = False
    signals_barred: bool = False
    shared_memory: str = ""
    disk_limit: int | None = None
    process_limit: int | None = None


@dataclass(frozen=True)
class Versions:
    """The versions of the harness, and of the submission's Python and packages."""

    submission: dict[str, str]
    driftcup: str = __version__
    python: str = platform.python_version()


@dataclass
class RunRecord:
    """One run. Its status is ``running`` until it is ``ok``, ``failed`` or ``interrupted``."""

    submission: str
    started: float
    seed: int
    params: dict[str, Any]
    cores: int
    memory_limit: int
    isolation: Isolation
    versions: Versions
    datasets: list[DatasetRecord]
    status: str = "running"
    debug: bool = False  # it ran with no sandbox and no limits
    format_version: int = FORMAT_VERSION

    @classmethod
    def begin(
        cls,
        submission: str,
        settings: Settings,
        datasets: list[DatasetRecord],
        isolation: Isolation,
        cores: int,
    ) -> RunRecord:
        """Return the record of a run that starts now."""
        return cls(
            submission=submission,
            started=time.time(),
            seed=settings.seed,
            params=settings.params,
            cores=cores,
            memory_limit=settings.memory_limit or default_memory_mb(),
            isolation=isolation,
            versions=Versions({}),
            datasets=datasets,
        )


def blank_record(header: Header, n_test_batches: int, settings: Settings) -> DatasetRecord:
    """Return the record of a dataset that is yet to be played."""
    budget = settings.time_budget or header.time_budget
    if not budget:
        raise DataError(f"{header.name}_public.info has no time_budget; add it or --time-budget")
    batches = [BatchRecord(number) for number in range(1, n_test_batches + 1)]
    return DatasetRecord(header.name, header.metric, budget, batches)
