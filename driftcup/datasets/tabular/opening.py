"""Opening an organiser's table, whatever its format, so that it can be read a column at a time."""

from __future__ import annotations

import csv
import lzma
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.utils import infer_compression

from driftcup_ingestion.errors import DataError, UsageError

from ...console import Echo
from .csv_and_arff import open_bytes, open_text_table
from .data_frames import open_frame
from .raw_table import RawTable


def stem_of(file: str) -> str:
    """Return a file's name without its format's and its compression's suffixes."""
    path = Path(file.replace("openml:", "openml_"))
    return (path.with_suffix("") if infer_compression(path.name) else path).stem


def open_table(
    file: str, target: str, encoding: str, delimiter: str | None, scratch: Path, echo: Echo
) -> RawTable:
    """Open a CSV, TSV, ARFF or Parquet file, or ``openml:ID``. `target` helps find the header."""
    if file.startswith("openml:"):
        return _openml(file)
    path = Path(file)
    if not path.is_file():
        raise UsageError(
            f"{file} is not a file; give a CSV, TSV, Parquet or ARFF file, or openml:ID"
        )
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if suffixes & {".xls", ".xlsx", ".ods"}:
        raise DataError(f"{path.name} is a workbook; save its sheet as CSV")
    try:
        if suffixes & {".parquet", ".pq"}:
            parquet = pq.ParquetFile(open_bytes(path) if infer_compression(path.name) else path)
            names, rows = parquet.schema_arrow.names, parquet.metadata.num_rows
            return RawTable(
                path.name, names, lambda i: parquet.read([names[i]])[0], np.arange(rows) + 1
            )
        return open_text_table(path, target, encoding, delimiter, scratch, echo)
    except UnicodeError:
        raise _undecodable(path, encoding) from None
    except LookupError:
        raise UsageError(f"unknown --encoding {encoding!r}; try cp1252 or utf-16") from None
    except (OSError, EOFError, csv.Error, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise DataError(f"{path.name} cannot be read ({error}); is it damaged?") from None
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise _undecodable(path, encoding) from None
        raise DataError(f"{path.name} cannot be read ({error}); is it damaged?") from None


def _undecodable(path: Path, encoding: str) -> DataError:
    return DataError(
        f"{path.name} is not {encoding.removesuffix('-sig')} text; name its encoding, such as "
        "--encoding cp1252 (Excel's CSV on Windows) or --encoding utf-16"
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
