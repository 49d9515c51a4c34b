"""A stream as the protocol showed it once, from which any policy's fits can be made.

Whatever the protocol holds back, a late label or a later step, is so held back from every policy.
"""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftcup_ingestion import BatchRecord, Info, Settings, SubmissionError, UsageError

from ...running.estimators.fitted import Fitted
from ...running.estimators.fitter import Fitter
from ...running.estimators.inputs import BatchInputs, Form
from ...running.in_process import InProcess
from ...running.stream import Stream, note_place


@dataclass(frozen=True)
class Arrived:
    """Rows of one `batch` whose labels came once so many test batches were `predicted`."""

    predicted: int
    batch: int
    piece: Any
    positions: np.ndarray
    y: np.ndarray


@dataclass(frozen=True)
class Fit:
    """A model, and the seconds that it took. It is None if its rows have one class only."""

    model: Fitted | None
    seconds: float


TrainingSet = tuple[int, ...]  # places in `Replay.arrived`


class Replay:
    """A recorded stream. `estimator_for` is given the dataset's info, and returns the estimator."""

    def __init__(
        self,
        stream: Stream,
        settings: Settings,
        estimator_for: Callable[[Info], Any],
        time_feature: bool | None,
    ) -> None:
        recorder = _Recorder(stream, estimator_for, time_feature)
        stream.play(InProcess(lambda: recorder.start), settings, stream.record(settings), recorder)
        self.arrived = recorder.arrived
        self._steps = recorder.steps
        self._fitter = recorder.fitter
        self._rules = stream.source.header.rules
        self._n_classes = stream.source.header.n_classes
        self._needs_classes = stream.scorer.metric.decides
        self._seed = settings.seed

    def join_steps(self) -> None:
        """Predict whole batches from now on, which is much faster where steps are many."""
        self._steps = [[self._fitter.inputs.frame(steps, Form())] for steps in self._steps]

    def training_set(self, batch: int, window: int | None) -> TrainingSet:
        """Return the last `window` labelled batches, as they are known before a test `batch`."""
        known = [(one.batch, k) for k, one in enumerate(self.arrived) if one.predicted < batch]
        oldest = sorted({number for number, _ in known})[-window:][0] if window else 0
        return tuple(place for number, place in sorted(known) if number >= oldest)

    def fit(self, rows: Sequence[int]) -> Fit:
        """Fit a clone. It gets the same seeds wherever and whenever that happens."""
        parts = [self.arrived[place] for place in rows]
        y = np.concatenate([part.y for part in parts])
        if self._n_classes and not np.ptp(y):
            return Fit(None, 0.0)
        random.seed(self._seed)
        np.random.seed(self._seed)
        started = time.perf_counter()
        try:
            model = self._fitter.fit([part.piece for part in parts], y)
        except Exception as error:
            span = f"batches {parts[0].batch} to {parts[-1].batch}"
            note_place(error, f"driftcup.retraining was fitting on {len(y):,} rows of {span}")
            raise
        return Fit(model, time.perf_counter() - started)

    def predict(self, model: Fitted | None, batch: int) -> tuple[np.ndarray, np.ndarray | None]:
        """Return a model's answers for a test batch, step by step, and its decisions if any."""
        steps = self._steps[batch - 1]
        if model is None:
            shares = np.bincount(self.arrived[0].y, minlength=self._n_classes or 0)
            return np.tile(shares / shares.sum(), (sum(map(len, steps)), 1)), None
        frames = map(self._fitter.rows, steps)
        answers, decisions = zip(*(model.answer(X, self._needs_classes) for X in frames))
        try:
            valid = [
                self._rules.validate(np.asarray(values, dtype=float), len(step))
                for values, step in zip(answers, steps)
            ]
        except SubmissionError as failure:
            raise UsageError(f"batch {batch}, predict: {failure}") from None
        has_decided = all(chosen is not None for chosen in decisions)
        return self._rules.join(valid), np.concatenate(decisions) if has_decided else None


class _Recorder:
    """Plays the parts of the model and of the sink, and keeps what it is shown."""

    def __init__(
        self, stream: Stream, estimator_for: Callable[[Info], Any], time_feature: bool | None
    ) -> None:
        self.arrived: list[Arrived] = []
        self.steps: list[list[Any]] = []
        self._inputs = stream.inputs
        self._estimator_for = estimator_for
        self._time_feature = time_feature

    def start(self, info: Info) -> _Recorder:
        self._info = info
        return self

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        info = self._info
        inputs = self._inputs or BatchInputs(info.feature_types, list(X.columns))
        self.fitter = Fitter(self._estimator_for(info), info, inputs, self._time_feature)
        self.arrived.append(Arrived(0, 0, inputs.piece(X, None), X.index.to_numpy(), y))

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        if len(self.steps) < self._info.batch:
            self.steps.append([])
        self.steps[-1].append(self.fitter.inputs.piece(X, self._info.batch))
        return np.zeros(len(X))

    def update(self, X: pd.DataFrame, y: np.ndarray) -> None:
        batch = self._info.batch
        piece = self.fitter.inputs.piece(X, batch)
        self.arrived.append(Arrived(len(self.steps), batch, piece, X.index.to_numpy(), y))

    def answered(self, batch: BatchRecord, values: np.ndarray) -> None:
        """Ignore its own answers."""

    def finished(self, batch: int) -> None:
        """Show no progress, since this is quick."""
