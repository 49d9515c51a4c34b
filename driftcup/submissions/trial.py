"""Checking a submission by a quick run on tiny, awkward data."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from driftcup.data.label_times import by_time
from driftcup.data.writer import Description, write_dataset
from driftcup_ingestion import (
    HARNESS_ERROR,
    INFO_SUFFIX,
    KINDS,
    DatasetRecord,
    Settings,
    SubmissionError,
    UsageError,
    find_datasets,
    locate,
    progress_printer,
    read_header,
    refuse_own_command,
    run_in_sandbox,
    unpack,
)
from driftcup_scoring import is_own, score_run

from .. import kit
from .._util.check_report import Finding, Report
from .._util.staging import temporary_folder
from ..data.opening import open_datasets, practice_datasets
from ..data.scorers import reference_of
from ..kit import PathLike
from .hand_ins import rival_models
from .source_rules import check_source

TIME_BUDGET = 30.0
ROWS = 120
LATE_BATCHES = 7
ON_UPDATE = ("no-update", "whole-batches")  # the events that are worth a warning
STEPS = "whose batches reach predict in steps, perhaps of one row, "
REMEDIES = {
    "interface": "",
    "missing values": "any column can hold NaN: fill it, or use a learner that accepts it",
    "new category": "later batches bring new categories: give unknown ones a value of their own",
    "one-class batch": "a batch can hold a single class: keep earlier rows, or skip that update",
    "late class": "in a multiclass task, a class can be absent from training: return "
    "(n, info.n_classes) probabilities. --data shapes the trial like a competition's own",
    "late labels": "update gets rows of an earlier batch, perhaps only one, and is called any "
    "number of times between two batches: learn from its own X, and see info.batch",
}
TIMEOUT_REMEDY = (
    "the trial's data is tiny; if the model needs longer all the same, pass --time-budget"
)


def check_submission(
    path: Path,
    names: Sequence[str],
    data: PathLike | None,
    settings: Settings,
    image: str | None = None,
) -> Report:
    """Name each rule that a submission breaks. `names` are the files in it, as it is packed."""
    report = Report(f"submission {path}")
    with temporary_folder() as temporary:
        scratch = temporary
        try:
            unpack(locate(path), scratch / "files")
            refuse_own_command(scratch / "files")
            check_source(scratch / "files", image, report)
        except SubmissionError as failure:
            report.error("files", str(failure))
            return report
        if rivals := rival_models(path):
            report.warn("files", f"{rivals}; hand in one")
        if path.suffix == ".zip" and "metadata" not in names and not settings.untrusted:
            report.warn("metadata", "CodaLab needs a metadata file at the top; use `driftcup pack`")
        if any(name.endswith(".predict") and "/" not in name for name in names):
            report.warn("predictions", ".predict files void the real ones; use `driftcup pack`")
        settings = replace(settings, time_budget=settings.time_budget or TIME_BUDGET)
        for shape in _shapes(data):
            if not _Trial(path, shape, scratch, settings, report).run():
                break
    return report


@dataclass(frozen=True)
class _Shape:
    """A trial's dataset. A failure on it is told with `context`, and is an error if `binding`."""

    description: Description
    delay: int | None
    context: str
    binding: bool = True
    is_given: bool = False


def _shapes(data: PathLike | None) -> list[_Shape]:
    """Describe the trial's datasets: like `data`, or of every column kind for the kit's tasks."""
    if given := open_datasets(data) if data is not None and str(data) else practice_datasets():
        return [
            _Shape(
                Description(
                    d.name,
                    d.feature_names or [],
                    d.feature_types,
                    ["c"] * (d.n_classes or 0),
                    d.metric,
                    category_order=d.category_order,
                    step=d.step,
                ),
                d.label_delay,
                f"on data like {d.name}, {STEPS if d.step else ''}",
                is_given=True,
            )
            for d in given
        ]
    in_kit = {2}
    with suppress(UsageError):
        headers = map(read_header, kit.sample("sample_data").glob(f"*/*{INFO_SUFFIX}"))
        in_kit = {min(header.n_classes or 0, 3) for header in headers} or in_kit
    columns = [kind.lower() + copy for kind in KINDS for copy in "12"]
    kinds = [kind for kind in KINDS for _ in "12"]
    tasks = {2: ("auc", ""), 3: ("acc", "with three classes"), 0: ("r2", "in regression")}
    return [
        _Shape(
            Description("trial", columns, kinds, ["c"] * count, f"{metric}_metric"),
            0,
            context
            and f"{context}{'' if count in in_kit else ', which no dataset of the kit has'}: ",
            count in in_kit,
        )
        for count, (metric, context) in tasks.items()
        if count or count in in_kit
    ]


class _Trial:
    """Runs a submission on batches that each hold one awkward case, with plain ones between."""

    def __init__(
        self, path: Path, shape: _Shape, scratch: Path, settings: Settings, report: Report
    ) -> None:
        self._path = path
        self._settings = settings
        self._report = report
        self._scratch = scratch
        self._kind = shape
        self._shape = shape.description
        self._delay = shape.delay

    def run(self) -> bool:
        """Try every case, starting again after one that fails. Return False if plain data fails."""
        broken = {finding.rule for finding in self._report.findings}
        unlike = {0: ("one-class batch", "late class"), 2: ("late class",)}
        skipped = {"interface", "late labels", *broken, *unlike.get(len(self._shape.classes), ())}
        cases = [case for case in REMEDIES if case not in skipped]
        while cases:
            script = ["", "", *(step for case in cases for step in (case, "")), ""]
            record = self._play(script, delay=0)
            if record.status == "ok":
                break
            played = script[: (record.failed_batch or 0) + 1]
            case = next((case for case in reversed(played) if case), "interface")
            # The first batches lack the late class, so only plain ones can show who is to blame.
            if record.status != "out_of_time" and (case != "interface" or "late class" in cases):
                plain = self._play([""] * (len(played) + 2), delay=0)
                if plain.status != "ok":
                    case = "interface"
                    record = plain
                elif case == "interface":
                    case = "late class"
            self._blame(case, record)
            if case == "interface" or record.status == "out_of_time":
                return False
            cases.remove(case)
        if self._delay != 0 and "late labels" not in broken:
            record = self._play([""] * LATE_BATCHES, self._delay and min(self._delay, 3))
            if record.status != "ok":
                self._blame("late labels", record)
        return True

    def _blame(self, rule: str, record: DatasetRecord) -> None:
        remedy = REMEDIES[rule]
        if record.status == "out_of_time":
            rule = "time"
            remedy = TIMEOUT_REMEDY
        if record.status == HARNESS_ERROR:
            rule = "driftcup"
            remedy = ""
        if rule == "interface" and not self._kind.is_given and "KeyError" in record.detail:
            remedy = "if the model needs a dataset's own columns, name that dataset with --data"
        parts = [
            self._kind.context + record.cause,
            record.traceback.rstrip() or record.detail,
            remedy and f"Remedy: {remedy}",
        ]
        tell = self._report.error if self._kind.binding else self._report.warn
        tell(rule, "\n".join(filter(None, parts)).replace("\n", "\n    "))

    def _play(self, script: list[str], delay: int | None) -> DatasetRecord:
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        rng = np.random.default_rng(0)
        n_classes = len(self._shape.classes)
        # Until the late class arrives, the batches hold all the classes but the last.
        arrival = script.index("late class") if "late class" in script else 0
        rows = max(ROWS, 10 * n_classes)
        # Sizes differ where labels are late, so that pairing them with the wrong batch shows.
        sizes = [rows if delay == 0 else rows + number for number in range(len(script))]
        batches = [
            self._batch(rng, number, size, n_classes - (number < arrival), case)
            for number, (size, case) in enumerate(zip(sizes, script))
        ]
        arrivals = _trickle(sizes) if delay is None else []
        steps = [np.array([20, 1, size - 21]) for size in sizes[1:] if self._shape.step]
        write_dataset(
            folder / "data",
            replace(self._shape, label_delay=delay or 0, arrivals=arrivals, steps=steps),
            batches,
        )
        datasets = find_datasets(folder / "data")
        echo = progress_printer(quiet=True)
        (record,) = run_in_sandbox(
            self._path, datasets, folder / "out", self._settings, echo
        ).datasets
        warnings = [("update", e.message) for e in record.events if e.kind in ON_UPDATE][:1]
        if self._kind.is_given and not is_own(self._shape.metric):
            (scored,) = score_run([*map(reference_of, datasets)], folder / "out").datasets
            warnings += [("predictions", batch.doubt) for batch in scored.batches if batch.doubt][
                :1
            ]
        for rule, text in warnings:
            if Finding("warning", rule, text) not in self._report.findings:
                self._report.warn(rule, text)
        return record

    def _batch(
        self, rng: np.random.Generator, number: int, rows: int, n_classes: int, case: str
    ) -> tuple[list[pa.Table], np.ndarray]:
        y: np.ndarray
        if n_classes:
            y = rng.permutation(rows) % (1 if case == "one-class batch" else n_classes)
        else:
            y = rng.gamma(4, 0.25, rows).round(3)
        columns = {}
        for position, kind in enumerate(self._shape.kinds):
            noisy = y + rng.normal(0, 0.7, rows)
            words = np.array(["007", "b", "c"])[np.digitize(noisy, [0.3, 0.9])]
            if case == "new category":
                words = np.where(np.arange(rows) % 3, words, "123456789012345678")
            values = {
                "Time": 1_700_000_000 + 2 * number * rows + np.arange(rows),
                "Numerical": noisy.round(3),
                "Categorical": words,
                "Multi-value": np.char.add(words, np.resize(["", ",x", ",x,y"], rows)),
            }[kind]
            missing = rng.random(rows) < (0.2 if case == "missing values" else 0)
            columns[str(position)] = pa.array(values.tolist(), mask=missing)
        return [pa.table(columns)], y


def _trickle(sizes: list[int]) -> list[np.ndarray]:
    """Let each batch's labels arrive in three parts, the last a single row, and some never."""
    starts = np.arange(1, len(sizes))
    lags = [np.append(np.resize([0, 0, 0, 1, 1, np.nan, 0], size - 1), 2) for size in sizes]
    return [by_time(number, number + 1 + lag, starts) for number, lag in enumerate(lags)]
