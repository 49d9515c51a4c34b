"""Scoring models on a sample by the dataset's own metric, with the noise of each score."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from driftcup_scoring import Scorer, is_own

from ..data.scorers import score_rows
from ..uncertainty import Estimate, mean_of_stretches
from .findings import Gain
from .sampling import BLOCKS, Sample

BATCHES_PER_PERIOD = 24


@dataclass(frozen=True)
class BlockScores:
    """For each batch that counts, its score and then the scores with each block of it left out.

    Blocks are runs of rows, since neighbouring rows are seldom independent.
    """

    values: np.ndarray
    periods: np.ndarray

    @property
    def mean(self) -> float:
        """The dataset's score."""
        return float(self.values[:, 0].mean())

    def estimate(self) -> Estimate:
        """Return the mean with its noise, from what each block adds to its batch's score."""
        whole, without = np.split(self.values, [1], axis=1)
        shares = whole + (BLOCKS - 1) * (without.mean(axis=1, keepdims=True) - without)
        periods = np.unique(self.periods)
        # Batches can be short, so their shares are joined into as many blocks for each period.
        sums = [shares[self.periods == one].reshape(BLOCKS, -1).sum(axis=1) for one in periods]
        return mean_of_stretches(np.array(sums) * len(periods) / len(shares))

    def __sub__(self, other: BlockScores) -> BlockScores:
        return BlockScores(self.values - other.values, self.periods)


class SampleScorer:
    """Scores the test batches of a sample, or some of them where a period has many.

    Attributes
    ----------
    rows
        For each period after training, the rows to predict.
    periods
        The period of each batch that counts.
    failures
        For each cause for which the metric failed on a model's predictions, the first such batch.
    """

    def __init__(
        self, sample: Sample, scorer: Scorer, answer: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        self._sample = sample
        self._scorer = scorer
        self._answer = answer
        self.sign = 1 if scorer.metric.higher_is_better else -1
        self.failures: dict[str, int] = {}
        self._batches: list[list[np.ndarray]] = []
        self._columns: dict[int, dict[str, np.ndarray]] = {}
        for span in sample.spans:
            spread = np.unique(np.linspace(span[0], span[-1], BATCHES_PER_PERIOD).astype(int))
            batches = (np.flatnonzero(sample.batch == number) for number in spread)
            self._batches.append([rows for rows in batches if self._perfect(rows) is not None])
        self.rows = [np.concatenate([np.empty(0, int), *batches]) for batches in self._batches]
        self.periods = np.repeat(np.arange(len(self.rows)) + 1, list(map(len, self._batches)))

    def perfect(self) -> float:
        """Return what the true labels score."""
        return float(np.mean([self._perfect(rows) or 0 for own in self._batches for rows in own]))

    def scores(self, predictions: list[np.ndarray], blocks: bool = True) -> BlockScores:
        """Score the predictions for each period's `rows`."""
        lines = [self.period(k, values, blocks) for k, values in enumerate(predictions, 1)]
        return BlockScores(np.vstack(lines), self.periods)

    def period(self, period: int, predictions: np.ndarray, blocks: bool) -> np.ndarray:
        """Return the lines of `BlockScores` for one period."""
        lines = []
        n_blocks = BLOCKS if blocks else 0
        batches = self._batches[period - 1]
        for rows, own in zip(batches, np.split(predictions, np.cumsum(list(map(len, batches))))):
            values = self._answer(own)
            block = np.arange(len(rows)) * BLOCKS // len(rows)
            whole = self._score(rows, values)
            without = (block != number for number in range(n_blocks))
            parts = (
                self._score(rows[kept], values[kept]) if kept.any() else None for kept in without
            )
            lines.append([whole, *(whole if part is None else part for part in parts)])
        return np.array(lines, dtype=float).reshape(len(lines), 1 + n_blocks)

    def gain_over(
        self, model: BlockScores, baseline: BlockScores, tries: int = 1, luck: float = 0
    ) -> Gain:
        """Hold the best of so many `tries` against a baseline.

        `luck` is a standard error from their training.
        """
        gain = model - baseline
        noise = gain.estimate().widened(luck).least_lead(tries)
        return Gain(model.mean, baseline.mean, self.sign * gain.mean + 0.0, noise)

    def _perfect(self, rows: np.ndarray) -> float | None:
        return self._score(rows, self._scorer.task.perfect(self._sample.y[rows]))

    def _score(self, rows: np.ndarray, values: np.ndarray) -> float | None:
        scorer = self._scorer
        number = int(self._sample.batch[rows[0]])
        if is_own(scorer.metric_name):  # it may be a sum, so it gets as many rows as the batch has
            again = np.resize(np.arange(len(rows)), len(scorer.labels[number - 1]))
            rows = rows[again]
            values = values[again]
        if number not in self._columns:
            self._columns[number] = dict(scorer.rows(number))
        places = self._sample.position[rows]
        batch = score_rows(scorer, number, places, values, self._columns[number])
        if not batch.valid and batch.cause not in self.failures:
            self.failures[batch.cause] = number
        return batch.score
