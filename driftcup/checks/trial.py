"""Checking a submission by a quick run on tiny, awkward data."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from driftcup_ingestion.data.header import KINDS
from driftcup_ingestion.data.writer import Description, write_dataset
from driftcup_ingestion.errors import SubmissionError
from driftcup_ingestion.record import DatasetRecord
from driftcup_ingestion.settings import Settings
from driftcup_ingestion.submission import locate, unpack
from driftcup_ingestion.vault import refuse_own_command

from ..console import progress_printer
from ..datasets.folders import open_datasets
from ..kit import PathLike
from ..running import run_on
from .findings import Report

TIME_BUDGET = 30.0
ROWS = 120
REMEDIES = {
    "interface": "",
    "missing values": "any column can hold NaN: fill it, or use a learner that accepts it",
    "new category": "later batches bring new categories: give unknown ones a value of their own",
    "one-class batch": "a batch can hold a single class: keep earlier rows, or skip that update",
    "late class": "in a multiclass task, a class can be absent from training: return "
    "(n, info.n_classes) probabilities. --data shapes the trial like a competition's own",
}
TIMEOUT_REMEDY = (
    "the trial's data is tiny; if the model needs longer all the same, pass --time-budget"
)


def check_submission(
    path: Path, names: Sequence[str], data: PathLike | None, settings: Settings
) -> Report:
    """Name each rule that a submission breaks. `names` are the files in it, as it is packed."""
    report = Report(f"submission {path}")
    with tempfile.TemporaryDirectory(prefix="driftcup-") as temporary:
        scratch = Path(temporary)
        try:
            unpack(locate(path), scratch / "files")
            refuse_own_command(scratch / "files")
        except SubmissionError as failure:
            report.error("files", str(failure))
            return report
        if path.suffix == ".zip" and "metadata" not in names:
            report.warn("metadata", "CodaLab needs a metadata file at the top; use `driftcup pack`")
        if any(name.endswith(".predict") and "/" not in name for name in names):
            report.warn("predictions", ".predict files void the real ones; use `driftcup pack`")
        if (scratch / "files" / "requirements.txt").exists():
            report.warn(
                "image",
                "a platform installs nothing, so its image must hold what requirements.txt lists; "
                "the auto-sklearn sample needs the image of the bundle's Dockerfile",
            )
        settings = replace(settings, time_budget=settings.time_budget or TIME_BUDGET)
        for shape in _shapes(data):
            if not _Trial(path, shape, scratch, settings, report).run():
                break
    return report


def _shapes(data: PathLike | None) -> list[Description]:
    """Describe the trial's datasets: like those in `data`, or else with every kind of column."""
    if data:
        return [
            Description(
                d.name, d.feature_names or [], d.feature_types, ["c"] * d.n_classes, d.metric
            )
            for d in open_datasets(data)
        ]
    columns = [kind.lower() + copy for kind in KINDS for copy in "12"]
    kinds = [kind for kind in KINDS for _ in "12"]
    return [
        Description("trial", columns, kinds, ["0", "1"], "auc_metric"),
        Description("trial", columns, kinds, ["0", "1", "2"], "acc_metric"),
    ]


class _Trial:
    """Runs a submission on batches that each hold one awkward case, with plain ones between."""

    def __init__(
        self,
        path: Path,
        shape: Description,
        scratch: Path,
        settings: Settings,
        report: Report,
    ) -> None:
        self._path, self._shape, self._settings, self._report = path, shape, settings, report
        self._scratch = scratch

    def run(self) -> bool:
        """Try every case, starting again after one that fails. Return False if plain data fails."""
        broken = {finding.rule for finding in self._report.findings}
        cases = [case for case in REMEDIES if case not in {"interface", *broken}]
        if len(self._shape.classes) == 2 and "late class" in cases:
            cases.remove("late class")
        while cases:
            script = ["", "", *(step for case in cases for step in (case, "")), ""]
            record = self._play(script)
            if record.status == "ok":
                break
            played = script[: (record.failed_batch or 0) + 1]
            # While a class is missing, even the first plain batches are an awkward case.
            first = "late class" if "late class" in cases else "interface"
            case = next((case for case in reversed(played) if case), first)
            self._blame(case, record)
            if case == "interface" or record.status == "out_of_time":
                return False
            cases.remove(case)
        return True

    def _blame(self, rule: str, record: DatasetRecord) -> None:
        remedy = REMEDIES[rule]
        if record.status == "out_of_time":
            rule, remedy = "time", TIMEOUT_REMEDY
        parts = [
            record.cause,
            record.traceback.rstrip() or record.detail,
            remedy and f"Remedy: {remedy}",
        ]
        self._report.error(rule, "\n".join(filter(None, parts)).replace("\n", "\n    "))

    def _play(self, script: list[str]) -> DatasetRecord:
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        rng, n_classes = np.random.default_rng(0), len(self._shape.classes)
        # Until the late class arrives, the batches hold all the classes but the last.
        arrival = script.index("late class") if "late class" in script else 0
        batches = [
            self._batch(rng, number, n_classes - (number < arrival), case)
            for number, case in enumerate(script)
        ]
        write_dataset(folder / "data", self._shape, batches)
        result = run_on(
            self._path,
            open_datasets(folder / "data"),
            folder / "out",
            self._settings,
            progress_printer(quiet=True),
        )
        return result.record.datasets[0]

    def _batch(
        self, rng: np.random.Generator, number: int, n_classes: int, case: str
    ) -> tuple[list[pa.Table], np.ndarray]:
        rows = max(ROWS, 10 * n_classes)
        y = rng.permutation(rows) % (1 if case == "one-class batch" else n_classes)
        columns = {}
        for position, kind in enumerate(self._shape.kinds):
            noisy = y + rng.normal(0, 0.7, rows)
            words = np.array(["007", "b", "c"])[np.digitize(noisy, [0.3, 0.9])]
            if case == "new category":
                words = np.where(np.arange(rows) % 3, words, "123456789012345678")
            values = {
                "Time": 1_700_000_000 + number * rows + np.arange(rows),
                "Numerical": noisy.round(3),
                "Categorical": words,
                "Multi-value": np.char.add(words, np.resize(["", ",x", ",x,y"], rows)),
            }[kind]
            gaps = rng.random(rows) < (0.2 if case == "missing values" else 0)
            columns[str(position)] = pa.array(values.tolist(), mask=gaps)
        return [pa.table(columns)], y
