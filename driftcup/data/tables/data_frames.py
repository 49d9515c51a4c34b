"""Opening a pandas DataFrame as a table."""

from __future__ import annotations

from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from .raw_table import RawTable

# Columns of such objects declare no type, so they are read like a workbook's.
_UNTYPED = ("mixed-integer", "mixed")


def open_frame(frame: pd.DataFrame, label: str = "the DataFrame") -> RawTable:
    """Open a frame, which is neither changed nor copied."""
    columns = [column for _, column in frame.items()]
    names = [_name(key) for key in frame.columns]
    for level, key in enumerate(frame.index.names):
        if key is None and isinstance(frame.index, (pd.DatetimeIndex, pd.PeriodIndex)):
            key = "index"  # as reset_index calls it
        if key is not None and _name(key) not in names:
            names.append(_name(key))
            columns.append(pd.Series(frame.index.get_level_values(level), frame.index, name=key))
    return RawTable(
        label,
        names,
        lambda index: to_arrow(columns[index]),
        np.asarray(frame.index) if frame.index.nlevels == 1 else np.arange(len(frame)),
        untyped={index for index, column in enumerate(columns) if _is_mixed(column)},
        number_cells=lambda index: columns[index].map(_as_number).to_numpy(float),
        original=columns.__getitem__,
        index=set(range(frame.shape[1], len(columns))),
    )


def to_arrow(column: pd.Series) -> pa.ChunkedArray:
    """Convert a column, by way of a plainer type where Arrow has none."""
    kind = column.dtype
    if isinstance(kind, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        categories = to_arrow(kind.categories.to_series()).combine_chunks()
        indices = pa.array(codes, mask=codes < 0)
        values = pa.DictionaryArray.from_arrays(indices, categories, ordered=bool(kind.ordered))
        return pa.chunked_array([values])
    if isinstance(kind, pd.SparseDtype):
        return to_arrow(column.sparse.to_dense())
    if isinstance(kind, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif isinstance(kind, pd.IntervalDtype):
        column = column.astype(object)
    try:
        values = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        if infer_dtype(column) == "integer":  # of over 64 bits
            return pa.chunked_array([pa.array(column, pa.decimal256(76), from_pandas=True)])
        values = pa.array(column.map(str, na_action="ignore"), pa.string(), from_pandas=True)
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def _name(key: object) -> str:
    return " ".join(map(str, key)).strip() if isinstance(key, tuple) else str(key)


def _is_mixed(column: pd.Series) -> bool:
    is_mixed = column.dtype == object and infer_dtype(column) in _UNTYPED
    return bool(is_mixed and any(isinstance(value, str) for value in column))


def _as_number(value: object) -> float:
    return float(value) if isinstance(value, Real) else np.nan
