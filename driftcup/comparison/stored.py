"""A comparison's leaderboard on disk: as CSV, as JSON and as a page."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from driftcup_scoring import document, tag

from .._util.csv_text import as_csv
from .leaderboard import Leaderboard
from .out_folder import write_files
from .standings import EntryOutcome


class Comparison(Leaderboard):
    """A leaderboard whose runs are kept in the folder `out`.

    Attributes
    ----------
    twins
        The groups of identical entries.
    overall
        Each entry's mean score over the datasets, rescaled so that chance is 0 and perfect is 1,
        best first. A bundle's leaderboard shows this as "Overall". Empty with only one dataset.
    """

    def __init__(
        self,
        runs: Sequence[EntryOutcome],
        out: Path,
        twins: Sequence[Sequence[str]] = (),
        overall: Mapping[str, float] | None = None,
    ) -> None:
        super().__init__(runs)
        self.out = out
        self.twins = list(twins)
        self.overall = dict(overall or {})

    def _remarks(self) -> list[str]:
        remarks = [f"Identical submissions: {', '.join(entries)}" for entries in self.twins]
        if self.overall:
            order = ", ".join(f"{entry} {value:.4f}" for entry, value in self.overall.items())
            remarks.append(f"By Overall, as Codabench would rank them: {order}")
        return remarks

    def folder(self, run: EntryOutcome) -> Path:
        """Return where a run's predictions, log and report are."""
        return self.out / "runs" / run.key

    def save(self, pages: Mapping[str, str]) -> None:
        """Write the leaderboard as CSV and HTML, every run as CSV and JSON, and these `pages`."""
        runs = [asdict(run) for run in self.runs]
        texts = {
            "leaderboard.csv": as_csv(self._leaderboard_rows()),
            "runs.csv": as_csv(self._run_rows()),
            "leaderboard.html": document("Leaderboard", tag("h1", "Leaderboard"), *self._html()),
            **pages,
        }
        write_files(self.out, {"runs": runs, "twins": self.twins, "overall": self.overall}, texts)

    def _leaderboard_rows(self) -> Iterable[Sequence[object]]:
        ends = ("", "_spread", "_rank", "_p_value")
        per_dataset = [dataset + end for dataset in self._datasets for end in ends]
        gaps = [name + end for name in self._datasets for end in ("_gap", "_low", "_high")]
        costs = ["seconds", "peak_memory_mb", "failures"]
        yield ["entry", "mean_rank", *per_dataset, *costs, "tied_for_first", *gaps]
        tied = set(self.tied_for_first)
        for line in self.standings:
            cells = line.cells.values()
            yield [
                line.entry,
                line.mean_rank,
                *(value for c in cells for value in (c.mean, c.spread, c.rank, c.p_value)),
                round(line.seconds, 3),
                line.peak_memory_mb,
                line.failures,
                line.entry in tied,
                *(value for c in cells for value in (c.gap, *(c.interval or (None, None)))),
            ]

    def _run_rows(self) -> Iterable[Sequence[object]]:
        facts = ["score", "metric", "status", "cause", "seconds", "peak_memory_mb"]
        yield ["entry", "dataset", "seed", *facts, "folder"]
        for run in self.runs:
            values = [getattr(run.result, fact) for fact in facts]
            yield [run.entry, run.dataset, run.seed, *values, f"runs/{run.key}"]
