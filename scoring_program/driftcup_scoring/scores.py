"""Scoring a run: every dataset in a folder of predictions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from .metrics import REGRESSION
from .provenance import PredictionFolder, open_run
from .readers import PredictionError, Reference
from .rounding import DIGITS, rounded
from .scorer import DatasetScore, open_scorer


@dataclass(frozen=True)
class RunScores:
    """The scores of one run, with datasets in alphabetical order."""

    datasets: list[DatasetScore]
    run: PredictionFolder

    def leaderboard_row(self) -> dict[str, float]:
        """Return what the platforms read: ``set1_score``, ``set2_score``, ..., ``Duration``.

        A bundle with several columns ranks by ``overall``, the mean of the datasets' `skill`.
        """
        # A column that this phase has no dataset for is 0 for everyone; n/a would upset the order.
        values = [dataset.score for dataset in self.datasets]
        values += [0.0] * (self.run.columns - len(values))
        row = {f"set{index}_score": value for index, value in enumerate(values, 1)}
        if self.run.columns > 1:
            row["overall"] = round(fmean(dataset.skill for dataset in self.datasets), DIGITS)
        duration = self.run.duration()
        return {**row, "Duration": math.ceil(duration) if self.run.hosted else duration}


def score_run(references: Sequence[Reference], predictions: Path) -> RunScores:
    """Score a folder of predictions against the datasets' solutions."""
    run = open_run(predictions, references[0].folder)
    return RunScores([_score_dataset(reference, run) for reference in references], run)


def _score_dataset(reference: Reference, run: PredictionFolder) -> DatasetScore:
    record = run.dataset(reference.name)
    warnings = []
    name = reference.info.get("metric") or (record.metric if record else "")
    if not name:
        name = "r2_metric" if reference.info.get("task") == REGRESSION else "auc_metric"
        warnings.append(f"no {reference.name}_public.info names a metric, so {name} is used")
    scorer = open_scorer(reference, name)
    batches = []
    for number in range(1, len(reference.solutions) + 1):
        try:
            values = run.predictions(reference.name, number)
            batches.append(scorer.score(number, values, others=not run.hosted))
        except PredictionError as error:
            batches.append(scorer.fail(number, str(error)))
    score = scorer.average(batches, record, warnings)
    if run.hosted:  # before the skill is worked out, or that would give the other digits away
        score = replace(score, score=rounded(score.score, score.chance, DIGITS))
    return replace(score, skill=scorer.skill(score)) if run.columns > 1 else score
