"""What a run may use."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import psutil

from .errors import UsageError

DEFAULT_DISK_MB = 20_000
_OPPOSITES = (("network", "no_network"), ("network", "untrusted"), ("trusted", "untrusted"))


def default_memory_mb() -> int:
    """Return the memory limit where none is given."""
    return int(0.8 * psutil.virtual_memory().total / 2**20)


@dataclass(frozen=True)
class Settings:
    """The limits and parameters of one run.

    Parameters
    ----------
    time_budget
        Seconds for each dataset. Default: the dataset's own.
    memory_limit
        Megabytes for all of the submission's processes together. Default: 80% of the machine's.
    disk_limit
        Megabytes that the submission may write. Default: 20,000, or 80% of what is free.
    cores
        How many cores the submission gets. Default: all.
    seed
        Given to the model, and to ``random`` and ``numpy.random`` before it is imported.
    params
        Given to the model as ``info.params``.
    python
        The interpreter for the submission, in place of the environment that it declares.
    require_isolation
        Refuse to run where the submission cannot be kept from your files.
    allow_read
        More files and folders that the submission may read.
    network
        Let the submission use the network.
    no_network
        Refuse to run where the network cannot be turned off.
    untrusted
        For strangers' code: as `require_isolation` and `no_network`, and install only wheels
        from the package index.
    trusted
        You vouch for the code: hand-ins are run like your own submissions, a build gets the
        package index's password, and a dataset's own metric runs even without a sandbox.
    no_cache
        Parse every batch anew, and keep none in the cache.
    """

    time_budget: float | None = None
    memory_limit: int | None = None
    cores: int | None = None
    seed: int = 0
    params: dict[str, Any] = field(default_factory=dict)
    python: str | None = None
    require_isolation: bool = False
    allow_read: Sequence[str] = ()
    disk_limit: int | None = None
    no_network: bool = False
    untrusted: bool = False
    no_cache: bool = False
    network: bool = False
    trusted: bool = False

    def __post_init__(self) -> None:
        for name in ("time_budget", "memory_limit", "cores", "disk_limit"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise UsageError(f"--{name.replace('_', '-')} must be above 0, not {value}")
        if not 0 <= self.seed < 2**31:
            raise UsageError(f"--seed must be from 0 to {2**31 - 1}, not {self.seed}")
        for one, other in _OPPOSITES:
            if getattr(self, one) and getattr(self, other):
                raise UsageError(f"give either --{one} or --{other.replace('_', '-')}, not both")
