"""Sharing the time budget out over the batches to come."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from .info import Info

FIRST_SHARE = 0.2
FIRST_SECONDS = 24.0


class Plan:
    """Tells each task how long it may take, from ``info.time_left()`` and what predicting costs.

    Attributes
    ----------
    batch
        How many test batches have been predicted or begun, which is the number of the newest.
        ``info.batch`` is the batch of the current call's rows, an older one if labels are late.
    """

    def __init__(self, info: Info) -> None:
        self.batch = 0
        self._info = info
        self._margin = 1.5 + 0.02 * info.time_budget
        self._reading = 0.0
        self._predicting = 0.0
        self._last_spent = -1000  # so the first update never waits

    def for_first_search(self) -> float:
        """Return the seconds for the search on the training data."""
        return min(max(FIRST_SHARE * self._spare(), FIRST_SECONDS), 0.4 * self._spare())

    def for_all(self) -> float:
        """Return the spare time from which a search may be paid."""
        return self._spare()

    def is_exhausted(self) -> bool:
        """Tell whether not even the smallest model should be fitted. That may use the margin."""
        each = 2 * self._reading + 0.05
        return bool(self._info.time_left() < 0.5 + each * (self._info.n_test_batches - self.batch))

    def for_batch(self) -> float:
        """Return an equal share of the spare time, for the batch that is about to be predicted."""
        batches_left = max(1, self._info.n_test_batches - self.batch)
        return self._spare() / batches_left

    def for_update(self, at_least: float = 0.0) -> float:
        """Return the seconds for adapting now, or 0 if that is less than `at_least`.

        Updates share equally what predicting will not need. One that cannot afford `at_least`
        leaves its share to the next, so a tight budget adapts less often instead of never.
        """
        batches_left = self._info.n_test_batches - self.batch
        spare = self._spare() - 1.5 * self._predicting * batches_left
        seconds = spare / max(1, batches_left)
        if seconds < at_least:
            waited = max(1, self.batch - self._last_spent)
            if spare * waited / max(1, batches_left - 1 + waited) < at_least:
                return 0.0
            seconds = at_least
        self._last_spent = self.batch
        return seconds

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Time the conversion of a batch, which every batch to come will need too."""
        started = time.monotonic()
        yield
        self._reading = time.monotonic() - started

    @contextmanager
    def predicting(self) -> Iterator[None]:
        """Count a batch, and time its prediction."""
        started = time.monotonic()
        yield
        self._predicting = max(time.monotonic() - started - self._reading, 0.7 * self._predicting)
        self.batch += 1

    def _spare(self) -> float:
        # Receiving and storing a batch take about as long again as converting it.
        unavoidable = 2 * self._reading * (self._info.n_test_batches - self.batch)
        return max(0.0, self._info.time_left() - self._margin - unavoidable)


class OpenEndedPlan(Plan):
    """The plan for a stream with no end in sight: each round has so many seconds."""

    def __init__(self, info: Info, seconds: float) -> None:
        super().__init__(info)
        self._seconds = seconds
        self._deadline = seconds

    def begin(self) -> None:
        """Start a round."""
        self._deadline = time.monotonic() + self._seconds

    def for_all(self) -> float:
        """Return no time for a search, whose pipelines would be slow to answer a request."""
        return 0.0

    def is_exhausted(self) -> bool:
        return False

    def for_batch(self) -> float:
        return max(0.0, self._deadline - time.monotonic())
