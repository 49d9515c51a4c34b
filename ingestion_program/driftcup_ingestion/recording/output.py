"""The folder that a run writes to."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from .._util.locks import locked
from .._util.text_files import write_atomically
from ..errors import UsageError
from .record import DatasetRecord, RunRecord


class Output:
    """The folder of one run's predictions, logs and record. No other run gets it until `close`.

    An earlier run's files are deleted, as far as its record lists them, and with them the
    `outdated` files, such as its scores. Any other file that is in the way of this run's
    `datasets` makes it stop.
    """

    def __init__(
        self,
        folder: Path,
        outdated: Collection[Path] = (),
        datasets: Sequence[DatasetRecord] = (),
    ) -> None:
        self.folder = folder
        self._lock = ExitStack()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._claim()
            self._clear(outdated, self._files((d.name, len(d.batches)) for d in datasets))
            (folder / "logs").mkdir(exist_ok=True)
        except OSError as error:
            self.close()
            raise UsageError(
                f"cannot write to {folder} ({error.strerror}); choose another output folder"
            ) from None
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Let other runs have the folder."""
        self._lock.close()

    def _claim(self) -> None:
        with suppress(ImportError):  # Windows locks no folders
            if self._lock.enter_context(locked(self.folder, wait=False)) is None:
                raise UsageError(
                    f"another run is writing to {self.folder}; wait, or choose another folder"
                )

    def _files(self, datasets: Iterable[tuple[str, int]]) -> list[Path]:
        """List what a run writes for datasets of these names and numbers of test batches."""
        paths = []
        for name, count in datasets:
            paths += [self.folder / f"{name}_test{k + 1}.predict" for k in range(count)]
            paths.append(self.log_path(name))
        return [*paths, self.folder / "run.json"]  # last: while it stands, it lists what is left

    def _clear(self, outdated: Collection[Path], needed: list[Path]) -> None:
        ours = []
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            record = json.loads((self.folder / "run.json").read_bytes())
            listed = [(entry["name"], len(entry["batches"])) for entry in record["datasets"]]
            if record["format_version"] and all(Path(name).name == name for name, _ in listed):
                ours = [*outdated, *self._files(listed)]
        others = {*outdated, *needed}.difference(ours)
        if not ours:  # then the folders that we name, rather than the user, must be free too
            logs = self.folder / "logs"
            chosen = {logs, self.folder, *(p.parent for p in outdated)} if outdated else {logs}
            others |= {path for folder in chosen for path in folder.glob("[!.]*")} - {logs}
        for path in sorted(others):
            if os.path.lexists(path):
                raise UsageError(
                    f"{path} is in the way, and no earlier run's record lists it; move it, or "
                    "choose another output folder"
                )
        for path in ours:
            path.with_name(f".{path.name}.partial").unlink(missing_ok=True)
            path.unlink(missing_ok=True)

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
        write_atomically(self.folder / "run.json", text.encode() + b"\n")


def as_text(values: np.ndarray) -> bytes:
    """Format predictions, a line per row, with the digits that read back exactly."""
    line = " ".join(["%r"] * (values.size // len(values))) + "\n"
    pieces = np.array_split(values, 1 + values.size // 50_000)
    return b"".join((line * len(part) % tuple(part.ravel().tolist())).encode() for part in pieces)
