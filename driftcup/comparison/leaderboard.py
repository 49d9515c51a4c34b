"""A leaderboard, as text and as HTML."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from driftcup_ingestion import UsageError, printable
from driftcup_scoring import PALETTE, Markup, format_score, fragment, table, tag

from .._util.line_charts import line_chart
from .._util.text_tables import aligned, gap_text
from ..uncertainty import LEAST_BATCHES, LEVEL
from .standings import Cell, EntryOutcome, friedman, standings_of

LEGEND = (
    "Scores are means over seeds (± one standard deviation). * is best on the dataset; ~ cannot be "
    f"told from the best. A gap is real if its {1 - LEVEL:.0%} interval lies above 0."
)
NAMED = 12  # entries in a sentence


class Leaderboard:
    """Runs and their ranking. In Jupyter it shows itself as a table.

    Attributes
    ----------
    runs
        Every run, failures included.
    standings
        The entries, best first.
    best_cells
        For each dataset, the cell of the entry that is best on it.
    """

    def __init__(self, runs: Sequence[EntryOutcome]) -> None:
        self.runs = list(runs)
        self.standings = standings_of(runs)
        self._datasets = list(self.standings[0].cells)
        self.best_cells = {
            name: min((line.cells[name] for line in self.standings), key=lambda cell: cell.rank)
            for name in self._datasets
        }
        self._failed = [run for run in runs if run.result.status != "ok" or run.result.cause]

    @property
    def ok(self) -> bool:
        """Whether every run finished."""
        return all(run.result.status == "ok" for run in self.runs)

    @cached_property
    def _friedman_test(self) -> tuple[float, float] | None:
        return friedman(self.standings)

    @property
    def tied_for_first(self) -> list[str]:
        """The entries that this data cannot tell from the best, which is the first of them.

        Over several datasets, these are the entries that are really behind the best on no more
        datasets than the leader is, unless their mean rank is really worse than the leader's.
        """
        leader = self.standings[0]
        p_value, difference = self._friedman_test or (1.0, 0.0)
        return [
            line.entry
            for line in self.standings
            if line.losses <= leader.losses
            and (p_value >= LEVEL or line.mean_rank - leader.mean_rank <= difference)
        ]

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
        lines = [line for rows in self._tables() for line in [*aligned(rows), ""]]
        remarks = [printable(text, 2000) for text in [*self._verdicts(), *self._remarks()]]
        failures = [
            printable("{} on {}, seed {}: {}".format(*row), 700) for row in self._failures()
        ]
        return "\n".join([*lines, LEGEND, *remarks, *failures])

    def _remarks(self) -> list[str]:
        return []

    def _repr_html_(self) -> str:
        return fragment(*self._html())

    def _html(self) -> list[Markup]:
        parts = list(map(_unbroken, self._tables()))
        parts += [tag("p", LEGEND, class_="quiet"), *(tag("p", text) for text in self._verdicts())]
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
        title = f"{self._heading(dataset)}: score per batch"
        span = whole.stack().dropna().tolist()
        return tag("div", tag("h3", title), line_chart(dict(scores.items()), 1, 180, title, span))

    def _table(self) -> list[list[str]]:
        """Lay the standings out. The gaps on a single dataset fit in too."""
        alone = self._datasets if len(self._datasets) == 1 else []
        header = [
            "Entry",
            "Mean rank",
            *map(self._heading, self._datasets),
            *("Gap (interval)" for _ in alone),
            "Time (s)",
            "Peak (MB)",
            "Failed",
        ]
        rows = [header] + [
            [
                line.entry,
                f"{line.mean_rank:.2f}",
                *(self._cell(line.cells[dataset], dataset) for dataset in self._datasets),
                *(gap_of(line.cells[dataset]) for dataset in alone),
                f"{line.seconds:.1f}",
                f"{line.peak_memory_mb:.0f}",
                str(line.failures),
            ]
            for line in self.standings
        ]
        gauged = all(line.peak_memory_mb or line.failures for line in self.standings)
        return rows if gauged else [row[:-2] + row[-1:] for row in rows]  # only a sandbox has one

    def _tables(self) -> list[list[list[str]]]:
        """Return the standings, and on several datasets the gaps in a table of their own."""
        if min(len(self._datasets), len(self.standings)) < 2:
            return [self._table()]
        rows = [[line.entry, *map(gap_of, line.cells.values())] for line in self.standings]
        return [self._table(), [["Gap (interval)", *self._datasets], *rows]]

    def _heading(self, dataset: str) -> str:
        higher = next(run.result.higher_is_better for run in self.runs if run.dataset == dataset)
        return dataset if higher else f"{dataset} (lower is better)"

    def _cell(self, cell: Cell, dataset: str) -> str:
        text = format_score(cell.mean)
        if cell.spread is not None:
            text += f" ±{format_score(cell.spread)}"
        if cell.rank == self.best_cells[dataset].rank:
            return f"{text} *"
        return text if cell.is_behind else f"{text} ~"

    def _verdicts(self) -> list[str]:
        """Say who is first, where that cannot be told, and whether the ranks differ."""
        if len(self.standings) < 2:
            return []
        short = [name for name, cell in self.best_cells.items() if not cell.interval]
        tied = self.tied_for_first
        names = ", ".join(tied[:NAMED]) + f" and {len(tied) - NAMED} more" * (len(tied) > NAMED)
        sentences = [f"Tied for first: {names}." if tied[1:] else f"Alone in first place: {names}."]
        if short:
            sentences.append(
                f"There are too few batches to tell whether a gap is real on {', '.join(short)}; "
                f"it takes at least {LEAST_BATCHES} that are scored."
            )
        return sentences + ([self._friedman()] if len(self._datasets) > 1 else [])

    def _friedman(self) -> str:
        test = self._friedman_test
        if not test:
            return "Friedman's test across datasets needs three entries."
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


def gap_of(cell: Cell) -> str:
    """Write a cell's gap. The best has none."""
    return gap_text(cell.gap, cell.interval) if cell.gap or cell.p_value is not None else ""


def _unbroken(rows: list[list[str]]) -> Markup:
    header, *body = rows
    lines = [[row[0], *(c.replace(" ", "\N{NO-BREAK SPACE}") for c in row[1:])] for row in body]
    return table(header, lines)
