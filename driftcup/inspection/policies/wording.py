"""Policies and the advice in a manager's words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...data.periods import Period
from ...data.tables.dates import DAY
from ..verdict import figure
from .advice import Judged, best_of
from .grid import NEVER, Policy

ROUGH_UNITS = {"years": 365 * DAY, "months": 30.4 * DAY, "days": DAY, "hours": 3600, "minutes": 60}


@dataclass(frozen=True, repr=False)
class Advice(Policy):
    """The policy that is advised. It prints as its `sentence`."""

    sentence: str

    def __repr__(self) -> str:
        return self.sentence


@dataclass(frozen=True)
class Spans:
    """Words for a number of batches: by their `period`, or else with their usual `seconds`."""

    period: Period | None
    seconds: float = 0.0

    @classmethod
    def of(cls, period: Period | None, dates: Sequence[tuple[str, str]]) -> Spans:
        """Take the usual length of a batch from each one's first and last date."""
        starts = np.array([first for first, _ in dates], "datetime64[s]").astype(float)
        return cls(period, float(np.median(np.diff(starts))) if len(starts) > 1 else 0.0)

    def __call__(self, batches: int, roughly: bool = False) -> str:
        """Return "week", "3 weeks" or "3 batches", and if asked, how long batches roughly are."""
        if self.period:
            count = batches * self.period.count
            return f"{count} {self.period.unit}s" if count > 1 else self.period.unit
        text = f"{batches} batches" if batches > 1 else "batch"
        for unit, length in ROUGH_UNITS.items():
            if roughly and batches * self.seconds >= 3 * length:
                return f"{text} (about {batches * self.seconds / length:.0f} {unit})"
        return text

    def policy(self, policy: Policy, roughly: bool = False) -> str:
        """Name a policy, as in "every 2 weeks, on all history"."""
        if policy.trigger == NEVER:
            return "never"
        when = f"every {self(policy.every, roughly)}" if policy.every else "after a drift alarm"
        history = f"the last {self(policy.window)}" if policy.window else "all history"
        return f"{when}, on {history}"


def advice_for(chosen: Judged, judged: Sequence[Judged], spans: Spans, refit_cost: float) -> Advice:
    """Say in one sentence what to do, what that scores, and why no other policy is better."""
    policy = chosen.course.policy
    best = best_of(judged)
    never = next(one for one in judged if one.course.policy.trigger == NEVER)
    finest = min((one.gap.size for one in (chosen, never) if one.gap.size), default=0.0)

    digits = len(figure(max(abs(best.result.score), finest), finest).partition(".")[2])

    def score(one: Judged) -> str:
        return f"{round(one.result.score, digits) + 0.0:,.{digits}f}"

    action = f"Retrain {spans.policy(policy, roughly=True)}"
    if policy.trigger == NEVER:
        action = "Do not retrain"
    against = "" if chosen is never else f", against {score(never)} without retraining"
    if refit_cost:
        reason = f"is the best policy once each fit is charged {refit_cost:g}"
    elif not chosen.gap.interval:
        reason = "may be enough, but there are too few batches to tell"
    elif chosen.gap.size:
        reason = (
            f"cannot be told from the best policy, which scores {score(best)} with "
            f"{best.fits} fits instead of {chosen.fits}"
        )
    else:
        reason = "no policy did better"
    caption = chosen.result.caption
    sentence = f"{action}: that scores {score(chosen)} ({caption}){against}, and {reason}."
    return Advice(policy.every, policy.window, policy.trigger, sentence)
