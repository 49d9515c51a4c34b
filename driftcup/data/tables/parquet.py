"""Opening a Parquet file, or a folder of them that is one table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import dataset

from driftcup_ingestion import DataError, printable

from .arrow_tables import from_schema
from .raw_table import RawTable

SPLITS = {"train": 0, "valid": 1, "validation": 1, "val": 1, "dev": 1, "test": 2}  # of a hub
_SPLIT = re.compile(rf"(?<![a-z])({'|'.join(SPLITS)})(?![a-z])")
# What tells one part from another: a partition, an id, or a number.
_PART = re.compile(r"=[^/]*(?=/)|[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|[0-9a-f]{16}|\d+")
# Spark's timestamps are nanoseconds, in which the year 9999 would overflow unnoticed.
_FORMAT = dataset.ParquetFileFormat(read_options={"coerce_int96_timestamp_unit": "us"})


def is_parquet(path: Path) -> bool:
    """Tell a Parquet file by its name."""
    return not {".parquet", ".pq"}.isdisjoint(suffix.lower() for suffix in path.suffixes[-2:])


def are_parts(paths: Sequence[Path], folder: Path) -> bool:
    """Tell whether files are one table: their names differ only as those of parts do."""
    names = (path.relative_to(folder).as_posix().partition(".parquet")[0] for path in paths)
    stems = {re.sub(r"[\W_]|snappy|zstd|gz", "", _SPLIT.sub("", _PART.sub("", n))) for n in names}
    return len(stems) == 1 and all(map(is_parquet, paths))


def open_parquet(paths: Sequence[Path], folder: Path) -> RawTable:
    """Open the parts in their natural order. Folders such as ``shop=north`` become columns."""
    label = paths[0].name if len(paths) == 1 else folder.name
    names = sorted((path.relative_to(folder).as_posix() for path in paths), key=_natural)
    keys = dict.fromkeys(key for name in names for key in re.findall(r"([^/=]+)=[^/]*/", name))
    files = [(folder / name).as_posix() for name in names]
    schemas = [
        part.physical_schema for part in dataset.dataset(files, format=_FORMAT).get_fragments()
    ]
    schema = _unified(schemas, label)
    partitions = pa.schema([(key, pa.string()) for key in keys if key not in schema.names])
    whole = dataset.dataset(
        files,
        pa.unify_schemas([schema, partitions]),
        _FORMAT,
        partitioning=dataset.partitioning(partitions, flavor="hive"),
        partition_base_dir=folder.as_posix(),
    )

    def read(index: int) -> pa.ChunkedArray:
        name = whole.schema.names[index]
        try:
            return whole.to_table([name])[0]
        except (OSError, pa.ArrowException) as error:
            fault = printable(error, 300)
            raise DataError(f"{label}: {name!r} cannot be read ({fault}); pass --drop") from None

    table = from_schema(label, whole.schema, read, np.arange(whole.count_rows()) + 1)
    table.untyped = range(len(schema), len(whole.schema))  # a folder's name is only text
    table.partitions = partitions.names
    splits = dict.fromkeys(found for name in names for found in _SPLIT.findall(name))
    if len(splits) > 1:
        table.notes.append(f"the splits are joined, in this order: {', '.join(splits)}")
    return table


def _natural(name: str) -> list[str | int]:
    """Put part 2 before part 10, and a hub's training rows first."""
    pieces = re.split(r"(\d+)", _SPLIT.sub(lambda match: f"/{SPLITS[match[0]]}/", name))
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]


def _unified(schemas: Sequence[pa.Schema], label: str) -> pa.Schema:
    """Return a schema with the columns of all parts, each in a type that holds all its values."""
    try:
        return pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        raise DataError(
            f"{label}: the parts' types do not fit together ({printable(error, 300)}); write that "
            "column with one type"
        ) from None
