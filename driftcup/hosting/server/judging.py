"""What a Dask worker does with an entry: run it, score it, and decide what may be told."""

from __future__ import annotations

import json
import math
import platform
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, Optional

from driftcup_ingestion import (
    HARNESS_ERROR,
    MOVE_TMPDIR,
    ONLY,
    Disclosure,
    Settings,
    UsageError,
    claim_cores,
    progress_printer,
)
from driftcup_scoring import DIGITS, DatasetScore, Shown, rounded

from ..._util.staging import temporary_folder
from ...comparison.jobs import snapshot
from ...data.opening import open_datasets
from ...data.scorers import scorer_of
from ...running.run import RunResult, run_on

LEAST_FREE_BYTES = 64 << 20  # with less, a model could fail for no fault of its own
EARLIER_FAILURE = "FAILED in an earlier run, whose scores stand unless the organiser repeats it"
# A batch's score, and whether the model answered it.
Mark = tuple[Optional[float], bool]


@dataclass(frozen=True)
class Task:
    """One run of an entry on the datasets in `data`, in a phase of this `role`.

    Attributes
    ----------
    runs, unfinished
        Where its folder goes, and where that is written.
    kept
        The marks that stand whatever this run gives, by dataset and by batch from 1.
    """

    number: int
    submission: Path
    data: Path
    role: str
    settings: Settings
    hidden: tuple[Path, ...]
    runs: Path
    unfinished: Path
    kept: Mapping[str, Mapping[int, Mark]]


@dataclass(frozen=True)
class Verdict:
    """What a run came to. Its team may see all but the `folder` and the exact `marks`.

    Attributes
    ----------
    score, merit
        The dataset's rounded score, or Overall for several; and the same with higher as better.
    is_void
        Whether the model answered no batch.
    """

    shown: list[Shown]
    score: float
    merit: float
    seconds: int
    is_void: bool
    marks: dict[str, list[Mark]]
    is_higher_better: dict[str, bool]
    folder: str

    def line(self) -> dict[str, Any]:
        """Return what a board shows of it."""
        cells = [shown.score for shown in self.shown]
        return {
            "score": self.score,
            "cells": [f"{self.score:.{DIGITS}f}", *cells] if cells[1:] else cells,
            "seconds": self.seconds,
            "is_whole": not any(shown.failure for shown in self.shown),
        }

    def as_json(self) -> str:
        """Return it as the database has it."""
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Verdict:
        """Undo `as_json`."""
        stored = json.loads(text)
        return cls(**{**stored, "shown": [Shown(**shown) for shown in stored["shown"]]})

    @classmethod
    def given_up(cls) -> Verdict:
        """Return the verdict on an entry under which the server failed again and again."""
        failure = "FAILED: the server could not run this entry; tell the organiser"
        return cls([Shown("", "", "", failure, "", [], [])], 0, 0, 0, True, {}, {}, "")


def judge(task: Task) -> Verdict:
    """Run a task on cores of its own. Trouble that is not the entry's fault is raised."""
    if not (task.submission.is_file() and task.data.is_dir()):
        raise UsageError(
            f"the worker on {platform.node()} cannot see {task.submission} and {task.data}; "
            "workers need the server's folder under the same path"
        )
    _need_room()
    datasets = open_datasets(task.data)
    # An attempt has its own folder, in case a worker that was given up is still at it.
    attempt = Path(tempfile.mkdtemp(prefix=f"{task.number}-", dir=task.unfinished))
    try:
        with temporary_folder() as store, claim_cores(task.settings.cores, wait=True):
            files, _ = snapshot(task.submission, task.hidden, store)
            quiet = progress_printer(quiet=True)
            run = run_on(files, datasets, attempt, task.settings, quiet, task.hidden)
            told = list(Disclosure(files, task.role).tell(run.record))
        if not run.ok:
            _need_room()
        for played in run.record.datasets:
            if played.status == HARNESS_ERROR:
                raise RuntimeError(f"{played.cause}\n{played.traceback}")
        for path in attempt.rglob("*.predict"):
            path.unlink()
        attempt.rename(task.runs / attempt.name)
    finally:
        shutil.rmtree(attempt, ignore_errors=True)
    scores = []
    for dataset, scored, public in zip(datasets, run.details.datasets, told):
        assert scored.record
        record = replace(scored.record, **asdict(public))
        scored = _with_kept(replace(scored, record=record), task.kept.get(dataset.name, {}))
        if datasets[1:]:  # from the rounded score, or it would give the other digits away
            scored = replace(scored, skill=scorer_of(dataset).skill(scored))
        scores.append(scored)
    return _verdict(scores, run, task.role, attempt.name)


def _need_room() -> None:
    if shutil.disk_usage(tempfile.gettempdir()).free < LEAST_FREE_BYTES:
        raise UsageError(f"{tempfile.gettempdir()} on {platform.node()} is full; {MOVE_TMPDIR}")


def _with_kept(scored: DatasetScore, kept: Mapping[int, Mark]) -> DatasetScore:
    """Put the marks that stand in the place of this run's, and round the mean."""
    batches = [
        replace(batch, score=kept[batch.batch][0], valid=kept[batch.batch][1])
        if batch.batch in kept
        else batch
        for batch in scored.batches
    ]
    mean = fmean([batch.score for batch in batches if batch.score is not None] or [0.0])
    merged = replace(scored, batches=batches, score=rounded(mean, scored.chance, DIGITS))
    if scored.record and bool(merged.failures()) != bool(scored.failures()):
        failure = EARLIER_FAILURE if merged.failures() else ""
        return replace(merged, record=replace(scored.record, public_failure=failure))
    return merged


def _verdict(scores: Sequence[DatasetScore], run: RunResult, role: str, folder: str) -> Verdict:
    if scores[1:]:
        score = merit = round(fmean(scored.skill for scored in scores), DIGITS)
    else:
        score = scores[0].score
        merit = score if scores[0].higher_is_better else -score
    records = run.record.datasets
    return Verdict(
        # Nothing follows the final phase, so what it shows by batch can be of no use to a model.
        shown=[Shown.of(scored, decides=role == ONLY) for scored in scores],
        score=score,
        merit=merit,
        seconds=math.ceil(sum(record.seconds for record in records)),
        is_void=all(record.batches[0].status != "ok" for record in records),
        marks={one.name: [(batch.score, batch.valid) for batch in one.batches] for one in scores},
        is_higher_better={one.name: one.higher_is_better for one in scores},
        folder=folder,
    )
