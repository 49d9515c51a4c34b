"""The command-line options that stand for `Settings`."""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from .errors import UsageError
from .settings import Settings


def add_options(
    parser: argparse.ArgumentParser,
    seed: bool = True,
    cache: bool = True,
    budget: str = "its own",
    cores: str = "all",
) -> None:
    """Add the options that `settings_from` reads. `budget` and `cores` only word the help."""
    add = parser.add_argument
    add("--time-budget", type=float, metavar="S", help=f"seconds per dataset (default: {budget})")
    add(
        "--memory-limit",
        type=int,
        metavar="MB",
        help="megabytes for all the submission's processes (default: 80%% of the machine's)",
    )
    add("--disk-limit", type=int, metavar="MB", help="megabytes it may write (default: 20000)")
    add("--cores", type=int, metavar="N", help=f"cores for the submission (default: {cores})")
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
