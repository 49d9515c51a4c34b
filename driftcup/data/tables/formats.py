"""Opening an organiser's table, whatever its format, so that it can be read a column at a time."""

from __future__ import annotations

import codecs
import csv
import json
import lzma
import os
import re
import shutil
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath

import pyarrow as pa

from driftcup_ingestion import NO_ROOM, DataError, Echo, UsageError, is_clutter, printable

from ..._util.downloads import extract, is_archive
from ..options import TableOptions
from . import workbooks
from .arff import open_arff
from .compression import is_compressed, open_bytes
from .data_frames import open_frame
from .delimited import open_delimited
from .parquet import are_parts, is_parquet, open_parquet
from .raw_table import RawTable

FORMATS = "a CSV, TSV, Excel, Parquet or ARFF file"
ENCODINGS = {
    "utf-8": "the default",
    "cp1252": "Excel's CSV on Windows",
    "mac-roman": "an old Mac's",
}
_TABLE = re.compile(
    r"(?i)\.(csv|tsv|arff|parquet|pq|xls[xmb]?|ods|data|txt|tab|dat|zip)(\.(gz|bz2|xz|zst|lz4))?$"
)
_TABLE_LOGS = ("**/_delta_log", "**/.hoodie", "**/metadata/*.metadata.json")
_UNREADABLE = (OSError, EOFError, csv.Error, lzma.LZMAError, zlib.error, pa.ArrowException)


def stem_of(file: str) -> str:
    """Return a file's name without its format's and its compression's suffixes."""
    path = Path(file.replace("openml:", "openml_"))
    name = Path(os.path.abspath(path)).name if path.is_dir() else path.name
    name = re.sub(r"(?i)\.tgz$", ".tar", name)
    return Path(Path(name).stem if is_compressed(Path(name)) else name).stem


def open_table(
    file: str, target: str, options: TableOptions, scratch: Path, echo: Echo
) -> RawTable:
    """Open a table's file, a folder or archive that has one, or ``openml:ID``.

    `target` helps find the header.
    """
    if file.startswith("openml:"):
        return _openml(file)
    if not os.path.exists(file):
        remedy = "download it first" if "://" in file else f"give {FORMATS}, or openml:ID"
        raise UsageError(f"{file} is not a file; {remedy}")
    folder, (path, *parts) = _unwrap(Path(file), scratch, echo)
    if options.sheet and path.suffix.lower() not in workbooks.SUFFIXES:
        raise UsageError(f"--sheet is for a workbook, which {path.name} is not; leave it out")
    try:
        if path.suffix.lower() in workbooks.SUFFIXES:
            return workbooks.open_workbook(path, target, options, scratch)
        if is_parquet(path) and is_compressed(path):
            with open_bytes(path) as packed, (scratch / path.stem).open("wb") as copy:
                shutil.copyfileobj(packed, copy)
            return open_parquet([scratch / path.stem], scratch)
        if is_parquet(path):
            return open_parquet([path, *parts], folder)
        if ".arff" in map(str.lower, path.suffixes[-2:]):
            return open_arff(path, options.encoding, scratch, echo)
        return open_delimited(path, target, options, scratch, echo)
    except UnicodeError:
        raise _undecodable(path, options.encoding) from None
    except _UNREADABLE as error:
        if getattr(error, "errno", None) in NO_ROOM:
            raise
        raise _unreadable(path, error) from None


def _unwrap(path: Path, scratch: Path, echo: Echo) -> tuple[Path, list[Path]]:
    """Return a folder, and the one table in it or the parts of a Parquet table."""
    given = path.name
    for depth in range(4):
        if is_archive(path):
            (scratch / str(depth)).mkdir()
            path = extract(path, scratch / str(depth))
        if not path.is_dir():
            break
        folder = path
        files = [
            p for p in sorted(folder.rglob("[!._]*")) if p.is_file() and not _is_aside(p, folder)
        ]
        tables = [p for p in files if _TABLE.search(p.name)] or files
        if any(any(folder.glob(mark)) for mark in _TABLE_LOGS):
            raise DataError(
                f"{given} is a Delta, Iceberg or Hudi table, whose files include deleted rows; "
                "export it as plain Parquet, or pass it from Python as an Arrow table"
            )
        if are_parts(tables, folder) and not any(map(is_compressed, tables)):
            return folder, tables
        if len(tables) != 1:
            names = printable(", ".join(str(p.relative_to(folder)) for p in tables[:10]), 500)
            fault = f"several files ({names}); give the one to use" if tables else "no table"
            raise DataError(f"{given} holds {fault}")
        (path,) = tables
        if len(files) > 1:
            echo(printable(f"Note: of the {len(files)} files in {given}, {path.name} is read", 400))
    return path.parent, [path]


def _is_aside(path: Path, folder: Path) -> bool:
    name = PurePosixPath(path.relative_to(folder).as_posix())
    is_hidden = any(part.startswith(("_", ".")) and "=" not in part for part in name.parts)
    return is_hidden or is_clutter(name) or bool(re.match(r"(?i)readme|licen[cs]e|~\$", path.name))


def _unreadable(path: Path, error: Exception) -> DataError:
    remedy = "check its permissions" if isinstance(error, PermissionError) else "is it damaged?"
    return DataError(f"{path.name} cannot be read ({printable(str(error), 300)}); {remedy}")


def _undecodable(path: Path, encoding: str) -> DataError:
    """Advise an encoding that has not just failed."""
    tried = codecs.lookup(encoding).name.removesuffix("-sig")
    others = [f"--encoding {name} ({use})" for name, use in ENCODINGS.items() if name != tried]
    with suppress(*_UNREADABLE), open_bytes(path) as file:
        start = file.read(4096)
        evident = json.detect_encoding(start).removesuffix("-sig")
        if evident == "utf-8" and b"\0" in start:
            return DataError(f"{path.name} is no text file; give {FORMATS}, under its usual ending")
        if evident != "utf-8" and codecs.lookup(evident).name != tried:
            others = [f"--encoding {evident}"]
    return DataError(
        f"{path.name} is not {tried} text; try {' or '.join(others)}, or save it as CSV in UTF-8"
    )


def _openml(file: str) -> RawTable:
    from sklearn.datasets import fetch_openml

    identifier = file.removeprefix("openml:")
    if not identifier.isdecimal():
        raise UsageError(f"{file}: give the dataset's number, such as openml:151")
    try:
        # The other parser, "pandas", fails on categories with missing values from pandas 3.1 on.
        frame = fetch_openml(data_id=int(identifier), as_frame=True, parser="liac-arff").frame
    except (OSError, ValueError) as error:
        raise DataError(f"{file} could not be fetched ({error}); download its ARFF file") from None
    return open_frame(frame, label=file)
