"""``NAME.batches``: a dataset's features as a bundle carries them, parsed ahead of time.

The encoded batches come first, then an index in JSON, then the index's length in 8 bytes.
"""

from __future__ import annotations

import json
import mmap
import os
import weakref
from pathlib import Path

from .batch_bytes import decode_batch
from .parser import ParsedBatch

PARSED_SUFFIX = ".batches"


class ParsedFile:
    """Reads such a file. It keeps it open, so the file may be deleted meanwhile."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb")
        weakref.finalize(self, self._file.close)
        self._file.seek(-8, os.SEEK_END)
        length = int.from_bytes(self._file.read(), "big")
        self._file.seek(-8 - length, os.SEEK_END)
        index = json.loads(self._file.read(length))
        self._entries = index["batches"]
        self.n_train: int = index["n_train"]
        self.n_test = len(self._entries) - self.n_train

    def read(self, index: int) -> ParsedBatch:
        """Return a batch, the first time that it is shown."""
        start, end, _ = self._entries[index]
        offset = start - start % mmap.ALLOCATIONGRANULARITY
        content = mmap.mmap(
            self._file.fileno(), end - offset, access=mmap.ACCESS_READ, offset=offset
        )
        content.seek(start - offset)
        return decode_batch(content)

    def read_again(self, index: int) -> ParsedBatch:
        """Return a batch that has been shown, without the values that became lasting then."""
        batch = self.read(index)
        for place, learnt in self._entries[index][2]:
            batch.buffers[place] = batch.buffers[place][learnt:]
        return batch
