"""Holding the policies against the best one, and choosing among them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from driftcup_scoring import DatasetScore, Scorer

from ...uncertainty import DECIMALS, LEVEL, Gap, gaps_to_best
from .grid import ALARM, NEVER, Policy
from .sweep import Course

# What is not risked for fewer fits, as a share of the way from chance to a perfect score, and of
# the best policy's own lead over chance.
MOST_LOSS = 0.05
MOST_OF_LEAD = 0.2
LEAST_CYCLES = 3  # of a schedule, for its pattern to be told from noise
ALARM_COST = 2  # an alarm has to be watched, so its fits count double


@dataclass(frozen=True)
class Judged:
    """A policy's course, its score and its gap to the best. It may be `too_far` behind to risk."""

    course: Course
    result: DatasetScore
    gap: Gap
    too_far: bool

    @property
    def fits(self) -> int:
        """How many it made, the first included."""
        return self.course.fits

    @property
    def is_behind(self) -> bool:
        """Whether its gap is real."""
        return bool(self.gap.interval and self.gap.interval[0] > 0)


def judge(courses: Sequence[Course], scorer: Scorer) -> list[Judged]:
    """Score the policies, the cheapest first. Those that did the same count as one in the test."""
    results = [scorer.average(course.scores, None) for course in courses]
    sign = 1 if scorer.metric.higher_is_better else -1
    scores = sign * np.array([[b.score for b in r.batches if b.score is not None] for r in results])
    best = scores.mean(axis=1).argmax()
    counted = np.array([batch.batch for batch in results[0].batches if batch.score is not None])
    cycles = np.lcm([one.policy.every or 1 for one in courses], courses[best].policy.every or 1)
    behind = (scores[best] - scores).round(DECIMALS)
    distinct, places = np.unique(behind, axis=0, return_inverse=True)
    gaps = gaps_to_best(np.zeros((1, len(counted)))) * len(distinct)
    rivals = np.flatnonzero(distinct.any(axis=1))
    evened = [_evened(distinct[k], counted % cycles[places.ravel() == k].max()) for k in rivals]
    found = gaps_to_best(np.reshape(evened, (-1, len(counted))), each_alone=True)
    for place, gap in zip(rivals, found):
        gaps[place] = gap
    least = _least_skill(results[best], scorer)
    judged = (
        Judged(course, result, gaps[place], scorer.skill(result) < least)
        for course, result, place in zip(courses, results, places.ravel())
    )
    return sorted(judged, key=_cost)


def _least_skill(best: DatasetScore, scorer: Scorer) -> float:
    skill = scorer.skill(best)
    leads = [batch.score - batch.chance for batch in best.batches if batch.score is not None]
    p_value = gaps_to_best(np.array([leads]))[0].p_value
    has_learnt = skill > 0 and p_value is not None and p_value < LEVEL
    return skill - (min(MOST_LOSS, MOST_OF_LEAD * skill) if has_learnt else MOST_LOSS)


def _evened(gaps: np.ndarray, phases: np.ndarray) -> np.ndarray:
    """Take out the rise and fall of a gap between one fit and the next, which is no noise."""
    count = len(np.unique(phases))
    if count == 1 or len(gaps) < LEAST_CYCLES * count:
        return gaps
    rest = gaps - pd.Series(gaps).groupby(phases).transform("mean").to_numpy()
    return np.asarray(gaps.mean() + rest * math.sqrt((len(gaps) - 1) / (len(gaps) - count)))


def choose(judged: Sequence[Judged], refit_cost: float) -> Judged:
    """Return the policy to advise."""
    if refit_cost:
        return min(judged, key=lambda one: one.gap.size + cost_per_batch(one, refit_cost))
    # A policy must not win by a wide interval over one that costs as much and scored better.
    leaders = (next(same) for _, same in groupby(judged, lambda one: _cost(one)[0]))
    return next(one for one in leaders if not (one.is_behind or one.too_far))


def best_of(judged: Sequence[Judged]) -> Judged:
    """Return the cheapest of the policies with the best score."""
    return min(judged, key=lambda one: one.gap.size)


def cost_per_batch(one: Judged, refit_cost: float) -> float:
    """Spread the cost of a policy's fits over the batches, as the score is."""
    return refit_cost * one.fits / len(one.result.batches)


def _cost(one: Judged) -> tuple[int, float, bool]:
    """Order by fits, and policies with as many by their scores."""
    trigger = one.course.policy.trigger
    return one.fits * (ALARM_COST if trigger == ALARM else 1), one.gap.size, trigger != NEVER


def policy_table(judged: Sequence[Judged], refit_cost: float) -> pd.DataFrame:
    """Return a row for each policy."""
    policies: list[Policy] = [one.course.policy for one in judged]
    low, high = zip(*(one.gap.interval or (np.nan, np.nan) for one in judged))
    columns = {
        "every": pd.array([policy.every for policy in policies], "Int64"),
        "window": pd.array([policy.window for policy in policies], "Int64"),
        "trigger": [policy.trigger for policy in policies],
        "score": [one.result.score for one in judged],
        "gap": [one.gap.size for one in judged],
        "low": low,
        "high": high,
        "fits": [one.fits for one in judged],
        "seconds": [one.course.seconds for one in judged],
        "too_far": [one.too_far for one in judged],
    }
    if refit_cost:
        sign = 1 if judged[0].result.higher_is_better else -1
        columns["net"] = [o.result.score - sign * cost_per_batch(o, refit_cost) for o in judged]
    return pd.DataFrame(columns)
