"""What a run in a bundle leaves for the scorer: one file, which only the phase's key opens.

Participants may be able to download a job's output, and a model can write labels into its
predictions, its log and its timings. The file is a nonce, an encrypted zip and an HMAC of both. The
stock images have no cipher, so the key stream is SHAKE-256 of the key, the nonce and a counter.
"""

from __future__ import annotations

import hashlib
import hmac
import io
import itertools
import json
import secrets
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from .disclosure import Disclosure
from .record import RunRecord

MARK = b"driftcup sealed run, format 1\n"
BLOCK = 1 << 20


class SealedOutput:
    """Collects a run's predictions and its record, and writes them to `folder` when it is closed.

    The model's log is dropped. The file's name cannot be guessed, so that no file which a platform
    copies from the submission replaces it.
    """

    def __init__(self, folder: Path, key: bytes, disclosure: Disclosure) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / f"run-{secrets.token_hex(16)}.sealed"
        self._key = key
        self._disclosure = disclosure
        self._stack = ExitStack()
        self._logs = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="driftcup-"))
        self._plain = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._archive = zipfile.ZipFile(self._plain, "w")
        self._record: RunRecord | None = None

    def log_path(self, dataset: str) -> Path:
        """Return where the model's own output goes."""
        return Path(self._logs, f"{dataset}.log")

    def save_predictions(self, dataset: str, batch: int, values: np.ndarray) -> str:
        """Keep a batch's predictions and return their SHA-256."""
        np.save(content := io.BytesIO(), values)
        self._archive.writestr(f"{dataset}_test{batch}.npy", content.getvalue())
        return hashlib.sha256(content.getvalue()).hexdigest()

    def save_record(self, record: RunRecord) -> None:
        """Keep the record, which is written as it stands at the end."""
        self._record = record

    def close(self) -> None:
        """Write the file."""
        with self._stack:
            with self._archive:
                if self._record:
                    self._add_record(self._record)
            nonce = secrets.token_bytes(32)
            signature = hmac.new(self._key, MARK + nonce, "sha256")
            with self._path.open("wb") as file:
                file.write(MARK + nonce)
                for number, block in enumerate(self._padded_blocks()):
                    stream = hashlib.shake_256(self._key + nonce + b"%d" % number).digest(BLOCK)
                    sealed = (np.frombuffer(block, "u1") ^ np.frombuffer(stream, "u1")).tobytes()
                    signature.update(sealed)
                    file.write(sealed)
                file.write(signature.digest())

    def _add_record(self, record: RunRecord) -> None:
        """Store it without the model's own words, but with what participants may be told."""
        datasets = [replace(d, detail="", traceback="", events=[]) for d in record.datasets]
        stored = asdict(replace(record, datasets=datasets))
        for entry, disclosed in zip(stored["datasets"], self._disclosure.tell(record)):
            entry.update(asdict(disclosed))
        self._archive.writestr("run.json", json.dumps(stored))

    def _padded_blocks(self) -> Iterator[bytes]:
        """Yield zeros, then the zip. The count of blocks is a power of two, so it says little."""
        whole, rest = divmod(self._plain.seek(0, io.SEEK_END), BLOCK)
        self._plain.seek(0)
        yield from itertools.repeat(bytes(BLOCK), (1 << whole.bit_length()) - whole - 1)
        yield self._plain.read(rest).rjust(BLOCK, b"\0")
        yield from iter(lambda: self._plain.read(BLOCK), b"")
