"""Opening the file in which a bundle's ingestion program has sealed a run.

It is a mark, a nonce, a zip under a key stream of SHAKE-256, and an HMAC of all that.
"""

from __future__ import annotations

import hashlib
import hmac
import io
import zipfile
from pathlib import Path

import numpy as np

MARK = b"driftcup sealed run, format 1\n"
BLOCK = 1 << 20
DIGEST = 32


def unseal(path: Path, key: bytes) -> zipfile.ZipFile | None:
    """Return the zip in a file, unless the file was sealed with another key, or has changed."""
    plain = io.BytesIO()
    with path.open("rb") as file:
        if file.read(len(MARK)) != MARK:
            return None
        nonce = file.read(DIGEST)
        signature = hmac.new(key, MARK + nonce, "sha256")
        for number in range(path.stat().st_size // BLOCK):
            signature.update(block := file.read(BLOCK))
            stream = hashlib.shake_256(key + nonce + b"%d" % number).digest(len(block))
            plain.write((np.frombuffer(block, "u1") ^ np.frombuffer(stream, "u1")).tobytes())
        if not hmac.compare_digest(signature.digest(), file.read()):
            return None
    return zipfile.ZipFile(plain)
