"""Opening a pandas DataFrame as a table."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from .raw_table import RawTable, same_name


def open_frame(
    frame: pd.DataFrame, wanted: Sequence[str] = (), label: str = "the DataFrame"
) -> RawTable:
    """Open a frame, which is not changed. Of its index, only levels that are `wanted` are kept."""
    names = [_name(key) for key in frame.columns]
    columns = [column for _, column in frame.items()]
    notes = []
    for level, key in enumerate(frame.index.names):
        if key is None and isinstance(frame.index, pd.DatetimeIndex):
            key = "index"  # as reset_index calls it
        if key is None or _name(key) in names:
            continue
        if any(same_name(_name(key), name) for name in wanted):
            names.append(_name(key))
            columns.append(frame.index.get_level_values(level).to_series())
        else:
            notes.append(f"the index {key!r} is left out; reset_index() would make it a column")
    levels = {
        index: _arrow(column.cat.categories.to_series()).cast(pa.string()).to_pylist()
        for index, column in enumerate(columns)
        if column.dtype == "category"
    }
    flags = {i for i, column in enumerate(columns) if infer_dtype(column) == "boolean"}
    rows = np.asarray(frame.index) if frame.index.nlevels == 1 else np.arange(len(frame))
    return RawTable(
        label,
        names,
        lambda i: pa.chunked_array([_arrow(columns[i])]),
        rows,
        "",
        levels,
        notes,
        flags,
    )


def _name(key: object) -> str:
    return " ".join(map(str, key)).strip() if isinstance(key, tuple) else str(key)


def _arrow(column: pd.Series) -> pa.Array:
    """Convert a column, by way of a plainer type where Arrow has none or would spell it badly."""
    kind = column.dtype
    if isinstance(kind, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return _arrow(kind.categories.to_series()).take(pa.array(codes, mask=codes < 0))
    if isinstance(kind, pd.SparseDtype):
        return _arrow(column.sparse.to_dense())
    if isinstance(kind, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif isinstance(kind, pd.DatetimeTZDtype):
        column = column.dt.tz_convert(None)  # to UTC; on Windows, Arrow knows no time zones
    elif kind.kind == "m":
        column = column.dt.total_seconds()
    elif kind == np.float16:
        column = column.astype(float)
    elif isinstance(kind, pd.IntervalDtype):
        column = column.astype(object)
    try:
        values = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # objects of several types, as a CSV would have them
        values = pa.array(column.map(str, na_action="ignore"), pa.string(), from_pandas=True)
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
