"""Is there anything to learn, does updating pay, and how fine are the scores?"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from driftcup_scoring import METRICS, Scorer

from .findings import Gain, Learning, Resolution
from .jackknife import BlockScores, SampleScorer
from .models import Models
from .sampling import BLOCKS, Sample

TWINS = 6  # static models on resampled rows, which show how much of a score is training's luck
LEAST_GAIN = 0.02  # of the way from a constant's score to a perfect one
LEAST_LEARNT = 0.002  # likewise; two constants from different rows can be that far apart
LEAST_WINDOW = 500
TrainingRows = list[np.ndarray]  # what a model has learnt from, for each period after training


class Experiment:
    """Plays the protocol on a sample, fitting anew at the start of each period."""

    def __init__(
        self, sample: Sample, scorer: Scorer, models: Models, pool: Executor, seed: int
    ) -> None:
        self._sample = sample
        self._scorer = scorer
        self._models = models
        self._pool = pool
        self._scoring = SampleScorer(sample, scorer, models.answer)
        self._rng = np.random.default_rng(seed)

    def run(self, step: Callable[[str], None]) -> Learning:
        """Fit and score all models. `step` is told how far that is."""
        sample = self._sample
        scoring = self._scoring
        if not len(scoring.periods):
            return Learning()
        known = [sample.known_before(span[0]) for span in sample.spans]
        usual = int(np.median(np.bincount(sample.period)[1:]))
        window = min(len(known[0]), max(usual, LEAST_WINDOW))
        plans = {
            "static": [known[0][-window:]] * len(known),
            "newest rows": [rows[-window:] for rows in known],
            "all rows": [self._some(rows, max(2 * window, 5000)) for rows in known],
        }
        twins = [[self._resample(plans["static"][0])] * len(known) for _ in range(TWINS)]
        grid = [[sample.rows_of(period)] * len(known) for period in range(len(known) + 1)]
        *others, static, newest, every = self._predict([*grid, *twins, *plans.values()], step)
        predictions = dict(zip(plans, (static, newest, every)))
        scores = {name: scoring.scores(values) for name, values in predictions.items()}
        constants = [self._constant(plan) for plan in plans.values()]
        constant = self._best(scoring.scores(values) for values in constants)
        twin_scores = [scoring.scores(values, blocks=False).mean for values in others[len(grid) :]]
        luck = float(np.std(twin_scores, ddof=1) * np.sqrt(1 + 1 / len(known)))
        best = self._best(scores.values())
        span = abs(scoring.perfect() - constant.mean)
        learning = scoring.gain_over(best, constant, tries=len(scores))
        learning = replace(learning, least=LEAST_LEARNT * span)
        updating = scoring.gain_over(scores["newest rows"], scores["static"], luck=luck)
        return Learning(
            learning=learning,
            updating=replace(updating, least=LEAST_GAIN * span),
            ranking=None if learning.won else self._ranking(every, constants[0]),
            resolution=self._resolution(best, scores["all rows"] - scores["newest rows"]),
            rows=window,
            scores={k: self._by_period(v) for k, v in {**scores, "constant": constant}.items()},
            grid=[self._grid_line(period, others[period]) for period in range(len(grid))],
        )

    def warnings(self) -> list[str]:
        """Say where the metric failed on the models' predictions."""
        return [
            f"a model gets the worst score on batch {number}, and perhaps on others: {cause}"
            for cause, number in self._scoring.failures.items()
        ]

    def _predict(
        self, plans: list[TrainingRows], step: Callable[[str], None]
    ) -> list[list[np.ndarray]]:
        """Return each plan's predictions for each period. Rows that recur are fitted once."""
        wanted: dict[bytes, tuple[np.ndarray, set[int]]] = {}
        for plan in plans:
            for index, rows in enumerate(plan):
                wanted.setdefault(rows.tobytes(), (rows, set()))[1].add(index)

        def fit(job: tuple[np.ndarray, set[int]]) -> dict[int, np.ndarray]:
            model = self._models.fit(job[0])
            return {i: model(self._scoring.rows[i]) for i in job[1] if len(self._scoring.rows[i])}

        done = {}
        for key, predictions in zip(wanted, self._pool.map(fit, wanted.values())):
            done[key] = predictions
            step(f"fitted model {len(done)} of {len(wanted)}")
        none = np.empty((0, 1))
        return [[done[rows.tobytes()].get(i, none) for i, rows in enumerate(p)] for p in plans]

    def _constant(self, plan: TrainingRows) -> list[np.ndarray]:
        return [self._models.constant(rows)(test) for rows, test in zip(plan, self._scoring.rows)]

    def _best(self, scores: Iterable[BlockScores]) -> BlockScores:
        return max(scores, key=lambda one: self._scoring.sign * one.mean)

    def _ranking(self, model: list[np.ndarray], constant: list[np.ndarray]) -> Gain | None:
        """Ask by AUC, which sees a signal that is too weak to change any decision."""
        scorer = self._scorer
        auc = METRICS["auc_metric"]
        if scorer.metric.task != auc.task or scorer.metric is auc:
            return None
        scoring = SampleScorer(
            self._sample, replace(scorer, metric_name="auc_metric", metric=auc), np.copy
        )
        found = []
        for predictions in (model, constant):
            spread = np.zeros((len(self._sample.y), max(p.shape[1] for p in predictions)))
            for rows, values in zip(self._scoring.rows, predictions):
                spread[rows] = values
            found.append([spread[rows] for rows in scoring.rows])
        if not len(scoring.periods):
            return None
        return scoring.gain_over(scoring.scores(found[0]), scoring.scores(found[1]))

    def _resolution(self, best: BlockScores, gap: BlockScores) -> Resolution:
        """Scale the noise on the scored rows to that on all test rows."""
        share = sum(map(len, self._scoring.rows)) / sum(map(len, self._scorer.labels))
        alike = gap.estimate().margin() * share**0.5
        unrelated = best.estimate().margin() * (2 * share) ** 0.5
        return Resolution(alike, max(alike, unrelated))

    def _by_period(self, scores: BlockScores) -> list[float | None]:
        own = (self._scoring.periods == k + 1 for k in range(len(self._sample.spans)))
        return [float(scores.values[mask, 0].mean()) if mask.any() else None for mask in own]

    def _grid_line(self, period: int, predictions: list[np.ndarray]) -> list[float | None]:
        scores = self._by_period(self._scoring.scores(predictions, blocks=False))
        return [None if k == period else score for k, score in enumerate(scores, 1)]

    def _some(self, rows: np.ndarray, count: int) -> np.ndarray:
        return np.sort(self._rng.permutation(rows)[:count])

    def _resample(self, rows: np.ndarray) -> np.ndarray:
        """Draw runs of rows with replacement, since neighbours are seldom independent."""
        runs = np.array_split(rows, min(len(rows), BLOCKS))
        drawn = np.sort(self._rng.integers(len(runs), size=len(runs)))
        return np.concatenate([runs[index] for index in drawn])
