"""Sharing the time budget between fitting and the steps, whose number is not known."""

from __future__ import annotations

from .info import Info
from .plan import Plan
from .roster import Cost

STEP_SHARE = 0.6  # of the spare time, the most that steps get while there are fits to come
MAX_STEP_SHARE = 0.9  # unless they need more to ask even one member: a fit is no use unasked
COST_MARGIN = 1.2  # on the measured cost of steps
ROWS_PER_CALL = 300  # so many rows take about as long as a call's fixed cost
OVERRUN = 0.5  # a batch is always expected to go on for this share of its rows so far
DOUBTED_GAPS = 100  # steps counted as free, so that a slow first few do not set the plan


def work_of(n_rows: int) -> float:
    """Return a step's size in the unit of costs, which is about one call with a single row."""
    return 1 + n_rows / ROWS_PER_CALL


class StepPlan(Plan):
    """A `Plan` that sets time aside for the steps to come, and tells each how long it may take.

    The batches to come are taken to be like the last one, or at first like the training data.

    Attributes
    ----------
    batch_size
        The rows that a batch is expected to have.
    least_cost
        What it takes to read a step and ask one member.
    full_cost
        The seconds for a unit of work if no member is left out, once that has been measured.
    """

    def __init__(self, info: Info) -> None:
        super().__init__(info)
        self.batch_size = 0
        self.least_cost = Cost()
        self.full_cost: float | None = None
        self._rows = 0  # of the open batch, so far
        self._work = 0.0
        self._work_per_row = 1.0
        self._is_open = False
        self._n_gaps = 0
        self._gap_seconds = 0.0  # charged between one step's answer and the next step
        self._left_at_answer = 0.0
        self._first_batch_floor = 0.0

    def open_batch(self) -> None:
        """Note that the fitting is done, and a batch's steps begin."""
        self._is_open = True
        self._rows = 0
        self._work = 0.0
        if self.batch == 1:
            own = STEP_SHARE * self._free() / self._info.n_test_batches
            self._first_batch_floor = self._info.time_left() - own

    def close_batch(self) -> None:
        """Note that a batch has had its last step."""
        self._is_open = False
        self.batch_size = self._rows

    def for_step(self, n_rows: int) -> float:
        """Count a step, and return its seconds."""
        if self._rows:
            self._n_gaps += 1
            self._gap_seconds += self._left_at_answer - self._info.time_left()
        self._rows += n_rows
        self._work += work_of(n_rows)
        self._work_per_row = self._work / self._rows
        free = self._free()
        share = self._step_share(free)
        for_steps = share * self._rows_left()
        for_fits = (1 - share) * self._rows_of_later_batches()
        seconds = free * for_steps / (for_steps + for_fits)
        return seconds * work_of(n_rows) / (work_of(n_rows) + self._work_left())

    def answered(self) -> None:
        """Note that a step is over."""
        self._left_at_answer = self._info.time_left()

    def is_exhausted(self) -> bool:
        """Tell whether fitting would be in vain, as no step would have the time to ask a member."""
        return super().is_exhausted() or not self._free()

    def is_guessing(self) -> bool:
        """Tell whether this is the first batch, and it has not used up its equal share of time.

        The training data may be far longer than a batch. That must not cost a batch all members.
        """
        return self.batch == 1 and self._info.time_left() > self._first_batch_floor

    def _rows_of_later_batches(self) -> int:
        return max(self.batch_size, self._rows) * max(0, self._info.n_test_batches - self.batch)

    def _rows_left(self) -> float:
        of_this = max(self.batch_size - self._rows, OVERRUN * self._rows) if self._is_open else 0
        return of_this + self._rows_of_later_batches()

    def _work_left(self) -> float:
        return self._work_per_row * self._rows_left()

    def _free(self) -> float:
        """Return the spare time, less what the steps to come cost even without a member."""
        gap = max(0.0, self._gap_seconds) / (self._n_gaps + DOUBTED_GAPS)
        return max(0.0, super()._spare() - COST_MARGIN * gap * self._work_left())

    def _step_share(self, free: float) -> float:
        needed = COST_MARGIN * self.least_cost.seconds * self._work_left()
        if needed >= MAX_STEP_SHARE * free:
            return MAX_STEP_SHARE
        return max(STEP_SHARE, needed / free)

    def _spare(self) -> float:
        free = self._free()
        most = self._step_share(free) * free
        if self.full_cost is None:
            return free - most
        return free - min(most, COST_MARGIN * self.full_cost * self._work_left())
