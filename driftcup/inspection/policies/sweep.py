"""Playing all policies through a stream together, so that no fit and no prediction is repeated."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from driftcup_ingestion import Echo
from driftcup_scoring import REGRESSION, BatchScore, Scorer

from ...running.results import chosen_classes, to_score
from .alarm import Alarm
from .grid import ALARM, Policy
from .replay import Fit, Replay, TrainingSet

AGED_MODELS = 8  # at most so many are kept to the end, for the ageing curve


@dataclass
class Course:
    """What came of one policy."""

    policy: Policy
    scores: list[BatchScore] = field(default_factory=list)
    fits: int = 0
    seconds: float = 0.0


@dataclass
class _Runner:
    """A policy under way."""

    course: Course
    trained_on: TrainingSet = ()
    alarm: Alarm | None = None

    def is_due(self, batch: int) -> bool:
        return self.course.policy.is_due(batch) or bool(self.alarm and self.alarm.has_rung)


class Sweep:
    """Goes through the batches once, and holds only the models that are still in use.

    Attributes
    ----------
    plan
        The distinct training sets that the schedules need, in the order in which they do.
    aged
        For the ageing curve: the scores of models on the shortest window, by their batch and age.
    """

    def __init__(self, replay: Replay, scorer: Scorer, policies: Sequence[Policy]) -> None:
        self._replay = replay
        self._scorer = scorer
        self._runners = [_Runner(Course(policy)) for policy in policies]
        self._batches = range(1, len(scorer.labels) + 1)
        self._spacing = -(-len(self._batches) // AGED_MODELS)
        self._sets = {
            (batch, window): replay.training_set(batch, window)
            for batch in self._batches
            for window in dict.fromkeys(policy.window for policy in policies)
        }
        self._shortest = policies[0].window
        due = (
            rows
            for (batch, window), rows in self._sets.items()
            if window == self._shortest
            or any(one.window == window and one.is_due(batch) for one in policies)
        )
        self.plan = list(dict.fromkeys(due))
        self.aged: dict[tuple[int, int], BatchScore] = {}
        self.fits = self._one_class = 0
        self._models: dict[TrainingSet, Fit] = {}
        self._origins: dict[int, TrainingSet] = {}

    def run(self, planned: Iterator[Fit], tick: Echo) -> list[Course]:
        """Play all policies. `planned` gives the fit for each set of the `plan`."""
        ahead = zip(self.plan, planned)
        waiting = set(self.plan)

        def fit_on(rows: TrainingSet) -> Fit:
            while rows not in self._models:
                made, fit = next(ahead) if rows in waiting else (rows, self._replay.fit(rows))
                waiting.discard(made)
                self._models[made] = fit
                self.fits += fit.model is not None
                self._one_class += fit.model is None
                tick(f"made fit {len(self.plan) - len(waiting)} of {len(self.plan)}")
            return self._models[rows]

        for batch in self._batches:
            fresh = self._sets[batch, self._shortest]
            if fit_on(fresh).model:
                self._origins[batch] = fresh
            for runner in self._runners:
                rows = self._sets[batch, runner.course.policy.window]
                if runner.is_due(batch) and rows != runner.trained_on:
                    self._retrain(runner, rows, fit_on(rows))
            self._play(batch)
            self._forget(batch)
        return [runner.course for runner in self._runners]

    def warnings(self) -> list[str]:
        """Say what kept the policies from retraining."""
        found = []
        if len(self._replay.arrived) == 1:
            found.append("no test label arrives in time to retrain; shorten the labels' delay")
        if self._one_class:
            found.append(f"{self._one_class} fits were left out, as their rows have one class only")
        return found

    def _retrain(self, runner: _Runner, rows: TrainingSet, fit: Fit) -> None:
        if fit.model is None and runner.trained_on:  # so the last fit stays
            return
        runner.trained_on = rows
        course = runner.course
        course.fits += fit.model is not None
        course.seconds += fit.seconds
        if course.policy.trigger == ALARM:
            usual = int(np.median(list(map(len, self._scorer.labels))))
            runner.alarm = Alarm(usual, self._scorer.task.name == REGRESSION)

    def _play(self, batch: int) -> None:
        """Let each model in use predict a batch, and then show the alarms what labels arrive."""
        answers = {rows: self._answer(rows, batch) for rows in self._in_use()}
        arrived = [one for one in self._replay.arrived if one.predicted == batch]
        for runner in self._runners:
            score, chosen = answers[runner.trained_on]
            runner.course.scores.append(score)
            if runner.alarm:
                runner.alarm.predicted(batch, chosen)
                for one in arrived:
                    runner.alarm.revealed(one.batch, one.positions, one.y)
        for origin, rows in self._origins.items():
            self.aged[batch, batch - origin] = answers[rows][0]

    def _answer(self, rows: TrainingSet, batch: int) -> tuple[BatchScore, np.ndarray]:
        """Return a model's score, and the class or the number that it gives each row."""
        scorer = self._scorer
        values, decisions = self._replay.predict(self._models[rows].model, batch)
        chosen = scorer.task.scores(values.reshape(len(values), -1), len(values))
        if scorer.task.name != REGRESSION:
            chosen = chosen_classes(chosen, decisions)
        return scorer.score(batch, to_score(scorer, values, decisions), others=False), chosen

    def _in_use(self) -> list[TrainingSet]:
        used = [*(runner.trained_on for runner in self._runners), *self._origins.values()]
        return list(dict.fromkeys(used))

    def _forget(self, batch: int) -> None:
        if (batch - 1) % self._spacing:
            self._origins.pop(batch, None)
        # Where no new label has come, the next batch has the same training sets as this one.
        coming = [rows for (number, _), rows in self._sets.items() if number == batch + 1]
        kept = {*self._in_use(), *coming}
        self._models = {rows: fit for rows, fit in self._models.items() if rows in kept}
