"""Refusing a submission whose ``metadata`` has a command."""

from __future__ import annotations

import re
from pathlib import Path

from ..errors import SubmissionError

# The YAML key with a value: on the same line or indented below, in a block or in braces.
_COMMAND = re.compile(rb"""(?m)(^[^\w#]*|[{,]\s*["']?)command["']?\s*:([ \t]*|\s*\n[ \t]+)\S""")


def refuse_own_command(*folders: Path) -> None:
    """Refuse a submission that asks the platform to run a command outside the sandbox."""
    for path in (folder / name for folder in folders for name in ("metadata", "metadata.yaml")):
        if path.is_file() and _COMMAND.search(path.read_bytes()):
            raise SubmissionError(
                "invalid_submission",
                f"the submission's {path.name} file has a command, which the platform would run "
                "unconfined; remove that line",
            )
