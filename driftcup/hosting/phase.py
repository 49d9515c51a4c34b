"""A phase of a competition."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from driftcup_ingestion import ONLY, Dataset, reveal_moments, step_allowance
from driftcup_scoring import Scorer

from ..data.scorers import scorer_of

# What ingestion may need on top of the budgets: to start, unpack wheels and stop, and to read.
OVERHEAD_SECONDS = 60
BYTES_PER_SECOND = 40_000_000


@dataclass(frozen=True)
class Phase:
    """A period of the competition, with its datasets. Its `role` decides what it shows."""

    name: str
    start: datetime
    end: datetime | None
    datasets: Sequence[Dataset]
    role: str = ONLY

    @cached_property
    def scorers(self) -> list[Scorer]:
        """The datasets' scorers. They are kept, since a custom metric's starts a process."""
        return [scorer_of(dataset) for dataset in self.datasets]

    @property
    def time_limit(self) -> int:
        """The seconds that the platform must allow one submission."""
        size = sum(  # a batch is read again whenever labels of it arrive, unless the child has it
            batch.path.stat().st_size
            * (1 + len(reveal_moments(batch.arrival)) if d.label_delay != 0 or d.step else 1)
            for d in self.datasets
            for batch in d.batches
        )
        budgets = sum(dataset.time_budget or 0 for dataset in self.datasets)
        stepping = sum(
            len(batch.steps) * step_allowance(len(d.feature_types))
            for d in self.datasets
            for batch in d.test
            if batch.steps is not None
        )
        return round(budgets + stepping + OVERHEAD_SECONDS + size / BYTES_PER_SECOND)

    def file(self, part: str) -> str:
        """Return the name of one of this phase's zips."""
        return f"{self.name.lower()}_{part}.zip"
