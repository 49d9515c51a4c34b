"""Deciding which prediction files to believe, from the record that ingestion left."""

from __future__ import annotations

import hashlib
import io
import json
import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .readers import PredictionError, ScoringError, read_predictions
from .record import BatchRecord, DatasetRecord, RunRecord, read_run
from .sealed_run import unseal

MANIFEST = "competition.json"
FORMAT_VERSION = 1
UNSIGNED = (
    "the predictions did not come from this competition's ingestion program; "
    "submit a model.py, zipped with `driftcup pack`"
)


@dataclass(frozen=True)
class PredictionFolder:
    """A folder of predictions, with ingestion's record of them if there is one.

    A `hosted` run belongs to a bundle: only what was `sealed` with the bundle's key counts, and all
    output is public. Its leaderboard has `columns` dataset columns, which all its phases share. If
    its phase `decides` the ranking, nothing may go by batch.
    """

    folder: Path
    record: RunRecord | None
    hosted: bool
    columns: int = 0
    decides: bool = True
    sealed: zipfile.ZipFile | None = None

    def dataset(self, name: str) -> DatasetRecord | None:
        """Return the record's entry for a dataset, if it has one."""
        entries = self.record.datasets if self.record else []
        return next((entry for entry in entries if entry.name == name), None)

    def batch(self, name: str, number: int) -> BatchRecord | None:
        """Return the record's entry for a test batch, if it has one."""
        entry = self.dataset(name)
        return entry.batches[number - 1] if entry and number <= len(entry.batches) else None

    def predictions(self, name: str, number: int) -> np.ndarray:
        """Return a batch's predictions, provided that this run wrote them."""
        if self.hosted and not self.record:
            raise PredictionError(UNSIGNED)
        entry = self.batch(name, number)
        if self.record and not (entry and entry.status == "ok"):
            raise PredictionError((entry and entry.cause) or "the run did not reach this batch")
        if self.sealed:
            values: np.ndarray = np.load(io.BytesIO(self.sealed.read(f"{name}_test{number}.npy")))
            return values
        path = self.folder / f"{name}_test{number}.predict"
        if not path.is_file():
            raise PredictionError(f"{path.name} is missing")
        content = path.read_bytes()
        if entry and hashlib.sha256(content).hexdigest() != entry.sha256:
            raise PredictionError(
                f"{path.name} is not the file that ingestion wrote; run again, or remove run.json "
                "to score the files as they are"
            )
        return read_predictions(content)

    def is_void(self) -> bool:
        """Tell whether a hosted run is vouched to have ended without answering a single batch.

        Such a model has seen no test label. One whose sealed file is gone may have.
        """
        if not (self.hosted and self.record and self.record.status == "failed"):
            return False
        return all(b.status != "ok" for entry in self.record.datasets for b in entry.batches)

    def duration(self) -> float:
        """Return the seconds charged over all datasets, or what the 2018 ingestion noted."""
        if self.record:
            return round(float(sum(entry.seconds for entry in self.record.datasets)), 3)
        metadata = self.folder / "metadata"
        if self.hosted or not metadata.is_file():
            return 0.0
        noted = re.search(rb"(?m)^elapsedTime: *(\d{1,9}(\.\d+)?)", metadata.read_bytes())
        return float(noted[1]) if noted else 0.0


def open_run(folder: Path, reference_folder: Path) -> PredictionFolder:
    """Open a folder of predictions. A bundle's reference data carries the key that seals them."""
    for manifest in (reference_folder / MANIFEST, reference_folder.parent / MANIFEST):
        try:
            secret = json.loads(manifest.read_bytes())
            key = bytes.fromhex(secret["key"])
            columns = secret["columns"]
            _ = secret["time_limit"]
        except (OSError, ValueError, KeyError, TypeError):
            continue  # the name is a common one
        if len(key) == 32:
            record, sealed = _newest_sealed(folder, key)
            decides = secret.get("role") != "feedback"
            return PredictionFolder(folder, record, True, columns, decides, sealed)
    if not folder.is_dir():
        raise ScoringError(f"{folder} is not a folder; run the ingestion program first")
    path = folder / "run.json"
    if not path.is_file():
        return PredictionFolder(folder, None, hosted=False)
    try:
        record = json.loads(path.read_bytes())
        if record["format_version"] > FORMAT_VERSION:
            raise ScoringError(f"{path} was written by a newer driftcup; upgrade to score it")
        run = PredictionFolder(folder, read_run(record), hosted=False)
        run.duration()
    except (ValueError, KeyError, TypeError):
        raise ScoringError(
            f"{path} is not a run record; run again, or remove it to score the files as they are"
        ) from None
    return run


def _newest_sealed(folder: Path, key: bytes) -> tuple[RunRecord | None, zipfile.ZipFile | None]:
    """Return the newest run that the key vouches for, so a replayed older one loses."""
    runs = []
    for path in folder.glob("run-*.sealed"):
        with suppress(OSError, KeyError):
            if sealed := unseal(path, key):
                runs.append((read_run(json.loads(sealed.read("run.json"))), sealed))
    return max(runs, key=lambda run: run[0].started) if runs else (None, None)
