"""What `driftcup.inspect` returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from driftcup_ingestion import printable
from driftcup_scoring import Markup, fragment

from . import report
from .findings import Findings
from .verdict import headline, verdict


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

    def content(self) -> dict[str, Any]:
        """Return what ``inspection.json`` holds."""
        return {"datasets": list(map(asdict, self.datasets))}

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
        return fragment(*self.sections())

    def sections(self) -> list[Markup]:
        """Return the parts of the page."""
        return [tag for found in self.datasets for tag in report.section(found)]
