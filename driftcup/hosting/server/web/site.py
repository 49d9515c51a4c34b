"""What every request has at hand."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from flask import current_app

from ...settings import Competition
from ..accounts import Accounts
from ..dispatcher import Dispatcher
from ..schedule import Schedule
from ..state import State


@dataclass(frozen=True)
class Site:
    """A competition. `pages` are its rules as HTML, and `columns` those of the feedback board."""

    state: State
    accounts: Accounts
    schedule: Schedule
    competition: Competition
    pages: dict[str, str]
    columns: list[tuple[str, str]]
    dispatcher: Dispatcher

    @cached_property
    def logo(self) -> bytes:
        """The logo, as a PNG."""
        return self.competition.logo_file()[1]


def site() -> Site:
    """Return the competition that this request is for."""
    found: Site = current_app.config["SITE"]
    return found
