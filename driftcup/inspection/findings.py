"""What an inspection finds. These are the entries of ``inspection.json``."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..data.audit.leaks import Leak


@dataclass(frozen=True)
class Gain:
    """A model's mean score against a baseline's, and what it gains, in the metric's direction.

    A gain within `noise` may be luck, and one below `least` is too small to matter.
    """

    model: float
    baseline: float
    gain: float
    noise: float
    least: float = 0.0

    @property
    def won(self) -> bool:
        """Whether the gain is real, and large enough."""
        return self.gain > max(self.noise, self.least, 1e-12)


@dataclass(frozen=True)
class Resolution:
    """The least gap between two scores that is more than noise, for models alike and unrelated."""

    alike: float
    unrelated: float


@dataclass(frozen=True)
class Learning:
    """What quick models score. All is None if the metric is undefined on every batch.

    Attributes
    ----------
    learning
        How much the best model gains over the best constant prediction.
    updating
        How much a model gains if it is refitted on the newest rows before each period, and not
        fitted only once.
    rows
        How many sampled rows each of the two models in `updating` is fitted on.
    ranking
        As `learning`, but by AUC, where the dataset's own metric finds nothing to learn.
    scores
        Each model's score in each period after training.
    grid
        For the model of each period, training included, its score in each period after training.
    """

    learning: Gain | None = None
    updating: Gain | None = None
    ranking: Gain | None = None
    resolution: Resolution | None = None
    rows: int = 0
    scores: dict[str, list[float | None]] = field(default_factory=dict)
    grid: list[list[float | None]] = field(default_factory=list)


@dataclass(frozen=True)
class ColumnDrift:
    """How a column, or the label, changes over the periods. Each list starts with training.

    Attributes
    ----------
    size, period
        The share of rows that would have to change for the period that differs most to look like
        the training rows, less what sampling accounts for; and that period.
    lines
        Percentiles of numbers, or the shares of the values that changed most.
    gaps, new
        The share of rows with no value, and with a category that no training row has.
    """

    name: str
    kind: str
    moved: bool
    counts_time: bool
    size: float
    period: int
    p_value: float
    lines: dict[str, list[float | None]]
    gaps: list[float]
    new: list[float]


@dataclass(frozen=True)
class Period:
    """A run of test batches, or the training rows, whose batches are 0 to 0."""

    first_batch: int
    last_batch: int
    rows: int
    sampled: int
    dates: str


@dataclass(frozen=True)
class Findings:
    """All that was found in one dataset.

    Attributes
    ----------
    moved, clocks
        The names of the columns that drift, most first, and of those that merely count time.
    rule_moves
        Whether the same features lead to other labels as time goes on.
    columns
        Every column, by the size of its change.
    leaks
        What the other rows of a batch give away.
    """

    name: str
    learnable: bool
    updating_pays: bool
    moved: list[str]
    clocks: list[str]
    rule_moves: bool
    warnings: list[str]
    metric: str
    higher_is_better: bool
    label_delay: int | None
    periods: list[Period]
    models: Learning
    label: ColumnDrift
    columns: list[ColumnDrift]
    leaks: list[Leak]
