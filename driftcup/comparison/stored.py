"""A comparison's leaderboard on disk: as CSV, as JSON and as a page."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from driftcup_ingestion.errors import UsageError
from driftcup_scoring.page import document, tag

from ..files import as_csv
from ..staging import staged
from .leaderboard import Leaderboard
from .ranking import EntryOutcome

FORMAT_VERSION = 1


class Comparison(Leaderboard):
    """A leaderboard whose runs are kept in the folder `out`.

    Attributes
    ----------
    twins
        The groups of identical entries.
    overall
        With several datasets, each entry's value in a bundle's column of that name.
    """

    def __init__(
        self,
        runs: Sequence[EntryOutcome],
        out: Path,
        twins: Sequence[Sequence[str]] = (),
        overall: Mapping[str, float] | None = None,
    ) -> None:
        super().__init__(runs)
        self.out, self.twins, self.overall = out, list(twins), dict(overall or {})

    def _remarks(self) -> list[str]:
        remarks = [f"Identical submissions: {', '.join(entries)}" for entries in self.twins]
        if self.overall:
            order = ", ".join(f"{entry} {value:.4f}" for entry, value in self.overall.items())
            remarks.append(f"By Overall, as Codabench would rank them: {order}")
        return remarks

    def folder(self, run: EntryOutcome) -> Path:
        """Return where a run's predictions, log and report are."""
        return self.out / "runs" / run.key

    def save(self) -> None:
        """Write the leaderboard as CSV and HTML, and every run as CSV and JSON."""
        stored = {"format_version": FORMAT_VERSION, "runs": [asdict(run) for run in self.runs]}
        for name, text in {
            "comparison.json": json.dumps(
                {**stored, "twins": self.twins, "overall": self.overall}, indent=1
            ),
            "leaderboard.csv": as_csv(self._leaderboard_rows()),
            "runs.csv": as_csv(self._run_rows()),
            "leaderboard.html": document("Leaderboard", tag("h1", "Leaderboard"), *self._html()),
        }.items():
            with staged(self.out / name) as partial:
                partial.write_bytes(text.encode(errors="replace"))

    def _leaderboard_rows(self) -> Iterable[Sequence[object]]:
        ends = ("", "_spread", "_rank", "_p_value")
        per_dataset = [dataset + end for dataset in self._datasets for end in ends]
        yield ["entry", "mean_rank", *per_dataset, "seconds", "peak_memory_mb", "failures"]
        for line in self.standings:
            cells = [value for cell in line.cells.values() for value in asdict(cell).values()]
            costs = [round(line.seconds, 3), line.peak_memory_mb, line.failures]
            yield [line.entry, line.mean_rank, *cells, *costs]

    def _run_rows(self) -> Iterable[Sequence[object]]:
        facts = ["score", "metric", "status", "cause", "seconds", "peak_memory_mb"]
        yield ["entry", "dataset", "seed", *facts, "folder"]
        for run in self.runs:
            values = [getattr(run.result, fact) for fact in facts]
            yield [run.entry, run.dataset, run.seed, *values, f"runs/{run.key}"]


def refuse_others(out: Path) -> None:
    """Stop if a comparison would replace files that no earlier one wrote."""
    with suppress(OSError, ValueError, TypeError):
        if {"format_version", "runs"} <= set(json.loads((out / "comparison.json").read_bytes())):
            return
    for name in ("comparison.json", "leaderboard.csv", "runs.csv", "leaderboard.html"):
        if (out / name).exists():
            raise UsageError(
                f"{out / name} is not a comparison's; move it, or choose another --out"
            )
