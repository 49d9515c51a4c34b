"""Scores by the segments that one column makes of the test rows."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from driftcup_ingestion import UsageError
from driftcup_scoring import Scorer

from ..data.scorers import score_rows

MOST_SEGMENTS = 10_000
MOST_NUMBERS = 20  # more distinct fractions than this are cut into ranges
RANGES = 5


def segment_scores(
    name: Hashable, column: pd.Series, scorer: Scorer, answers: Sequence[np.ndarray]
) -> pd.DataFrame:
    """Score each batch's `answers` by `column`, which has a value for each test row."""
    if is_float_dtype(column) and column.nunique() > MOST_NUMBERS and (column % 1).any():
        column = pd.qcut(column.where(np.isfinite(column)), RANGES, duplicates="drop")
    codes, segments = pd.factorize(column, sort=True, use_na_sentinel=False)
    if len(segments) > MOST_SEGMENTS:
        raise UsageError(
            f"{name!r} has {len(segments):,} values, over the limit of {MOST_SEGMENTS:,}; "
            "give a coarser column, or group the rows of to_frame() yourself"
        )
    found = []
    starts = np.cumsum([0, *map(len, answers)])
    for number, values in enumerate(answers, 1):
        own = pd.Series(codes[starts[number - 1] : starts[number]])
        columns = scorer.rows(number)
        for code, rows in own.groupby(own).indices.items():
            score = score_rows(scorer, number, rows, values[rows], columns).outcome()[0]
            found.append((code, number, np.nan if score is None else score, len(rows)))
    frame = pd.DataFrame(sorted(found), columns=["code", "batch", "score", "rows"])
    keys = [segments.take(frame["code"].to_numpy()), frame["batch"]]
    names = [f"{name}_" if name == "batch" else name, "batch"]
    return frame[["score", "rows"]].set_axis(pd.MultiIndex.from_arrays(keys, names=names))
