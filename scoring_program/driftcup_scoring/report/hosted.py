"""The page and the log that a platform shows.

Anyone may read them, and a model can spell out labels in any figure that it can steer. So they have
each dataset's rounded score and status, and the duration. Only a phase that decides nothing adds
the score by batch.
"""

from __future__ import annotations

from dataclasses import dataclass

from ..provenance import UNSIGNED
from ..rounding import BATCH_DIGITS, DIGITS, decimals, rounded
from ..scorer import DatasetScore
from ..scores import RunScores
from .chart import BLUE, Chart
from .page import Markup, document, table, tag

UNSCORABLE = "FAILED: the metric could not score some of the predictions"
PENALTY = "What was left unanswered gets the worst score."
DECIDES = "This phase decides the ranking, so it shows nothing finer."
VOID = "The model answered no batch, so this submission fails, and replaces no earlier one."


@dataclass(frozen=True)
class Shown:
    """All that is shown of a dataset. `by_batch` has None for a batch without a score."""

    name: str
    caption: str
    score: str
    failure: str
    details: str
    notes: list[str]
    by_batch: list[float | None]

    @classmethod
    def of(cls, dataset: DatasetScore, decides: bool) -> Shown:
        """Take it from a dataset's scores."""
        record = dataset.record
        chance = dataset.chance
        failure = record.public_failure if record else f"FAILED: {UNSIGNED}"
        by_batch = [
            rounded(b.score, chance, BATCH_DIGITS) if b.valid and b.score is not None else None
            for b in ([] if decides else dataset.batches)
        ]
        places = max(0, decimals(dataset.score, chance, DIGITS))
        return cls(
            name=dataset.name,
            caption=dataset.caption,
            score=f"{dataset.score:.{places}f}",
            failure=failure or (UNSCORABLE if dataset.failures() else ""),
            details=record.public_details if record else "",
            notes=list(record.public_notes) if record else [],
            by_batch=by_batch,
        )

    def lines(self, is_void: bool) -> list[str]:
        """Return it as a log has it. A run that `is_void` has no score."""
        lines = [self.name if is_void else f"{self.name}  {self.score}  {self.caption}"]
        if self.failure:
            lines.append(f"  {self.failure}" + ("" if is_void else f". {PENALTY}"))
        lines += [f"    {line}" for line in self.details.splitlines()]
        return lines + [f"  note: {note}" for note in self.notes]


def summary(scores: RunScores) -> str:
    """Return the scorer's log."""
    is_void = scores.run.is_void()
    lines = [VOID] if is_void else []
    lines += [line for shown in _shown(scores) for line in shown.lines(is_void)]
    return "\n".join(lines)


def render(scores: RunScores) -> str:
    """Return the page."""
    duration = f"Duration: {scores.leaderboard_row()['Duration']} s."
    only_this = DECIDES if scores.run.decides else ""
    sections = map(_section, _shown(scores))
    footer = tag("p", duration, " ", only_this, class_="quiet")
    return document("driftcup results", tag("h1", "Results"), footer, *sections)


def _shown(scores: RunScores) -> list[Shown]:
    return [Shown.of(dataset, scores.run.decides) for dataset in scores.datasets]


def _section(shown: Shown) -> Markup:
    parts = [tag("h2", f"{shown.name}: {shown.score}"), tag("p", shown.caption, class_="quiet")]
    if shown.failure:  # its details stay in the logs, which only the participant can open
        parts.append(tag("p", f"{shown.failure}. {PENALTY}", class_="failure"))
    parts += [tag("p", note, class_="warning") for note in shown.notes]
    if answered := [value for value in shown.by_batch if value is not None]:
        chart = Chart(1, len(shown.by_batch), answered, height=160)
        chart.line(shown.by_batch, BLUE)
        chart.dots(shown.by_batch)
        rows = (
            (number, "none" if value is None else f"{value:g}")
            for number, value in enumerate(shown.by_batch, 1)
        )
        listing = tag("details", tag("summary", "Every batch"), table(["Batch", "Score"], rows))
        parts += [tag("h3", "Score per batch"), chart.html("Score per batch"), listing]
    return tag("section", *parts)
