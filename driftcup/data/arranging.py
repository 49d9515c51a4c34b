"""Arranging each batch for a fair game: the order of its rows, and the steps that it comes in."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .audit.leaks import Found, Leak, find_leaks, remedy
from .audit.sample import rows_to_take, table_sample
from .options import TableOptions
from .ordering import shuffled, step_sizes, step_starts
from .periods import UNITS
from .roles import ReadTable

CLOSED = 0.99  # the share of a leak's pairs of rows that a step must part


@dataclass(frozen=True)
class Arrangement:
    """The batches of each phase, and how they are shown.

    Attributes
    ----------
    step, steps
        What a step covers, and each phase's test batches step by step. Empty for whole batches.
    closed, warnings
        The leaks that the steps close, and a sentence on each that is still open.
    """

    phases: list[list[np.ndarray]]
    step: str
    steps: list[list[np.ndarray]]
    closed: list[Leak]
    warnings: list[str]


def arrange(
    table: ReadTable, cuts: list[list[np.ndarray]], options: TableOptions, audit: bool
) -> Arrangement:
    """Shuffle and split the batches of each phase, which come in time order.

    The final phase trains on all of the feedback phase's rows, as one batch.
    """
    batches = [rows for phase in cuts for rows in phase]
    if table.clock and not options.keep_order:
        batches = _shuffled(table, batches, "time", options.seed)
    n_train = options.train_batches
    step = "batch" if options.step == "auto" else options.step
    closed: list[Leak] = []
    still_open: list[Found] = []
    if audit and table.clock and options.step == "auto":
        step, closed, still_open = _Audit(table, batches[n_train:]).longest_safe_step()
    elif audit and (table.clock or not options.shuffle):
        still_open = _Audit(table, batches[n_train:]).leaks(step)
    tests = batches[n_train:] if step != "batch" else []
    sizes = [step_sizes(step_starts(rows, table.clock, step)) for rows in tests]
    if options.shuffle:
        batches = _shuffled(table, batches, step, options.seed)
    first = len(cuts[0])
    phases = [batches[:first]]
    if cuts[1:]:
        phases.append([np.concatenate(batches[:first]), *batches[first:]])
    warnings = [f"{leak.text}; {remedy(leak, bool(table.clock), step)}" for leak, _ in still_open]
    steps = [sizes[: first - n_train], sizes[first - n_train :]]
    return Arrangement(phases, "" if step == "batch" else step, steps, closed, warnings)


def _shuffled(table: ReadTable, cuts: list[np.ndarray], step: str, seed: int) -> list[np.ndarray]:
    labels = table.target.labels
    return [shuffled(rows, step_starts(rows, table.clock, step), labels, seed) for rows in cuts]


class _Audit:
    """The audit of a table's test batches, under one step or another."""

    def __init__(self, table: ReadTable, tests: list[np.ndarray]) -> None:
        taken = rows_to_take([*map(len, tests)], len(table.features))
        self._clock = table.clock
        self._batches = [rows[:count] for rows, count in zip(tests, taken) if count]
        self._sample = table_sample(table, self._batches)

    def leaks(self, step: str) -> list[Found]:
        """Return what rows that come together give away."""
        starts = self._starts(step)
        return [] if starts.all() else find_leaks(self._sample.in_steps(starts))

    def longest_safe_step(self) -> tuple[str, list[Leak], list[Found]]:
        """Shorten the step while that helps. Return it, the leaks it closes and those it leaves."""
        periods = [*reversed(UNITS)] if self._clock and self._clock.is_date else []
        step = "batch"
        found = self.leaks(step)
        closed: dict[tuple[str, ...], Leak] = {}
        while step != "time":
            closable = [(leak, pairs) for leak, pairs in found if self._parted(pairs, "time") > 0]
            if not closable:
                break
            while periods and any(self._parted(p, periods[0]) < CLOSED for _, p in closable):
                del periods[0]
            step = periods.pop(0) if periods else "time"
            if np.array_equal(self._starts(step), self._starts("time")):
                step = "time"
            closed = {**{tuple(leak.columns): leak for leak, _ in closable}, **closed}
            found = self.leaks(step)
        for leak, _ in found:
            closed.pop(tuple(leak.columns), None)
        return step, list(closed.values()), found

    def _starts(self, step: str) -> np.ndarray:
        return np.concatenate([step_starts(rows, self._clock, step) for rows in self._batches])

    def _parted(self, pairs: np.ndarray, step: str) -> float:
        """Return the share of these pairs of rows that would come in different steps."""
        calls = np.cumsum(self._starts(step))[pairs]
        return float(np.mean(calls[0] != calls[1])) if pairs.size else 0.0
