"""A page for each entry of a comparison, which can be handed back to its author alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from driftcup_scoring.page import Markup, document, table, tag
from driftcup_scoring.report import section
from driftcup_scoring.scores import DatasetScore

from ..console import printable
from ..files import file_names
from ..staging import staged
from .ranking import EntryOutcome, Standing
from .stored import Comparison

LOG_CHARACTERS, MOST_SEEDS = 4000, 3
MARK = '<a id="driftcup-feedback"></a>'


def write_feedback(comparison: Comparison, scores: Mapping[str, DatasetScore | None]) -> None:
    """Write ``feedback/ENTRY.html`` from each run's scores, by its key. No other entry is named."""
    folder, runs = comparison.out / "feedback", defaultdict(list)
    for run in comparison.runs:
        runs[run.entry].append(run)
    names = file_names(sorted(runs), ".html")
    for path in folder.glob("*.html"):  # of entries that are no longer there
        if path.name not in names.values() and MARK.encode() in path.read_bytes():
            path.unlink()
    for line in comparison.standings:
        parts = [
            Markup(MARK),
            tag("h1", f"Feedback for {line.entry}"),
            *_standing(line, comparison),
        ]
        shown = [run for run in runs[line.entry] if run.seed < MOST_SEEDS]
        for index, run in enumerate(shown, 1):
            if scored := scores[run.key]:
                parts.append(section(scored, index))
            parts += _remarks(run, comparison, several=shown[-1].seed > 0)
        with staged(folder / names[line.entry]) as partial:
            partial.write_bytes(document(line.entry, *parts).encode(errors="replace"))


def _standing(line: Standing, comparison: Comparison) -> list[Markup]:
    everyone, rows = comparison.standings, []
    place = 1 + sum(other.mean_rank < line.mean_rank for other in everyone)
    tied = sum(other.mean_rank == line.mean_rank for other in everyone)
    places = f"Place {place}" if tied == 1 else f"Tied for places {place} to {place + tied - 1}"
    for dataset, cell in line.cells.items():
        best = min((other.cells[dataset] for other in everyone), key=lambda other: other.rank)
        rows.append([dataset, f"{cell.mean:.4f}", f"{cell.rank:g}", f"{best.mean:.4f}"])
    return [
        tag("p", f"{places} of {len(everyone)}."),
        table(["Dataset", "Score", "Rank", "Best score"], rows),
    ]


def _remarks(run: EntryOutcome, comparison: Comparison, several: bool) -> list[Markup]:
    parts = [tag("p", f"That was seed {run.seed}.", class_="quiet")] if several else []
    log = comparison.folder(run) / "predictions" / "logs" / f"{run.dataset}.log"
    text = log.read_text("utf-8", "replace")[-LOG_CHARACTERS:] if log.is_file() else ""
    if text.strip():
        listing = tag("pre", printable(text, LOG_CHARACTERS))
        parts.append(tag("details", tag("summary", "The end of what the model printed"), listing))
    return parts
