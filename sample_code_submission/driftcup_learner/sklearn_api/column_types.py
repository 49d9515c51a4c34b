"""Reading the columns of a user's DataFrame as the learner's four feature types."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

KINDS = ("Time", "Numerical", "Categorical", "Multi-value")
_ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?$"


def infer_kinds(frame: pd.DataFrame) -> list[str]:
    """Return each column's kind. Text is a category, unless all of it is ISO dates."""
    return [_kind(column) for _, column in frame.items()]


def _kind(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "Categorical"
    values = column.dropna()
    found = types.infer_dtype(values)
    if found in ("datetime64", "datetime", "date", "period"):
        return "Time"
    if found in ("floating", "integer", "mixed-integer-float", "decimal", "boolean"):
        return "Numerical" if len(values) or column.dtype != object else "Categorical"
    if found.startswith("timedelta"):
        return "Numerical"
    if len(values) and isinstance(values.iloc[0], (list, tuple, set, np.ndarray)):
        return "Multi-value"
    is_dates = found == "string" and len(values) > 0 and values.str.match(_ISO_DATE).all()
    return "Time" if is_dates else "Categorical"


def conform(frame: pd.DataFrame, kinds: Sequence[str]) -> pd.DataFrame:
    """Return the frame as a competition's model gets it: floats, and categories of text."""
    columns: dict[int, Any] = {}
    for position, ((name, column), kind) in enumerate(zip(frame.items(), kinds)):
        try:
            if kind in ("Time", "Numerical"):
                columns[position] = _numbers(column, kind)
            else:
                columns[position] = _categories(column)
        except (ValueError, TypeError) as error:
            raise ValueError(
                f"column {name!r} was {kind} in fit, but is not now ({error}); convert it, or "
                "name the kinds in feature_types"
            ) from None
    return pd.DataFrame(columns)


def _numbers(column: pd.Series, kind: str) -> np.ndarray:
    column = column.infer_objects()
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if kind == "Time" and not types.is_numeric_dtype(column):
        mixed = {"format": "ISO8601"} if int(pd.__version__.split(".")[0]) >= 2 else {}
        column = pd.to_datetime(column, utc=True, **mixed) - pd.Timestamp(0, tz="UTC")
    if types.is_timedelta64_dtype(column):
        column = column.dt.total_seconds()
    if not types.is_numeric_dtype(column):
        column = pd.to_numeric(column.astype(object))
    return column.to_numpy(float, na_value=np.nan) if column.hasnans else column.to_numpy(float)


def _categories(column: pd.Series) -> pd.Categorical:
    if column.dtype == object:  # lists and dicts cannot be counted as they are
        column = column.map(_text, na_action="ignore")
    codes, values = pd.factorize(column)
    texts = np.array([*map(_text, values), None], dtype=object)
    return pd.Categorical(texts[codes])


def _text(value: Any) -> str:
    """Spell a value the same way in every batch, though missing values turn integers to floats."""
    if isinstance(value, (list, tuple, set, np.ndarray)):
        return ",".join(map(str, sorted(value, key=str) if isinstance(value, set) else value))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
