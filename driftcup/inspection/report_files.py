"""The two files that `inspect` and `retraining` each write: a page, and the same as JSON."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from driftcup_scoring import Markup, document

from .._util.overwriting import refuse_overwrite
from .._util.staging import claimed_folder

FORMAT_VERSION = 1
Writer = Callable[[Mapping[str, Any], Sequence[Markup]], None]


@contextmanager
def report_writer(folder: Path | None, verb: str, stem: str, force: bool) -> Iterator[Writer]:
    """Claim `folder`, and yield what writes the files there. Without one, that does nothing."""
    if folder is None:
        yield lambda content, sections: None
        return
    title = f"driftcup {verb}"
    page = f"{stem}.html"
    data = f"{stem}.json"
    marks = {page: f"<title>{title}</title>", data: f'"written_by": "{title}"'}

    def is_ours(path: Path) -> bool:
        with path.open("rb") as file:
            return marks[path.name].encode() in file.read(1000)

    def write(content: Mapping[str, Any], sections: Sequence[Markup]) -> None:
        whole = {"format_version": FORMAT_VERSION, "written_by": title, **content}
        (holder / data).write_text(json.dumps(whole, indent=1, allow_nan=False) + "\n", "utf-8")
        (holder / page).write_text(document(title, *sections), "utf-8")
        for name in marks:
            os.replace(holder / name, folder / name)

    with claimed_folder(folder) as holder:
        files = (folder / name for name in marks)
        refuse_overwrite(files, is_ours, force, "was not written by driftcup")
        yield write
