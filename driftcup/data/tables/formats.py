"""Opening an organiser's table, whatever its format, so that it can be read a column at a time."""

from __future__ import annotations

import codecs
import csv
import json
import lzma
import os
import re
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.utils import infer_compression

from driftcup_ingestion import NO_ROOM, DataError, Echo, UsageError, is_clutter, printable

from ..._util.downloads import extract, is_archive
from ..options import TableOptions
from . import workbooks
from .arff import open_arff
from .data_frames import open_frame
from .delimited import open_bytes, open_delimited
from .raw_table import RawTable

FORMATS = "a CSV, TSV, Excel, Parquet or ARFF file"
PARQUET = (".parquet", ".pq")
ENCODINGS = {
    "utf-8": "the default",
    "cp1252": "Excel's CSV on Windows",
    "mac-roman": "an old Mac's",
}
_TABLE = re.compile(
    r"(?i)\.(csv|tsv|arff|parquet|pq|xls[xmb]?|ods|data|txt|tab|dat|zip)(\.(gz|bz2|xz))?$"
)
_UNREADABLE = (OSError, EOFError, csv.Error, lzma.LZMAError, zlib.error, pa.ArrowException)


def stem_of(file: str) -> str:
    """Return a file's name without its format's and its compression's suffixes."""
    path = Path(file.replace("openml:", "openml_"))
    name = Path(os.path.abspath(path)).name if path.is_dir() else path.name
    name = re.sub(r"(?i)\.tgz$", ".tar", name)
    return Path(Path(name).stem if infer_compression(name) else name).stem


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
    path, *parts = _unwrap(Path(file), scratch, echo)
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if options.sheet and path.suffix.lower() not in workbooks.SUFFIXES:
        raise UsageError(f"--sheet is for a workbook, which {path.name} is not; leave it out")
    try:
        if path.suffix.lower() in workbooks.SUFFIXES:
            return workbooks.open_workbook(path, target, options)
        if not suffixes.isdisjoint(PARQUET):
            return _parquet([path, *parts])
        if ".arff" in suffixes:
            return open_arff(path, options.encoding, scratch, echo)
        return open_delimited(path, target, options, scratch, echo)
    except UnicodeError:
        raise _undecodable(path, options.encoding) from None
    except _UNREADABLE as error:
        if getattr(error, "errno", None) in NO_ROOM:
            raise
        raise _unreadable(path, error) from None


def _unwrap(path: Path, scratch: Path, echo: Echo) -> list[Path]:
    """Return the one table in a folder or an archive, or the parts of a Parquet table."""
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
        if tables[1:] and all(
            p.name.startswith("part") and p.suffix in PARQUET and p.parent == tables[0].parent
            for p in tables
        ):
            return tables
        if len(tables) != 1:
            names = printable(", ".join(str(p.relative_to(folder)) for p in tables[:10]), 500)
            fault = f"several files ({names}); give the one to use" if tables else "no table"
            raise DataError(f"{given} holds {fault}")
        (path,) = tables
        if len(files) > 1:
            echo(printable(f"Note: of the {len(files)} files in {given}, {path.name} is read", 400))
    return [path]


def _is_aside(path: Path, folder: Path) -> bool:
    name = PurePosixPath(path.relative_to(folder).as_posix())
    return is_clutter(name) or bool(re.match(r"(?i)readme|licen[cs]e|~\$", path.name))


def _parquet(paths: list[Path]) -> RawTable:
    parts = [pq.ParquetFile(open_bytes(p) if infer_compression(p.name) else p) for p in paths]
    names = parts[0].schema_arrow.names
    rows = sum(part.metadata.num_rows for part in parts)

    def column(index: int) -> pa.ChunkedArray:
        try:
            values = pa.concat_tables(part.read([names[index]]) for part in parts)[0]
            if len(values) != rows:
                raise ValueError(f"{names[index]!r} has {len(values)} of {rows} rows")
            return values
        except (*_UNREADABLE, IndexError, ValueError) as error:
            raise _unreadable(paths[0], error) from None

    return RawTable(paths[0].name, names, column, np.arange(rows) + 1)


def _unreadable(path: Path, error: Exception) -> DataError:
    remedy = "check its permissions" if isinstance(error, PermissionError) else "is it damaged?"
    return DataError(f"{path.name} cannot be read ({printable(str(error), 300)}); {remedy}")


def _undecodable(path: Path, encoding: str) -> DataError:
    """Advise an encoding that has not just failed."""
    tried = codecs.lookup(encoding).name.removesuffix("-sig")
    others = [f"--encoding {name} ({use})" for name, use in ENCODINGS.items() if name != tried]
    with suppress(*_UNREADABLE), open_bytes(path) as file:
        evident = json.detect_encoding(file.read(4)).removesuffix("-sig")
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
        frame = fetch_openml(data_id=int(identifier), as_frame=True, parser="pandas").frame
    except (OSError, ValueError) as error:
        raise DataError(f"{file} could not be fetched ({error}); download its ARFF file") from None
    return open_frame(frame, label=file)
