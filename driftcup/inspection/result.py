"""What `driftcup.inspect` returns, and the two files that it writes."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from driftcup_ingestion import printable
from driftcup_scoring import Markup, document, fragment

from . import report
from .findings import Findings
from .verdict import headline, verdict

FORMAT_VERSION = 1
PAGE = "inspection.html"
DATA = "inspection.json"
TITLE = "driftcup inspect"
# What the start of each file holds, if it is ours.
MARKS = {PAGE: f"<title>{TITLE}</title>", DATA: f'"written_by": "{TITLE}"'}


@dataclass(frozen=True, repr=False)
class Inspection:
    """The `Findings` on each dataset. It prints as the verdict, and in Jupyter shows the page.

    `out` is the folder of its files, if they were written.
    """

    datasets: list[Findings]
    out: Path | None

    @property
    def learnable(self) -> bool:
        """Whether a model beats a constant by more than noise, on every dataset."""
        return all(found.learnable for found in self.datasets)

    @property
    def updating_pays(self) -> bool:
        """Whether a refitted model beats a static one by enough to matter, on every dataset."""
        return all(found.updating_pays for found in self.datasets)

    @property
    def moved(self) -> list[str]:
        """The columns that drift, most first, dataset by dataset."""
        return [name for found in self.datasets for name in found.moved]

    def write(self, folder: Path) -> None:
        """Write the page and its JSON."""
        found = list(map(asdict, self.datasets))
        content = {"format_version": FORMAT_VERSION, "written_by": TITLE, "datasets": found}
        (folder / DATA).write_text(json.dumps(content, indent=1, allow_nan=False) + "\n", "utf-8")
        (folder / PAGE).write_text(document(TITLE, *self._sections()), "utf-8")

    def __repr__(self) -> str:
        parts = []
        for found in self.datasets:
            lines = [f"{found.name}: {headline(found)}"]
            lines += [f"  {question:21}{answer}" for question, answer in verdict(found)]
            lines += [f"  warning {warning}" for warning in found.warnings[:10]]
            if len(found.warnings) > 10:
                lines.append("  More warnings are on the page.")
            parts.append("\n".join(printable(line, 1000) for line in lines))
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        return fragment(*self._sections())

    def _sections(self) -> list[Markup]:
        return [tag for found in self.datasets for tag in report.section(found)]


def is_inspection(path: Path) -> bool:
    """Tell whether one of the two files was written by an earlier inspection."""
    with path.open("rb") as file:
        return MARKS[path.name].encode() in file.read(1000)
