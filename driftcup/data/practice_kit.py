"""``sample_data/practice.json``: what a starting kit says of the competition that it is for."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from driftcup_ingestion import UsageError, read_text

from .. import kit

NAME = "practice.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class PracticeKit:
    """The sample datasets that are like the competition's, and its image if that is a stock one."""

    datasets: list[str] = field(default_factory=list)
    image: str | None = None

    def write(self, sample_data: Path) -> None:
        """Store it among a kit's sample data."""
        stored = {"format_version": FORMAT_VERSION, **asdict(self)}
        (sample_data / NAME).write_text(json.dumps(stored))


def read_practice_kit() -> PracticeKit:
    """Describe the kit that we are in. Outside a competition's kit, the result is empty."""
    path = kit.sample("sample_data") / NAME
    if not path.is_file():
        return PracticeKit()
    try:
        stored = json.loads(read_text(path))
        if stored.pop("format_version") > FORMAT_VERSION:
            raise UsageError(f"{path} was written by a newer driftcup; upgrade to open it")
        return PracticeKit(**stored)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UsageError(f"{path} is damaged; unzip the starting kit again") from None
