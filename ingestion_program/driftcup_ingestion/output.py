"""The folder that a run writes to."""

from __future__ import annotations

import hashlib
import hmac
import json
import secrets
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

import numpy as np

from .errors import UsageError
from .files import write_atomically
from .record import FORMAT_VERSION, RunRecord


class Output:
    """The folder of one run's predictions, logs and record.

    With a `key`, the record is also written signed, under a name that no file brought by the
    submission can have guessed and so overwrite. `outdated` files, such as an earlier run's scores,
    are deleted along with its predictions.
    """

    def __init__(
        self, folder: Path, key: bytes | None = None, outdated: Collection[Path] = ()
    ) -> None:
        self.folder = folder
        self._key = key
        self._receipt = folder / f"receipt-{secrets.token_hex(16)}.json"
        try:
            for path in outdated:
                path.unlink(missing_ok=True)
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

    def save_predictions(self, dataset: str, batch: int, values: np.ndarray) -> str:
        """Write a batch's predictions and return their SHA-256."""
        text = as_text(values)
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


def as_text(values: np.ndarray) -> bytes:
    """Format predictions, a line per row, with the digits that read back exactly."""
    line = " ".join(["%r"] * (values.size // len(values))) + "\n"
    pieces = np.array_split(values, 1 + values.size // 50_000)
    return b"".join((line * len(part) % tuple(part.ravel().tolist())).encode() for part in pieces)
