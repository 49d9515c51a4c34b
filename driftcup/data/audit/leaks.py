"""Running the audit, and putting what it finds into words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..tables.dates import DAY
from .echoes import echoes
from .entities import find_entities
from .gains import Gains
from .own_row import OwnRow
from .sample import AuditSample
from .series import Series
from .suspects import APPEARS_AGAIN, POSITION, Suspect, appears_again, later_rows, position

LEAST_ROWS = 200
MOST_TRIED = 5
HEAD_START = 1.1
WEAKER = 0.1  # than a leak that is known: such a suspect is most likely its shadow


@dataclass(frozen=True)
class Leak:
    """Something in the other rows of a batch that gives a row's label away.

    Attributes
    ----------
    kind
        ``"later row"``, ``"appears again"`` or ``"position"``.
    columns
        The columns that name the entity, and then the one that tells the label, if one does.
    gain
        The share of a fair model's squared error that the leak removes, from 0 to 1.
    text
        All of this in a sentence.
    """

    kind: str
    columns: list[str]
    gain: float
    text: str


Found = tuple[Leak, np.ndarray]  # a leak, and the pairs of the sample's rows that it is between


def find_leaks(sample: AuditSample) -> list[Found]:
    """Return the leaks, largest first."""
    if len(sample.y) < LEAST_ROWS or not np.ptp(sample.y):
        return []
    own = OwnRow(sample)
    gains = Gains(own)
    found: dict[tuple[str, int | None], tuple[Suspect, float]] = {}
    least = 0.0
    for suspect in _suspects(sample, own):
        key = (suspect.kind, suspect.column)
        if key not in found and suspect.share > least and (gain := gains.of(suspect)):
            least = least or WEAKER * suspect.share
            found[key] = suspect, gain
    telling = {column for _, column in found}  # a total that stays the same is no entity
    leaks = [
        (_described(suspect, gain, sample), suspect.pairs)
        for suspect, gain in found.values()
        if not (telling - {suspect.column}) & set(suspect.entity)
    ]
    return sorted(leaks, key=lambda pair: -pair[0].gain)


def _suspects(sample: AuditSample, own: OwnRow) -> list[Suspect]:
    """Return the strongest suspects, each under the key that suits it best."""
    suspects = [*position(sample, own)]
    for entities in find_entities(sample):
        series = Series.of(sample, entities)
        suspects += [*later_rows(series, own), *echoes(series, own), *appears_again(series, own)]

    is_one_series = sample.time is None or bool(np.diff(sample.time).all())

    def strength(suspect: Suspect) -> float:
        """Of suspects that are about as strong, prefer the exact, the plain and the near one."""
        merits = bool(suspect.reach) + (is_one_series and not suspect.entity)
        return suspect.share * HEAD_START**merits / (1 + suspect.lag) ** 0.02

    best: dict[tuple[str, int | None, bool], Suspect] = {}
    for suspect in sorted(suspects, key=strength, reverse=True):
        best.setdefault((suspect.kind, suspect.column, suspect.reach is None), suspect)
    return list(best.values())[:MOST_TRIED]


def remedy(leak: Leak, has_time: bool, step: str) -> str:
    """Say how to close a leak that is open."""
    if leak.kind == POSITION and leak.columns:
        return f"leave {leak.columns[0]!r} out with --drop"
    if leak.kind == POSITION and has_time:
        return "prepare the data without --keep-order, so that rows with the same time are shuffled"
    if leak.kind == POSITION:
        return "prepare the data with --shuffle"
    if not has_time:
        return "prepare the data with --time, so that steps can hide the later rows"
    column = f"leave {leak.columns[-1]!r} out with --drop"
    if step == "time":
        return f"no step can part rows with the same time, so {column}, or give a finer --time"
    return f"prepare the data with --step auto, which hides the later rows, or {column}"


def _described(suspect: Suspect, gain: float, sample: AuditSample) -> Leak:
    entity = [sample.names[place] for place in suspect.entity]
    telling = [] if suspect.column is None else [sample.names[suspect.column]]
    whose = " and ".join(map(repr, entity))
    if suspect.kind == POSITION:
        among = "in its batch" if sample.time is None else "among those with the same time"
        by = f", in the order of {telling[0]!r}," if telling else ""
        what = f"a row's position {among}{by} tells its label"
    elif suspect.kind == APPEARS_AGAIN:
        what = f"whether and when the same {whose} appears again tells a row's label"
    else:
        same = f" for the same {whose}" if entity else ""
        later = f"{_distance(suspect, sample)} later"
        what = f"a row's label shows in {telling[0]!r}{same}, {later}"
    text = f"{what} (using that cuts a model's squared error by {gain:.0%})"
    return Leak(suspect.kind, list(dict.fromkeys(entity + telling)), round(gain, 3), text)


def _distance(suspect: Suspect, sample: AuditSample) -> str:
    if not suspect.gap or sample.time is None:
        return _counted(suspect.gap or suspect.lag, "row")
    if not sample.has_dates:
        return f"{_counted(suspect.gap, 'unit')} of time"
    for unit, seconds in {"day": DAY, "hour": 3600, "minute": 60}.items():
        if not suspect.gap % seconds:
            return _counted(suspect.gap / seconds, unit)
    return _counted(suspect.gap, "second")


def _counted(count: float, unit: str) -> str:
    return f"{count:g} {unit}{'' if count == 1 else 's'}"
