"""Columns that merely count time: a timestamp, a row's number, the month."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from driftcup_ingestion import TEXT_KINDS

from .sampling import Sample

STRAY = 0.01  # the share of rows that may be out of order
LEAST_RUN = 20  # rows with one value, on average, for text to name a period and not a thing
CALENDAR = ("year", "quarter", "month", "day", "day_of_week", "day_of_year", "hour")


class Clocks:
    """Tells such columns, given by their position, from those whose change says something."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        times = (place for place, kind in enumerate(sample.kinds) if kind == "Time")
        self._clock = next((self._numbers(place) for place in times if self._runs(place)), None)

    def counts_time(self, place: int) -> bool:
        """Tell whether a column only ever runs one way, or is a field of the clock's calendar."""
        codes = pd.factorize(self._sample.X.iloc[:, place])[0]
        if any(_is_same(codes, field) for field in self._calendar):
            return True
        return self._runs(place) and not self._has_short_runs(place)

    def is_passing_text(self, place: int) -> bool:
        """Tell whether a text column's values come once, or in a few rows running, as ids do."""
        return self._has_short_runs(place) and self._runs(place)

    def ages(self, place: int) -> np.ndarray | None:
        """Return a Time column's distance from the table's clock, if there is one."""
        if self._clock is None or self._sample.kinds[place] != "Time":
            return None
        return self._clock - self._numbers(place)

    def _has_short_runs(self, place: int) -> bool:
        column = self._sample.X.iloc[:, place]
        is_text = self._sample.kinds[place] in TEXT_KINDS
        return is_text and column.count() < LEAST_RUN * len(column.cat.categories)

    def _runs(self, place: int) -> bool:
        values = self._numbers(place)
        known = ~np.isnan(values)
        values = values[known]
        period = self._sample.period[known]
        # Two values are a switch that was thrown. Text is numbered as it is first met, so one
        # that never comes back runs too.
        if len(np.unique(values)) < 3:
            return False
        for way in (values, -values):
            steps = np.diff(way)
            if np.sum(steps < 0) <= STRAY * np.count_nonzero(steps):
                return True
            # Rows may have been shuffled inside their batches.
            low, high = (pd.Series(way).groupby(period).quantile(q) for q in (STRAY, 1 - STRAY))
            if low.nunique() > 2 and np.all(high.to_numpy()[:-1] <= low.to_numpy()[1:]):
                return True
        return False

    def _numbers(self, place: int) -> np.ndarray:
        column = self._sample.X.iloc[:, place]
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.cat.codes.where(column.notna())
        return column.to_numpy(float)

    @cached_property
    def _calendar(self) -> list[np.ndarray]:
        if self._clock is None:
            return []
        seconds = self._clock / (1000 if np.nanmedian(self._clock) > 1e11 else 1)
        if not 1e8 < np.nanmedian(seconds) < 5e9:  # then it is no Unix time
            return []
        dates = pd.to_datetime(seconds.clip(0, 5e9), unit="s")
        return [pd.factorize(getattr(dates, field))[0] for field in CALENDAR]


def _is_same(codes: np.ndarray, others: np.ndarray) -> bool:
    """Tell whether two columns, each numbered as its values are met, are one under other names."""
    return bool(np.mean(codes != others) <= STRAY)
