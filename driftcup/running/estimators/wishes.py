"""Which columns and dtypes a pipeline asks for, as far as its parameters show."""

from __future__ import annotations

import re
import warnings
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from driftcup_ingestion import UsageError

from .inputs import OWN
from .structure import comes_from, parts


def text_dtype(estimator: Any, sample: pd.DataFrame, text: list[Hashable]) -> str | None:
    """Return the dtype by which a pipeline picks the `text` columns, if it does.

    They change their dtype only for a selector that would otherwise get no column at all.
    """
    selectors = [columns for columns in _column_choices(estimator) if callable(columns)]
    including = [one for one in selectors if not getattr(one, "dtype_exclude", None)]
    by_dtype = [one for one in including if getattr(one, "dtype_include", True)]
    if any(set(names) & set(text) for names in _picked(by_dtype, sample)):
        return OWN
    idle = [one for one in including if _picked([one], sample) == [[]]]
    for dtype in ("category", "object", "string") if idle else ():
        changed = sample.copy()
        for name in text:
            changed[name] = sample[name].astype(str).astype(dtype)
        if any(_picked(idle, changed)):
            return dtype
    return None


def wants_time(estimator: Any, time: Hashable, sample: pd.DataFrame) -> bool:
    """Tell whether an estimator names the time column, or selects dates."""
    if sample.shape[1] == 1 or any(comes_from("driftcup_learner", one) for one in parts(estimator)):
        return True
    choices = _column_choices(estimator)
    if any(_selects(columns, time, sample) for columns in choices):
        return True
    if isinstance(time, str) and any(_holds(v, time) for v in estimator.get_params().values()):
        return True
    if any(map(_is_positional, choices)):
        raise UsageError(
            f"the pipeline picks columns by position, and those depend on whether {time!r} is "
            "one of them; pass time_feature=True or time_feature=False"
        )
    return False


def _column_choices(estimator: Any) -> list[Any]:
    """List what each branch of each ``ColumnTransformer`` is given as its columns."""
    branches = (getattr(part, "transformers", None) for part in parts(estimator))
    return [branch[-1] for found in branches if isinstance(found, list) for branch in found]


def _picked(selectors: list[Any], sample: pd.DataFrame) -> list[Any]:
    picked = []
    for selector in selectors:
        # One that is meant for a later step may not take the table's columns at all.
        with suppress(Exception), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            picked.append(list(selector(sample)))
    return picked


def _selects(columns: Any, time: Hashable, sample: pd.DataFrame) -> bool:
    if not callable(columns):
        return isinstance(time, str) and _holds(columns, time)
    by_pattern = getattr(columns, "pattern", None)
    by_dtype = re.search("datetime|M8", str(getattr(columns, "dtype_include", "")))
    return bool(by_pattern or by_dtype) and any(
        time in names for names in _picked([columns], sample)
    )


def _holds(value: Any, name: str) -> bool:
    if isinstance(value, (list, tuple, set, dict, pd.Index, np.ndarray)):
        return any(isinstance(item, str) and item == name for item in value)
    return isinstance(value, str) and value == name


def _is_positional(columns: Any) -> bool:
    if isinstance(columns, slice):
        return isinstance(columns.start, int) or isinstance(columns.stop, int)
    return not callable(columns) and np.asarray(columns).dtype.kind in "iub"
