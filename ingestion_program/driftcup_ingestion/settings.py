"""What a run may use, and the command-line options that say so."""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from .errors import UsageError

DEFAULT_DISK_MB = 20_000


@dataclass(frozen=True)
class Settings:
    """The limits and parameters of one run.

    Parameters
    ----------
    time_budget
        Seconds per dataset. Default: the dataset's own.
    memory_limit
        Megabytes for the submission's whole process tree. Default: 80% of the machine's.
    cores
        Default: all that the harness may use.
    seed
        Given to the model, and to ``random`` and ``numpy.random`` before it is imported.
    params
        Given to the model as ``info.params``.
    python
        The interpreter for the submission, in place of the environment that it declares.
    require_isolation
        Refuse to run unconfined, and refuse to build the submission's requirements.
    allow_read
        More files and folders that the submission may read.
    disk_limit
        Megabytes that the submission may write. Default: 20,000, or 80% of what is free.
    no_network
        Refuse the submission every socket but its own Unix ones.
    untrusted
        For strangers' code: require isolation, allow no network, and install only named wheels.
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

    def __post_init__(self) -> None:
        for name in ("time_budget", "memory_limit", "cores", "disk_limit"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise UsageError(f"--{name.replace('_', '-')} must be above 0, not {value}")
        if not 0 <= self.seed < 2**31:
            raise UsageError(f"--seed must be from 0 to {2**31 - 1}, not {self.seed}")


def add_options(parser: argparse.ArgumentParser, seed: bool = True, cache: bool = True) -> None:
    """Add the options that `settings_from` reads."""
    add = parser.add_argument
    add("--time-budget", type=float, metavar="S", help="seconds per dataset (default: its own)")
    add("--memory-limit", type=int, metavar="MB", help="for all the submission's processes")
    add("--disk-limit", type=int, metavar="MB", help="for what it writes (default: 20000)")
    add("--cores", type=int, metavar="N", help="cores for the submission")
    if seed:
        add("--seed", type=int, default=0, metavar="N", help="the model's seed (default: 0)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="an entry of info.params")
    add("--python", metavar="EXE", help="run the submission on this interpreter; build nothing")
    add("--no-network", action="store_true", help="refuse the submission every connection")
    if cache:
        add("--no-cache", action="store_true", help="neither use nor keep parsed batches")
    add(
        "--untrusted",
        action="store_true",
        help="for strangers' code: isolation, no network, and only wheels as requirements",
    )
    add(
        "--require-isolation",
        action="store_true",
        help="stop if the submission cannot be confined, and never build its requirements",
    )
    add(
        "--allow-read",
        action="append",
        default=[],
        metavar="PATH",
        help="let the submission read this file or folder too",
    )


def settings_from(arguments: argparse.Namespace) -> Settings:
    """Collect the settings from parsed options."""
    given = {f.name: getattr(arguments, f.name) for f in fields(Settings) if f.name in arguments}
    return Settings(params=parse_params(arguments.set), **given)


def parse_params(pairs: Sequence[str]) -> dict[str, Any]:
    """Read ``KEY=VALUE`` pairs. A value that is JSON gets its type; any other stays text."""
    params = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise UsageError(f"expected KEY=VALUE, such as strategy=base, found {pair!r}")
        try:
            typed = json.loads(value)
            json.dumps(typed, allow_nan=False)  # "NaN" and "1e999" are not JSON either
        except ValueError:
            typed = value
        params[key.strip()] = typed
    return params
