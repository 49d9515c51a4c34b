"""Checking a submission by a quick run on tiny, awkward data."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from driftcup_ingestion.dataset import KINDS, TEXT_KINDS, find_datasets
from driftcup_ingestion.errors import SubmissionError
from driftcup_ingestion.record import DatasetRecord
from driftcup_ingestion.submission import locate, unpack
from driftcup_ingestion.vault import refuse_own_command

from .findings import Report
from .kit import PathLike
from .running import run
from .writing import Description, write_dataset

TIME_BUDGET = 30.0
ROWS = 120
REMEDIES = {
    "interface": "",
    "missing values": "any column can hold NaN: fill it, or use a learner that accepts it",
    "new category": "later batches bring new categories: give unknown ones a value of their own",
    "one-class batch": "a batch can hold a single class: keep earlier rows, or skip that update",
    "late class": "in a multiclass task, a class can be absent from training: return "
    "(n, info.n_classes) probabilities. --data limits the trial to a competition's own tasks",
}
TIMEOUT_REMEDY = (
    "the trial's data is tiny; if the model needs longer all the same, pass --time-budget"
)


def check_submission(
    path: Path, names: Sequence[str], data: PathLike | None, settings: dict[str, Any]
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
        datasets = find_datasets(Path(data)) if data else []
        kinds = [k for k in KINDS if not data or any(k in d.feature_types for d in datasets)]
        trial = _Trial(path, kinds, scratch, {"time_budget": TIME_BUDGET, **settings}, report)
        cases = ["missing values", "new category", "one-class batch"]
        if trial.run(2, cases) and (not data or any(d.n_classes > 2 for d in datasets)):
            trial.run(3, ["late class"])
    return report


class _Trial:
    """Runs a submission on batches that each hold one awkward case, with plain ones between."""

    def __init__(
        self, path: Path, kinds: list[str], scratch: Path, settings: dict[str, Any], report: Report
    ) -> None:
        self._path, self._kinds, self._settings, self._report = path, kinds, settings, report
        self._scratch = scratch

    def run(self, n_classes: int, cases: list[str]) -> bool:
        """Try every case, starting again after one that fails. Return False if plain data fails."""
        late = "late class" in cases
        while True:
            script = ["", "", *(step for case in cases for step in (case, "")), ""]
            record = self._play(n_classes, script, late)
            if record.status == "ok":
                return True
            done = sum(batch.status == "ok" for batch in record.batches)
            in_play = done + (", update:" not in record.cause) if record.cause[0] == "b" else 0
            case = next((case for case in reversed(script[: in_play + 1]) if case), "")
            self._blame(case or ("late class" if late else "interface"), record)
            if not case or late or record.status == "out_of_time":
                return bool(case) and record.status != "out_of_time"
            cases = cases[cases.index(case) + 1 :]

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

    def _play(self, n_classes: int, script: list[str], late: bool) -> DatasetRecord:
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        rng = np.random.default_rng(0)
        # Until the late class arrives, the batches hold all the classes but the last.
        arrival = script.index("late class") if late else 0
        batches = [
            self._batch(rng, number, n_classes - (number < arrival), case)
            for number, case in enumerate(script)
        ]
        kinds = [kind for kind in self._kinds for _ in range(2)]
        metric = "auc_metric" if n_classes == 2 else "acc_metric"
        classes = [str(index) for index in range(n_classes)]
        description = Description("trial", batches[0][0][0].column_names, kinds, classes, metric)
        write_dataset(folder / "data", description, batches)
        result = run(self._path, folder / "data", folder / "out", quiet=True, **self._settings)
        return result.record.datasets[0]

    def _batch(
        self, rng: np.random.Generator, number: int, n_classes: int, case: str
    ) -> tuple[list[pa.Table], np.ndarray]:
        y = np.zeros(ROWS, int) if case == "one-class batch" else rng.integers(0, n_classes, ROWS)
        columns = {}
        for kind in self._kinds:
            for copy in "12":
                noisy = y + rng.normal(0, 0.7, ROWS)
                words = np.array(["007", "b", "c"])[np.digitize(noisy, [0.3, 0.9])]
                if case == "new category":
                    words = np.where(np.arange(ROWS) % 3, words, "123456789012345678")
                values = {
                    "Time": 1_700_000_000 + number * ROWS + np.arange(ROWS),
                    "Numerical": noisy.round(3),
                    "Categorical": words,
                    "Multi-value": np.char.add(words, np.resize(["", ",x", ",x,y"], ROWS)),
                }[kind]
                gaps = rng.random(ROWS) < (0.2 if case == "missing values" else 0)
                text = kind in TEXT_KINDS
                columns[kind.lower() + copy] = pa.array(
                    values.tolist() if text else values, mask=gaps
                )
        return [pa.table(columns)], y
