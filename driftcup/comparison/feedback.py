"""A page for each entry of a comparison, which can be handed back to its author alone.

A model can put labels in any text that it controls. So once it has answered a test batch, after
which labels may have reached it, its page has no more of its words than a platform's log.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from driftcup_ingestion import printable, public_details
from driftcup_scoring import DatasetScore, Markup, document, format_score, section, table, tag

from .._util.file_names import file_names
from .leaderboard import gap_of
from .out_folder import FEEDBACK
from .standings import Standing
from .stored import Comparison

LOG_CHARACTERS = 4000
MOST_SEEDS = 3


def page_names(entries: Iterable[str]) -> dict[str, str]:
    """Return where each entry's page goes, from ``--out`` on."""
    names = file_names(sorted(entries), ".html")
    return {entry: f"{FEEDBACK}/{name}" for entry, name in names.items()}


def feedback_pages(
    comparison: Comparison,
    scores: Mapping[str, DatasetScore | None],
    submissions: Mapping[str, Path],
) -> dict[str, str]:
    """Return the pages by name, from each run's scores by its key. No other entry is named."""
    runs = defaultdict(list)
    for run in comparison.runs:
        runs[run.entry].append(run)
    names = page_names(runs)
    pages = {}
    for line in comparison.standings:
        parts = [tag("h1", f"Feedback for {line.entry}"), *_standing(line, comparison)]
        shown = [run for run in runs[line.entry] if run.seed < MOST_SEEDS]
        for index, run in enumerate(shown, 1):
            if scored := scores[run.key]:
                parts += _report(scored, index, comparison.folder(run), submissions[run.entry])
            if shown[-1].seed > 0:
                parts.append(tag("p", f"That was seed {run.seed}.", class_="quiet"))
        pages[names[line.entry]] = document(line.entry, *parts)
    return pages


def _standing(line: Standing, comparison: Comparison) -> list[Markup]:
    everyone = comparison.standings
    rows = []
    place = 1 + sum(other.mean_rank < line.mean_rank for other in everyone)
    tied = sum(other.mean_rank == line.mean_rank for other in everyone)
    places = f"Place {place}" if tied == 1 else f"Tied for places {place} to {place + tied - 1}"
    for dataset, cell in line.cells.items():
        best = format_score(comparison.best_cells[dataset].mean)
        rows.append([dataset, format_score(cell.mean), f"{cell.rank:g}", best, gap_of(cell)])
    is_level = place > 1 and line.entry in comparison.tied_for_first
    level = " This data cannot tell it from the best entry." * is_level
    return [
        tag("p", f"{places} of {len(everyone)}.{level}"),
        table(["Dataset", "Score", "Rank", "Best score", "Gap (interval)"], rows),
    ]


def _report(scored: DatasetScore, index: int, folder: Path, submission: Path) -> list[Markup]:
    record = scored.record
    assert record
    if record.batches[0].status != "ok":
        log = folder / "predictions" / "logs" / f"{scored.name}.log"
        text = log.read_text("utf-8", "replace")[-LOG_CHARACTERS:] if log.is_file() else ""
        listing = tag("pre", printable(text, LOG_CHARACTERS))
        printed = tag("details", tag("summary", "The end of what the model printed"), listing)
        return [section(scored, index), printed] if text.strip() else [section(scored, index)]
    files = {path.name for path in submission.rglob("*.py")}
    places = public_details(record.traceback, record.detail, files)
    # Other metrics, such as log loss, would spell out labels to a model that probes for them.
    batches = [replace(batch, others={}) for batch in scored.batches]
    return [section(replace(scored, batches=batches), index, public=True, log=places)]
