"""The model's own output: kept in a file of bounded size, as valid UTF-8."""

from __future__ import annotations

import codecs
import threading
from pathlib import Path
from typing import IO

from ..failures import printable

HEAD_BYTES = 2 << 20
TAIL_BYTES = 64 << 10


class Log:
    """Drains a pipe into a file, which gets the start and the end of a long output."""

    def __init__(self, pipe: IO[bytes], path: Path) -> None:
        self._tail = b""
        self._thread = threading.Thread(target=self._drain, args=(pipe, path), daemon=True)
        self._thread.start()

    def close(self) -> str:
        """Wait for the output to end, and return its last lines."""
        self._thread.join(timeout=2)
        lines = self._tail[-2000:].decode(errors="replace").splitlines()[-20:]
        return printable("\n".join(lines), 2000)

    def _drain(self, pipe: IO[bytes], path: Path) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        total = 0
        with pipe, path.open("w", encoding="utf-8", newline="") as file:
            while block := pipe.read(TAIL_BYTES):
                if total < HEAD_BYTES:
                    file.write(decoder.decode(block[: HEAD_BYTES - total]))
                    file.flush()
                total += len(block)
                self._tail = (self._tail + block)[-TAIL_BYTES:]
            unwritten = total - HEAD_BYTES
            if unwritten > TAIL_BYTES:
                file.write(f"\n[{unwritten - TAIL_BYTES} bytes of output left out]\n")
            file.write(decoder.decode(self._tail[-unwritten:] if unwritten > 0 else b"", True))
