"""Writing the score files, and the summary for a terminal."""

from __future__ import annotations

import json
import os
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

from .report import render
from .scores import DatasetScore, Scores

FORMAT_VERSION = 1
FILES = ("scores.json", "scores.txt", "batches.json", "detailed_results.html")


def write_scores(scores: Scores, folder: Path) -> None:
    """Write the platforms' two score files, the scores per batch, and the report."""
    row = scores.leaderboard_row()
    datasets = [
        {
            "name": d.name,
            "metric": d.metric,
            "score": d.score,
            "higher_is_better": d.higher_is_better,
            "batches": [*map(asdict, d.batches)],
        }
        for d in scores.datasets
    ]
    texts = (
        json.dumps(row, indent=1) + "\n",
        "".join(f"{key}: {value:.12f}\n" for key, value in row.items()),
        json.dumps({"format_version": FORMAT_VERSION, "datasets": datasets}, indent=1) + "\n",
        render(scores),
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in zip(FILES, texts):
        partial = folder / f".{name}.partial"
        partial.write_text(text, encoding="utf-8", errors="replace")
        os.replace(partial, folder / name)


def summary(scores: Scores) -> str:
    """Return a line per dataset, followed by its failures and warnings."""
    width = max(len(dataset.name) for dataset in scores.datasets)
    lines = []
    for dataset in scores.datasets:
        lines.append(headline(dataset, width))
        lines += [f"  {line}" for line in _failures(dataset)]
        lines += [f"  warning: {warning}" for warning in dataset.warnings]
    return "\n".join(lines)


def void_summary(scores: Scores) -> str:
    """Say why a submission gets no score at all."""
    records = [dataset.record for dataset in scores.datasets if dataset.record]
    return "\n".join(
        [
            "The model answered no batch, so this submission fails, and replaces no earlier one.",
            *(f"  {record.name}: {record.batches[0].cause}" for record in records),
            "The ingestion log has more. Try it before you upload, as the starting kit describes.",
        ]
    )


def headline(dataset: DatasetScore, width: int = 0) -> str:
    """Return a dataset's name, padded to `width`, with its score and what that is the mean of."""
    count = sum(batch.score is not None for batch in dataset.batches)
    return (
        f"{dataset.name:<{width}}  {dataset.score:7.4f}  {dataset.caption}, "
        f"mean of {count} batch{'' if count == 1 else 'es'}"
    )


def _failures(dataset: DatasetScore) -> list[str]:
    failed = [batch for batch in dataset.batches if not batch.valid and batch.score is not None]
    lines = []
    for cause, group in groupby(failed, lambda batch: batch.cause):
        numbers = [batch.batch for batch in group]
        which = f"batch {numbers[0]} gets" if len(numbers) == 1 else f"{len(numbers)} batches get"
        lines.append(f"{which} the worst score: {cause}")
    return lines
