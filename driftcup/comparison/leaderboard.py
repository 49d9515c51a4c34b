"""A leaderboard, as text and as HTML."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from driftcup_ingestion import UsageError, printable
from driftcup_scoring import PALETTE, Chart, Markup, format_score, fragment, table, tag

from .standings import LEVEL, Cell, EntryOutcome, friedman, standings_of

LEGEND = (
    "Scores are means over seeds (± one standard deviation). * is best on the dataset; ~ is behind "
    f"the best by no more than noise (t-test paired over batches, Holm-corrected, p ≥ {LEVEL})."
)


class Leaderboard:
    """Runs and their ranking. In Jupyter it shows itself as a table.

    Attributes
    ----------
    runs
        Every run, failures included.
    standings
        The entries, best first.
    """

    def __init__(self, runs: Sequence[EntryOutcome]) -> None:
        self.runs = list(runs)
        self.standings = standings_of(runs)
        self._datasets = list(self.standings[0].cells)
        self._failed = [run for run in runs if run.result.status != "ok" or run.result.cause]

    @property
    def ok(self) -> bool:
        """Whether every run finished."""
        return all(run.result.status == "ok" for run in self.runs)

    def batch_scores(self, dataset: str) -> pd.DataFrame:
        """Return a dataset's scores, a row per batch and a column per entry, over all seeds."""
        if dataset not in self._datasets:
            raise UsageError(f"no dataset {dataset!r}; use one of {', '.join(self._datasets)}")
        runs = [run for run in self.runs if run.dataset == dataset]
        scores = [run.result.batch_scores for run in runs]
        frame = pd.DataFrame(scores, [run.entry for run in runs], dtype=float)
        means = frame.groupby(level=0, sort=False).mean().T
        return means.set_axis(pd.RangeIndex(1, len(means) + 1, name="batch"))

    def __repr__(self) -> str:
        rows = [[printable(cell, 80) for cell in row] for row in self._table()]
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        remarks = [printable(text, 2000) for text in self._remarks()]
        failures = [
            printable("{} on {}, seed {}: {}".format(*row), 700) for row in self._failures()
        ]
        return "\n".join([*lines, "", LEGEND, self._verdict(), *remarks, *failures])

    def _remarks(self) -> list[str]:
        return []

    def _repr_html_(self) -> str:
        return fragment(*self._html())

    def _html(self) -> list[Markup]:
        header, *rows = self._table()
        unbroken = [
            [row[0], *(c.replace(" ", "\N{NO-BREAK SPACE}") for c in row[1:])] for row in rows
        ]
        parts = [table(header, unbroken), tag("p", LEGEND, " ", self._verdict(), class_="quiet")]
        parts += [tag("p", text, class_="warning") for text in self._remarks()]
        parts += [self._chart(dataset) for dataset in self._datasets]
        if self._failed:
            listing = table(["Entry", "Dataset", "Seed", "Cause"], self._failures(public=True))
            parts += [tag("h2", "Failures"), listing]
        return parts

    def _chart(self, dataset: str) -> Markup:
        """Draw the leading entries' scores, batch by batch."""
        leaders = [line.entry for line in self.standings[: len(PALETTE)]]
        scores = self.batch_scores(dataset)[leaders]
        # A failed batch's penalty would flatten the other lines, so it sits at the edge.
        failed = {run.entry for run in self._failed if run.dataset == dataset}
        whole = scores[[entry for entry in leaders if entry not in failed] or leaders]
        chart = Chart(1, len(scores), whole.stack().dropna().tolist() or [0], height=180)
        legend: list[object] = []
        for (entry, values), colour in zip(scores.items(), PALETTE):
            points = [None if pd.isna(value) else value for value in values]
            chart.line(points, colour)
            chart.dots(points, colour=colour)
            legend += [tag("span", "■\N{NO-BREAK SPACE}", style=f"color:{colour}"), f"{entry} "]
        title = f"{self._heading(dataset)}: score per batch"
        return tag("div", tag("h3", title), chart.html(title), tag("p", *legend, class_="quiet"))

    def _table(self) -> list[list[str]]:
        header = [
            "Entry",
            "Mean rank",
            *map(self._heading, self._datasets),
            "Time (s)",
            "Peak (MB)",
            "Failed",
        ]
        rows = [header] + [
            [
                line.entry,
                f"{line.mean_rank:.2f}",
                *(self._cell(line.cells[dataset], dataset) for dataset in self._datasets),
                f"{line.seconds:.1f}",
                f"{line.peak_memory_mb:.0f}",
                str(line.failures),
            ]
            for line in self.standings
        ]
        gauged = all(line.peak_memory_mb or line.failures for line in self.standings)
        return rows if gauged else [row[:-2] + row[-1:] for row in rows]  # only a sandbox has one

    def _heading(self, dataset: str) -> str:
        higher = next(run.result.higher_is_better for run in self.runs if run.dataset == dataset)
        return dataset if higher else f"{dataset} (lower is better)"

    def _cell(self, cell: Cell, dataset: str) -> str:
        text = format_score(cell.mean)
        if cell.spread is not None:
            text += f" ±{format_score(cell.spread)}"
        if cell.rank == min(line.cells[dataset].rank for line in self.standings):
            return f"{text} *"
        return f"{text} ~" if cell.p_value is None or cell.p_value >= LEVEL else text

    def _verdict(self) -> str:
        test = friedman(self.standings)
        if not test:
            return "Friedman's test across datasets needs three entries and two datasets."
        p_value, difference = test
        if p_value >= LEVEL:
            return f"Friedman's test: p = {p_value:.2g}, so the order of mean ranks may be noise."
        return (
            f"Friedman's test: p = {p_value:.2g}. Mean ranks that differ by more than "
            f"{difference:.2f} differ by more than noise (Nemenyi)."
        )

    def _failures(self, public: bool = False) -> list[tuple[str, str, int, str]]:
        """List them. A page gets passed round, so its causes are the `public` ones."""
        return [
            (r.entry, r.dataset, r.seed, r.result.public_cause if public else r.result.cause)
            for r in self._failed
        ]
