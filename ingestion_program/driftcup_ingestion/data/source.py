"""A dataset as the protocol takes it: batch after batch, and each label when it is due."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrival import Arrival, reveal_moments
from .header import Header
from .parser import ParsedBatch
from .steps import Step, split_into_steps


@dataclass(frozen=True)
class Labelled:
    """Rows of one file with their labels. Batch 0 can span several files; one is the `last`.

    Attributes
    ----------
    features
        None stands for the whole of the batch that has just been predicted.
    positions
        Where each row is in its batch.
    """

    batch: int
    features: ParsedBatch | None
    labels: np.ndarray
    positions: np.ndarray
    last: bool

    def buffers(self) -> list[Any]:
        """Give it up as it crosses to the model's side: the features, the positions, the labels."""
        buffers = self.features.buffers if self.features else []
        buffers += [self.positions, self.labels]
        return buffers


class BatchSource:
    """Hands out a dataset, from disk or from memory.

    No batch is held back for its late labels. It is read again when they come, so memory does not
    grow with the delay.

    Parameters
    ----------
    labels, arrivals
        For each batch, training first. Labels that never arrive may be None.
    steps
        For each test batch, the rows of each step. Empty if batches are predicted whole.
    features
        Each batch's features in turn.
    read_again
        Gives the features of the batch with this index once more.
    """

    def __init__(
        self,
        header: Header,
        n_train: int,
        labels: Sequence[np.ndarray | None],
        arrivals: Sequence[Arrival],
        steps: Sequence[np.ndarray],
        features: Iterator[ParsedBatch],
        read_again: Callable[[int], ParsedBatch],
    ) -> None:
        self.header = header
        self.n_test = len(labels) - n_train
        self._n_train = n_train
        self._labels = labels
        self._arrivals = arrivals
        self._steps = steps
        self._features = features
        self._read_again = read_again
        self._offsets = [0]  # of each training file in batch 0
        self._due: dict[int, list[int]] = defaultdict(list)
        for index, arrival in enumerate(arrivals):
            for moment in reveal_moments(arrival):
                self._due[moment].append(index)

    def training(self) -> Iterator[Labelled]:
        """Yield the training rows whose labels are known from the start."""
        for index in range(self._n_train):
            yield self._labelled(index, 0, self._next_training(), index == self._n_train - 1)

    def next_test(self, number: int) -> tuple[int, Iterator[Step]]:
        """Return how many rows the next test batch has, which has this `number`, and its steps."""
        features = next(self._features)
        if not self._steps:
            return features.rows, iter([Step(number, features)])
        return features.rows, split_into_steps(number, features, self._steps[number - 1])

    def arriving(self, moment: int) -> Iterator[Labelled]:
        """Yield the rows whose labels come once test batch `moment` is predicted, oldest first."""
        due = self._due.get(moment, [])
        is_kept = self.header.label_delay == 0 and not self._steps  # by the model's side
        for index, following in zip(due, [*due[1:], self._n_train]):
            features = None if is_kept else self._read_again(index)
            yield self._labelled(index, moment, features, following >= self._n_train)

    def _next_training(self) -> ParsedBatch:
        features = next(self._features)
        self._offsets.append(self._offsets[-1] + features.rows)
        return features

    def _labelled(
        self, index: int, moment: int, features: ParsedBatch | None, last: bool
    ) -> Labelled:
        labels = self._labels[index]
        arrival = self._arrivals[index]
        labels = np.empty(0) if labels is None else labels
        positions = np.arange(len(labels))
        if features and isinstance(arrival, np.ndarray):
            positions = np.flatnonzero(arrival == moment)
            features = features.take(positions)
        batch = max(0, index + 1 - self._n_train)
        labels = labels[positions].astype(self.header.rules.label_type)
        positions = positions.astype(np.int64) + (0 if batch else self._offsets[index])
        return Labelled(batch, features, labels, positions, last)
