"""Reading small text files, and writing files that are either whole or absent."""

from __future__ import annotations

import json
import os
from pathlib import Path

from ..errors import UsageError

MAX_LINE_BYTES = 16 << 20


def too_long(name: str, number: int) -> str:
    """Say that a line is over the limit."""
    return (
        f"{name}, line {number}: longer than the limit of {MAX_LINE_BYTES >> 20} MB; "
        "give a text file with one row per line"
    )


def read_text(path: Path, error: type[UsageError] = UsageError) -> str:
    """Return a UTF-8 file's text, or raise `error` with the reason it cannot be read."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            pieces: list[str] = []
            while piece := file.read(1 << 20):
                pieces += [piece, file.readline(MAX_LINE_BYTES + 1)]
                if len(piece) - 1 - piece.rfind("\n") + len(pieces[-1]) > MAX_LINE_BYTES:
                    raise error(too_long(path.name, 1 + sum(p.count("\n") for p in pieces[:-1])))
        return "".join(pieces)
    except UnicodeDecodeError:
        raise error(f"{path.name}: not UTF-8 text; save it as UTF-8") from None
    except FileNotFoundError:
        raise error(f"{path.name} is missing from {path.parent}") from None
    except OSError as problem:
        raise error(f"{path}: cannot be read ({problem.strerror})") from None


def write_atomically(path: Path, content: bytes) -> None:
    """Write under a temporary name and rename, so that no reader meets half a file."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content)
        os.replace(partial, path)
    except OSError as error:
        raise UsageError(
            f"cannot write {path} ({error.strerror}); make room there, or choose another folder"
        ) from None
    finally:
        partial.unlink(missing_ok=True)


def read_listing(path: Path) -> str:
    """Return the text of a requirements file or the like, which PowerShell writes as UTF-16."""
    content = path.read_bytes()
    return content.decode(json.detect_encoding(content), "replace").replace("\r\n", "\n")
