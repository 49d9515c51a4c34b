"""What a run may use, and the command-line options that say so."""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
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
        Refuse to run where the submission cannot be confined.
    allow_read
        More files and folders that the submission may read.
    disk_limit
        Megabytes that the submission may write. Default: 20,000, or 80% of what is free.
    no_network
        Refuse to run where the network cannot be turned off.
    untrusted
        For strangers' code: require both, and install only named wheels.
    no_cache
        Parse every batch anew, and keep none in the cache.
    network
        Let the submission use the network.
    trusted
        The user vouches for the code: hand-ins are run as their own, a build gets the package
        index's password, and a dataset's own metric runs even where it cannot be confined.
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
    add("--network", action="store_true", help="let the submission use the network")
    add("--no-network", action="store_true", help="stop if the network cannot be turned off")
    if cache:
        add("--no-cache", action="store_true", help="neither use nor keep parsed batches")
    add(
        "--untrusted",
        action="store_true",
        help="for strangers' code, and the default for hand-ins: stop unless it can be confined "
        "with no network, and install only wheels",
    )
    add(
        "--trusted",
        action="store_true",
        help="you vouch for the code: run hand-ins as your own, and a dataset's own metric even "
        "where it cannot be confined",
    )
    add("--require-isolation", action="store_true", help="stop if it cannot be confined")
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
