"""Writing the score files, and the summary for a terminal."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from .readers import ScoringError
from .report import hosted
from .report.local import render
from .report.page import format_score
from .scorer import DatasetScore
from .scores import RunScores

FORMAT_VERSION = 1
# The first shows whose the others are.
SCORE_FILES = ("batches.json", "scores.json", "scores.txt", "detailed_results.html")


def write_scores(scores: RunScores, folder: Path) -> None:
    """Write the platforms' two score files and the report, and locally the scores per batch."""
    row = scores.leaderboard_row()
    is_hosted = scores.run.hosted
    spell = partial(np.format_float_positional, trim="0") if is_hosted else "{:.12f}".format
    texts = (
        "" if is_hosted else _batches(scores),
        json.dumps(row, indent=1) + "\n",
        "".join(f"{key}: {spell(value)}\n" for key, value in row.items()),
        hosted.render(scores) if is_hosted else render(scores),
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in zip(SCORE_FILES, texts):
        if text:
            unfinished = folder / f".{name}.partial"
            unfinished.write_text(text, encoding="utf-8", errors="replace")
            os.replace(unfinished, folder / name)


def _batches(scores: RunScores) -> str:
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
    return json.dumps({"format_version": FORMAT_VERSION, "datasets": datasets}, indent=1) + "\n"


def refuse_others(folder: Path) -> None:
    """Stop if the score files would replace files that no scorer of ours wrote."""
    with suppress(OSError, ValueError, TypeError, RecursionError):
        if set(json.loads((folder / SCORE_FILES[0]).read_bytes())) == {
            "format_version",
            "datasets",
        }:
            return
    for path in (folder / name for name in SCORE_FILES):
        if os.path.lexists(path):
            raise ScoringError(f"{path} is in the way; move it, or choose another output folder")


def summary(scores: RunScores) -> str:
    """Return a line per dataset, followed by its failures and warnings."""
    width = max(len(dataset.name) for dataset in scores.datasets)
    lines = []
    for dataset in scores.datasets:
        lines.append(headline(dataset, width))
        lines += [f"  {line}" for line in dataset.failures()]
        lines += [f"  warning: {warning}" for warning in dataset.warnings]
    return "\n".join(lines)


def headline(dataset: DatasetScore, width: int = 0) -> str:
    """Return a dataset's name, padded to `width`, with its score and what that is the mean of."""
    count = sum(batch.score is not None for batch in dataset.batches)
    return (
        f"{dataset.name:<{width}}  {format_score(dataset.score):>7}  {dataset.caption}, "
        f"mean of {count} batch{'' if count == 1 else 'es'}"
    )
