"""``collection.json``: the list of a folder of submissions that ``collect`` has downloaded."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from driftcup_ingestion import UsageError, read_text

MANIFEST = "collection.json"
LEADERBOARD = "leaderboard.csv"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Collected:
    """One participant's standing submission: its zip, and its id, time and scores on the server."""

    owner: str
    file: str
    submission: int
    submitted: str
    scores: dict[str, float]


@dataclass(frozen=True, repr=False)
class Collection:
    """The standing submissions of one phase, in the folder `out`, and their Docker `image`."""

    out: Path
    server: str
    competition: int
    phase: str
    image: str
    entries: list[Collected]

    def __repr__(self) -> str:
        return (
            f"Collected from {self.server}/competitions/{self.competition}/\n"
            f"{self.out} has the leaderboard of the {self.phase} phase, and its standing "
            f"submissions ({len(self.entries)}). Rank them with\n"
            f"  driftcup compare {self.out} --data DIR --out ranking"
        )

    def as_json(self) -> str:
        """Return the text of the manifest."""
        stored = {key: value for key, value in asdict(self).items() if key != "out"}
        return json.dumps({"format_version": FORMAT_VERSION, **stored}, indent=1) + "\n"


def read_collection(folder: Path) -> Collection | None:
    """Open a folder that `collect` wrote. Return None for any other."""
    path = folder / MANIFEST
    if not path.is_file() or (folder / "model.py").exists():
        return None
    try:
        stored = json.loads(read_text(path))
        if stored.pop("format_version") > FORMAT_VERSION:
            raise UsageError(f"{path} was written by a newer driftcup; upgrade to open it")
        entries = [Collected(**entry) for entry in stored.pop("entries")]
        if all(Path(entry.file).name == entry.file for entry in entries):
            return Collection(folder, entries=entries, **stored)
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise UsageError(f"{path} is damaged; delete it, and collect again with --force")
