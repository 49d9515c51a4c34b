"""The model's own output: kept in a file of bounded size, as valid UTF-8."""

from __future__ import annotations

import codecs
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO

from .._util.printing import printable

HEAD_BYTES = 2 << 20
TAIL_BYTES = 64 << 10
_CHILD = re.escape(str(Path(__file__).resolve().parents[1] / "child"))
_NOISE = re.compile(
    rf'  File "({_CHILD}|<frozen )|Extension modules: |  Binary file |Current thread.s C|$'
)


class Log:
    """Drains a pipe into a file, which gets the start and the end of a long output."""

    def __init__(self, pipe: IO[bytes], path: Path) -> None:
        self._tail = b""
        self._thread = threading.Thread(target=self._drain, args=(pipe, path), daemon=True)
        self._thread.start()

    def close(self) -> str:
        """Wait for the output to end, and return its last lines."""
        self._thread.join(timeout=2)
        text = self._tail.decode(errors="replace")
        _, mark, dump = text.rpartition("Fatal Python error")
        if mark:  # Python's account of a crash lists the innermost call first
            lines = [line for line in (mark + dump).splitlines() if not _NOISE.match(line)][:20]
        else:
            lines = text.splitlines()[len(self._tail) == TAIL_BYTES :][-20:]
        return printable("\n".join(line[:300] for line in lines), 6100)

    def _drain(self, pipe: IO[bytes], path: Path) -> None:
        with pipe:
            with suppress(OSError):  # a full disk must not break the model's pipe
                self._write(pipe, path)
            while pipe.read(TAIL_BYTES):
                pass

    def _write(self, pipe: IO[bytes], path: Path) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        total = 0
        with path.open("w", encoding="utf-8", newline="") as file:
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
