"""What a participant on a platform is told about a run.

A model chooses how it fails, and when, and can carry labels from one dataset to the next. So the
more it has been shown, the less is disclosed.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..data.vault import FEEDBACK, FINAL
from ..submission.failures import OUR_FAULT, public_details
from .progress import FALLBACKS
from .record import DatasetRecord, RunRecord

STATUSES = {
    "invalid_submission": "the submission's files or its Model break the rules",
    "environment_error": "the submission's packages could not be started on this image",
    "import_error": "an import failed",
    "exception": "the model raised an exception",
    "exited": "the model ended its own process",
    "crashed": "the model's process crashed",
    "out_of_time": "the model ran out of time",
    "out_of_memory": "the model ran out of memory",
    "out_of_disk": "the model ran out of disk",
    "too_many_processes": "the model started too many processes or threads",
    "too_many_files": "the model opened too many files",
    "bad_prediction": "the predictions had the wrong shape, or were not all finite numbers",
    "harness_error": OUR_FAULT,
}
TRY_IT = "To see more, try it on the starting kit with `driftcup run` and `driftcup check`."


@dataclass(frozen=True)
class Disclosed:
    """A dataset's failure, if any; the lines that explain it; and what the model did without."""

    public_failure: str
    public_details: str
    public_notes: list[str]

    def lines(self, name: str) -> list[str]:
        """Return it as a log has it."""
        first = f"{name}  {self.public_failure or 'finished'}"
        details = [f"    {line}" for line in self.public_details.splitlines()]
        return [first, *details, *(f"  note: {note}" for note in self.public_notes)]


class Disclosure:
    """Decides that for one submission, in a phase of this `role`."""

    def __init__(self, submission: Path, role: str) -> None:
        self._files = {path.name for path in submission.rglob("*.py")}
        self._role = role

    def tell(self, record: RunRecord) -> Iterator[Disclosed]:
        """Yield what may be told about each dataset."""
        has_rows = has_labels = False  # of a test batch, in this dataset or an earlier one
        for entry in record.datasets:
            has_rows |= entry.batches[0].status != "not_run"
            has_labels |= entry.batches[0].status == "ok"
            kinds = {event.kind for event in entry.events if not event.batch}
            notes = [text for kind, text in FALLBACKS.items() if kind in kinds]
            failure = (
                ("", "") if entry.status == "ok" else self._failure(entry, has_rows, has_labels)
            )
            yield Disclosed(*failure, notes)

    def _failure(self, entry: DatasetRecord, has_rows: bool, has_labels: bool) -> tuple[str, str]:
        status = STATUSES.get(entry.status, "the run was cut short")
        places = public_details(entry.traceback, entry.detail, self._files)
        if self._role == FINAL:  # whose training rows are hidden too
            return f"FAILED: {status}", ""
        if not has_rows:
            return f"FAILED in {entry.cause}", entry.own_words()
        if not has_labels:
            return f"FAILED in {entry.cause}", places
        if self._role == FEEDBACK:
            return f"FAILED in {entry.cause.partition(':')[0]}: {status}", places
        return f"FAILED: {status}", TRY_IT
