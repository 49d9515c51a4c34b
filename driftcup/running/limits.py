"""The keywords by which `run`, `check` and `compare` limit a submission."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypedDict

from driftcup_ingestion import Settings

from .._util.arguments import without_none
from ..kit import PathLike


class RunKeywords(TypedDict, total=False):
    """Their types, for editors. `Settings` has their defaults, and says what they mean."""

    time_budget: float | None
    memory_limit: int | None
    disk_limit: int | None
    params: dict[str, Any] | None
    python: PathLike | None
    require_isolation: bool
    allow_read: Sequence[PathLike]
    network: bool
    no_network: bool
    untrusted: bool
    trusted: bool


def make_settings(**given: Any) -> Settings:
    """Return a run's settings. None stands for a default."""
    return Settings(**without_none(given))
