"""Reading the columns of a user's DataFrame as the learner's four feature types."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ..layout import Coded, Column

KINDS = ("Time", "Numerical", "Categorical", "Multi-value")
LISTS = (list, tuple, set, np.ndarray)
_LAST_SECOND = 2.535e11  # a little after the year 9999
_NUMBER = re.compile(r"[-+.\deE ]+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?$")


def infer_kind(column: pd.Series) -> str:
    """Return a column's kind. Text is a category, unless all of it is ISO dates."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "Categorical"
    values = column.dropna()
    found = types.infer_dtype(values)
    if found == "complex" or (len(values) and all(isinstance(one, Mapping) for one in values)):
        what = "complex numbers" if found == "complex" else "dicts"
        raise ValueError(f"column {column.name!r} holds {what}; split it into plain columns")
    if found in ("datetime64", "datetime", "date", "period"):
        return "Time"
    if found in ("floating", "integer", "mixed-integer-float", "decimal", "boolean"):
        return "Numerical" if len(values) or column.dtype != object else "Categorical"
    if found.startswith("timedelta"):
        return "Numerical"
    if len(values) and isinstance(values.iloc[0], LISTS):
        return "Multi-value"
    is_dates = found == "string" and len(values) > 0 and all(map(_ISO_DATE.match, values.unique()))
    return "Time" if is_dates else "Categorical"


def in_order(frame: pd.DataFrame, names: Sequence[Hashable]) -> pd.DataFrame:
    """Return a frame with its columns in the order of `names`, which must be the same ones."""
    given = list(frame.columns)
    if given == list(names):
        return frame
    refuse_twins(frame)
    lacking = [name for name in names if name not in given]
    extra = [name for name in given if name not in names]
    if lacking or extra:
        remedies = [f"add {lacking}"] * bool(lacking) + [f"drop {extra}"] * bool(extra)
        raise ValueError(f"X must have the columns that fit got; {' and '.join(remedies)}")
    return frame.iloc[:, [given.index(name) for name in names]]


def refuse_twins(frame: pd.DataFrame) -> None:
    """Stop at two columns with one name, which could not be matched later."""
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"X has two columns named {name!r}; rename one")


def conform(
    frame: pd.DataFrame,
    kinds: Sequence[str],
    unread: Sequence[int] = (),
    times_are_dates: bool = False,
) -> list[Column]:
    """Return the columns as floats, and as coded text. Those that are `unread` count as missing."""
    columns: list[Column] = []
    for position, ((name, column), kind) in enumerate(zip(frame.items(), kinds)):
        if position in unread:
            column = pd.Series(np.full(len(frame), np.nan))
        try:
            is_number = kind in ("Time", "Numerical")
            values = _numbers(column, kind) if is_number else _coded(column)
            if times_are_dates and kind == "Time":
                _refuse_finer_units(np.asarray(values))
            columns.append(values)
        except (ValueError, TypeError, OverflowError) as error:
            raise ValueError(
                f"column {name!r} cannot be read as {kind} ({error}); convert it, or fit with "
                "another kind for it in feature_types"
            ) from None
    return columns


def _refuse_finer_units(seconds: np.ndarray) -> None:
    if (is_far := np.isfinite(seconds) & (seconds > _LAST_SECOND)).any():
        raise ValueError(
            f"{seconds[is_far][0]:.0f} seconds since 1970 are after the year 9999; milliseconds "
            "need pd.to_datetime with unit='ms'"
        )


def _numbers(column: pd.Series, kind: str) -> np.ndarray:
    """Return numbers as floats, and dates and durations as seconds."""
    if column.dtype.kind in "biuf":
        is_plain = isinstance(column.dtype, np.dtype)
        return column.to_numpy(float) if is_plain else column.to_numpy(float, na_value=np.nan)
    if column.dtype.kind == "M" and kind != "Time" and column.count():
        raise TypeError("it holds dates")
    if column.dtype.kind in "mM":
        unit: Any = getattr(column.array, "unit", "us")  # a finer one would hold no far date
        values = column.to_numpy(f"{column.dtype.kind}8[{unit}]")
        per_second = np.timedelta64(1, "s") / np.timedelta64(1, unit)
        return np.where(np.isnat(values), np.nan, values.view(np.int64) / per_second)
    codes, distinct = pd.factorize(column.to_numpy(object))
    return np.array([*(_number(value, kind) for value in distinct), np.nan])[codes]


def _number(value: Any, kind: str) -> float:
    if isinstance(value, (timedelta, np.timedelta64)):
        return pd.Timedelta(value).total_seconds()
    if isinstance(value, pd.Period):
        value = value.start_time
    is_date = isinstance(value, (date, np.datetime64))
    if is_date or (kind == "Time" and isinstance(value, str) and _ISO_DATE.match(value)):
        return pd.Timestamp(value).timestamp()
    if kind == "Time" and isinstance(value, str) and not _NUMBER.fullmatch(value):
        raise ValueError(f"{value!r} is no ISO date, so it needs pd.to_datetime")
    return float(value)


def _coded(column: pd.Series) -> Coded:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, distinct = pd.factorize(column.array)
    else:
        values = column.to_numpy(object)
        if types.infer_dtype(values) != "string":  # lists and dicts cannot be counted as they are
            values = np.array([_text(value) for value in values], dtype=object)
        codes, distinct = pd.factorize(values)
    return Coded(codes, np.array([*map(_text, distinct)], dtype=object))


def _text(value: Any) -> str | None:
    """Spell a value the same way in every batch, though missing values turn integers to floats."""
    if isinstance(value, LISTS):
        return ",".join(map(str, sorted(value, key=str) if isinstance(value, set) else value))
    if pd.isna(value):
        return None
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
