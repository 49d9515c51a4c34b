"""What an organiser decides about a competition: its settings file, its phases and its pages."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from string import Template

import yaml
from dateutil.parser import isoparse

from driftcup_ingestion.data.dataset import KINDS, Dataset
from driftcup_ingestion.errors import UsageError
from driftcup_ingestion.files import read_text
from driftcup_scoring.metrics import METRICS

from .. import kit

DEFAULTS = kit.TEMPLATES / "settings.yaml"
FORMAT_VERSION = 1
PAGES = ("overview", "evaluation", "data", "terms")
IMAGE_SIGNATURES = {b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg"}
# What ingestion may need on top of the budgets: to start and stop, and to parse without pyarrow.
OVERHEAD_SECONDS = 60
BYTES_PER_SECOND = 4_000_000


@dataclass(frozen=True)
class Phase:
    """A period of the competition, with its datasets."""

    name: str
    start: datetime
    end: datetime | None
    datasets: Sequence[Dataset]

    @property
    def time_limit(self) -> int:
        """The seconds that the platform must allow one submission."""
        size = sum(batch.path.stat().st_size for d in self.datasets for batch in d.batches)
        budgets = sum(dataset.time_budget or 0 for dataset in self.datasets)
        return round(budgets + OVERHEAD_SECONDS + size / BYTES_PER_SECOND)

    def file(self, part: str) -> str:
        """Return the name of one of this phase's zips."""
        return f"{self.name.lower()}_{part}.zip"


class Competition:
    """A settings file, read over the defaults. Every value is text until it is asked for."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._values = _read(DEFAULTS)
        for key, value in _read(path).items():
            if key not in self._values:
                raise self._fault(key, f"is not a setting; use one of {', '.join(self._values)}")
            if not isinstance(value, str):
                raise self._fault(key, "must be one value; put it in quotes")
            self._values[key] = value.strip() or self._values[key]
        if (self.number("format_version") or 1) > FORMAT_VERSION:
            raise self._fault("format_version", "is that of a newer driftcup; upgrade to open it")
        if len(self.text("title")) > 100:
            raise self._fault("title", "is over CodaLab's limit of 100 characters; shorten it")

    def text(self, key: str) -> str:
        """Return a setting as it was written."""
        return self._values[key]

    def number(self, key: str) -> int | None:
        """Return a setting that is a whole number, or None if it is empty."""
        value = self._values[key]
        if value and not (value.isdecimal() and int(value) > 0):
            raise self._fault(key, f"must be a whole number above 0, not {value!r}")
        return int(value) if value else None

    def flag(self, key: str) -> bool:
        """Return a setting that is true or false."""
        value = self._values[key].lower()
        if value not in ("true", "yes", "false", "no"):
            raise self._fault(key, f"must be true or false, not {value!r}")
        return value in ("true", "yes")

    def path(self, key: str) -> Path | None:
        """Return a setting that names a file or folder, or None if it is empty."""
        path = self._path.parent / Path(self._values[key]).expanduser()
        if self._values[key] and not path.exists():
            raise self._fault(key, f"names {path}, which does not exist")
        return path if self._values[key] else None

    def logo(self) -> tuple[str, bytes]:
        """Return the logo's file name and content."""
        content = (self.path("logo") or kit.TEMPLATES / "logo.png").read_bytes()
        for signature, suffix in IMAGE_SIGNATURES.items():
            if content.startswith(signature):
                return f"logo{suffix}", content
        raise self._fault("logo", "must be a PNG or JPEG image")

    def phases(self, feedback: Sequence[Dataset], final: Sequence[Dataset]) -> list[Phase]:
        """Return the feedback phase, and the final one if it has datasets."""
        today = datetime.now(timezone.utc).replace(hour=0, minute=0, second=0, microsecond=0)
        start, end = self._moment("start") or today, self._moment("end")
        switch = self._moment("final_start") or start + timedelta(days=60)
        if final and switch <= start + timedelta(minutes=1):
            raise self._fault("final_start", "must come after start")
        if end and end <= (switch if final else start):
            raise self._fault("end", f"must come after {'final_start' if final else 'start'}")
        if not final:
            return [Phase("Feedback", start, end, feedback)]
        return [
            Phase("Feedback", start, switch - timedelta(minutes=1), feedback),
            Phase("Final", switch, end, final),
        ]

    def pages(self, datasets: Sequence[Dataset]) -> dict[str, str]:
        """Return each page's Markdown. The default ones describe the feedback datasets."""
        facts = {
            "title": _literal(self.text("title")),
            "image": _literal(self.text("docker_image")),
            "datasets": _dataset_table(datasets),
        }
        pages = {}
        for page in PAGES:
            own = self.path(page)
            default = Template(read_text(kit.TEMPLATES / f"{page}.md")).substitute(facts)
            pages[page] = read_text(own) if own else default
            if not pages[page].strip():
                raise self._fault(page, "names an empty file, which the platforms refuse")
        return pages

    def _moment(self, key: str) -> datetime | None:
        if not self._values[key]:
            return None
        try:
            moment = isoparse(self._values[key])
        except ValueError:
            raise self._fault(
                key, "must be a date such as 2027-03-01 or 2027-03-01 18:00"
            ) from None
        return moment.replace(tzinfo=moment.tzinfo or timezone.utc).astimezone(timezone.utc)

    def _fault(self, key: str, problem: str) -> UsageError:
        return UsageError(f"{self._path}: {key} {problem}")


def _read(path: Path) -> dict[str, str]:
    try:
        values = yaml.load(read_text(path), yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise UsageError(f"{path}: {error}\nPut quotes around a value that holds ':'") from None
    if not isinstance(values, dict):
        raise UsageError(f"{path}: expected lines of key: value")
    return values


def _literal(text: str) -> str:
    """Keep a user's text from being read as Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>&|#!~\n]", lambda match: f"&#{ord(match[0])};", text)


def _dataset_table(datasets: Sequence[Dataset]) -> str:
    lines = [
        "| Dataset | Columns | Classes | Test batches | Metric | Budget (s) |",
        "|---" * 6 + "|",
    ]
    for dataset in datasets:
        counts = {kind: dataset.feature_types.count(kind) for kind in KINDS}
        columns = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
        cells = [_literal(dataset.name), columns, dataset.n_classes, len(dataset.test)]
        cells += [METRICS[dataset.metric].title, f"{dataset.time_budget:g}"]
        lines.append(f"| {' | '.join(map(str, cells))} |")
    return "\n".join(lines)
