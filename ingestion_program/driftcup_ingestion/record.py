"""The run record, ``run.json``, and the output folder that it describes."""

from __future__ import annotations

import hashlib
import hmac
import json
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .errors import UsageError
from .files import write_atomically

FORMAT_VERSION = 1


@dataclass
class BatchRecord:
    """One test batch. Its status is ``ok`` once its predictions are on disk."""

    batch: int
    status: str = "not_run"
    cause: str = ""
    rows: int = 0
    seconds: float = 0.0
    predict_seconds: float = 0.0
    update_seconds: float = 0.0
    peak_memory_mb: float = 0.0
    sha256: str = ""


@dataclass
class Event:
    """Something that the model reported. Batch 0 is training."""

    batch: int
    kind: str
    message: str
    row: int | None


@dataclass
class DatasetRecord:
    """One dataset. `cause` is in our words; `detail` and `traceback` are the submission's."""

    name: str
    metric: str
    time_budget: float
    batches: list[BatchRecord]
    status: str = "not_run"
    failed_batch: int | None = None  # 0 is training
    cause: str = ""
    detail: str = ""
    traceback: str = ""
    seconds: float = 0.0
    fit_seconds: float = 0.0
    fit_memory_mb: float = 0.0
    peak_memory_mb: float = 0.0
    events: list[Event] = field(default_factory=list)


@dataclass
class RunRecord:
    """One run. Its status is ``running`` until it is ``ok``, ``failed`` or ``interrupted``."""

    submission: str
    started: float
    seed: int
    params: dict[str, Any]
    cores: int
    memory_limit: int
    isolation: dict[str, Any]
    versions: dict[str, Any]
    datasets: list[DatasetRecord]
    status: str = "running"
    format_version: int = FORMAT_VERSION


class Output:
    """The folder of one run's predictions, logs and record.

    With a `key`, the record is also written signed, under a name that no file brought by the
    submission can have guessed and so overwrite.
    """

    def __init__(self, folder: Path, key: bytes | None = None) -> None:
        self.folder = folder
        self._key = key
        self._receipt = folder / f"receipt-{secrets.token_hex(16)}.json"
        try:
            (folder / "logs").mkdir(parents=True, exist_ok=True)
            # The record goes last: while it stands, it vouches for no file that is left.
            for pattern in ("*.predict", ".*.partial", "logs/*.log", "receipt-*.json", "run.json"):
                for stale in folder.glob(pattern):
                    if not stale.is_dir():
                        stale.unlink()
        except OSError as error:
            raise UsageError(
                f"cannot write to {folder} ({error.strerror}); choose another output folder"
            ) from None

    def log_path(self, dataset: str) -> Path:
        """Return where the model's own output goes."""
        return self.folder / "logs" / f"{dataset}.log"

    def save_predictions(self, dataset: str, batch: int, text: bytes) -> str:
        """Write a batch's predictions and return their SHA-256."""
        write_atomically(self.folder / f"{dataset}_test{batch}.predict", text)
        return hashlib.sha256(text).hexdigest()

    def save_record(self, record: RunRecord) -> None:
        """Write the record as it stands now."""
        text = json.dumps(asdict(record), indent=1)
        if self._key:
            signature = hmac.new(self._key, text.encode(), "sha256").hexdigest()
            receipt = {"format_version": FORMAT_VERSION, "record": text, "hmac": signature}
            write_atomically(self._receipt, json.dumps(receipt).encode())
        write_atomically(self.folder / "run.json", text.encode() + b"\n")
