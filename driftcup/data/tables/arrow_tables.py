"""Opening a table of Arrow's, as polars, DuckDB and Parquet files give it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, Union

import numpy as np
import pandas as pd
import pyarrow as pa

from driftcup_ingestion import DataError, printable

from ..._util.arguments import wrong_kind
from ...kit import PathLike
from . import arrow_types
from .data_frames import to_arrow
from .raw_table import RawTable

INTERFACES = ("__arrow_c_stream__", "__arrow_c_array__")


class ArrowStream(Protocol):
    """A table of polars, pyarrow, DuckDB or any other library that has Arrow's interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Table = Union[PathLike, pd.DataFrame, ArrowStream]


def has_arrow_interface(value: object) -> bool:
    """Tell whether pyarrow can take `value` for a table, whichever library made it."""
    return any(hasattr(type(value), name) for name in INTERFACES)


def open_arrow(given: object) -> RawTable:
    """Open whatever has Arrow's interface."""
    try:
        table = pa.table(given)
    except pa.ArrowException as error:
        if "non-struct" in str(error):  # a single column has the interface too
            raise wrong_kind("the data", given, "a table with several columns") from None
        raise DataError(
            f"the table has a column that Arrow cannot take ({printable(error, 200)}), such as one "
            "of 128-bit integers; convert it, or leave it out"
        ) from None
    return from_schema("the table", table.schema, table.column, np.arange(len(table)))


def from_schema(
    label: str, schema: pa.Schema, read: Callable[[int], pa.ChunkedArray], row_numbers: np.ndarray
) -> RawTable:
    """Open columns that are read one by one. What pandas noted in the schema still holds."""
    noted = schema.pandas_metadata or {}
    in_pandas = {entry.get("field_name"): entry for entry in noted.get("columns", ())}
    index = [name for name in noted.get("index_columns", ()) if isinstance(name, str)]
    # An index that counts in even steps is not stored, only described.
    ranges = {
        one["name"]: np.arange(one["start"], one["stop"], one["step"])
        for one in noted.get("index_columns", ())
        if isinstance(one, dict) and one["name"] and one["name"] not in schema.names
    }
    counted = [name for name, values in ranges.items() if len(values) == len(row_numbers)]
    names = [*schema.names, *map(str, counted)]

    def column(place: int) -> pa.ChunkedArray:
        if place >= len(schema):
            return pa.chunked_array([ranges[counted[place - len(schema)]]])
        values = read(place)
        if any(key.startswith(b"_PL_ENUM") for key in schema[place].metadata or ()):
            # polars 1 does not mark its Enum as ordered.
            values = values.cast(pa.dictionary(pa.int32(), pa.string(), ordered=True))
        return _as_pandas_had_it(values, in_pandas.get(names[place], {}))

    def original(place: int) -> pd.Series:
        return arrow_types.plain(column(place)).to_pandas(date_as_object=False).rename(names[place])

    places = {place for place, name in enumerate(names) if name in index or place >= len(schema)}
    return RawTable(label, names, column, row_numbers, original=original, index=places)


def _as_pandas_had_it(values: pa.ChunkedArray, noted: dict[str, Any]) -> pa.ChunkedArray:
    """Restore periods, intervals and categories of numbers, which are stored as plainer types."""
    if str(noted.get("numpy_type")).startswith(("period[", "interval[")):
        dtype = pd.api.types.pandas_dtype(noted["numpy_type"])
        return to_arrow(pd.Series(dtype.__from_arrow__(values)))
    if pa.types.is_dictionary(values.type) and "pandas." in str(values.type.value_type):
        coded = values.combine_chunks()
        categories = pd.Index(coded.dictionary.to_pandas())
        codes = coded.indices.fill_null(-1).to_numpy()
        return to_arrow(pd.Series(pd.Categorical.from_codes(codes, categories, coded.type.ordered)))
    if noted.get("pandas_type") == "categorical" and not pa.types.is_dictionary(values.type):
        is_ordered = bool((noted.get("metadata") or {}).get("ordered"))
        return to_arrow(pd.Series(pd.Categorical(values.to_pandas(), ordered=is_ordered)))
    return values
