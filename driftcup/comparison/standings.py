"""Ranks, and whether the gaps between entries are larger than noise."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy  # which imports its slow stats module on first use, so no worker waits for that

from driftcup_scoring import DatasetScore

from ..uncertainty import DECIMALS, LEAST_BATCHES, LEVEL, Gap, gaps_to_best


@dataclass(frozen=True)
class Outcome:
    """What a run gave on one dataset. A failure is one too, with its cause and the worst scores.

    A run that is ``ok`` has a `cause` too if the metric failed on some of its predictions.
    `is_penalised` says that some batch got the worst score.
    `public_cause` leaves out the words that could quote test labels.
    """

    status: str
    cause: str
    metric: str
    score: float
    batch_scores: list[float | None]
    seconds: float
    peak_memory_mb: float
    higher_is_better: bool = True
    public_cause: str = ""
    is_penalised: bool = False

    @classmethod
    def of(cls, scored: DatasetScore) -> Outcome:
        """Sum up a dataset's scores and its record."""
        record = scored.record
        assert record
        ended = ": ".join(filter(None, [record.cause, record.detail]))
        answered = {batch.batch for batch in record.batches if batch.status == "ok"}
        rest = replace(scored, batches=[b for b in scored.batches if b.batch in answered])
        causes = [*rest.failures()[:3], ended]
        public = [*rest.failures(public=True)[:3], record.cause if answered else ended]
        return cls(
            status=record.status,
            cause="; ".join(filter(None, causes)),
            metric=scored.metric,
            score=scored.score,
            batch_scores=[batch.score for batch in scored.batches],
            seconds=record.seconds,
            peak_memory_mb=record.peak_memory_mb,
            higher_is_better=scored.higher_is_better,
            public_cause="; ".join(filter(None, public)),
            is_penalised=bool(scored.failures()),
        )


@dataclass(frozen=True)
class EntryOutcome:
    """An outcome, with what it belongs to. `key` names its folder under ``runs/``."""

    entry: str
    dataset: str
    seed: int
    key: str
    result: Outcome


@dataclass(frozen=True)
class Cell:
    """An entry on one dataset.

    Attributes
    ----------
    mean, spread
        The score's mean and standard deviation over seeds; one seed has no spread.
    gap, interval
        How far the entry is behind the dataset's best, and the lowest and the highest that the true
        gap can be. A negative value would put it ahead. The best entry has a gap of 0.
    p_value
        Under 0.05, the gap is real. It is 0 for an entry that failed where the best did not, since
        a penalty is no noise. It is None for the best entry. With too few batches to tell, both it
        and the interval are None.
    """

    mean: float
    spread: float | None
    rank: float
    p_value: float | None
    gap: float
    interval: tuple[float, float] | None

    @property
    def is_behind(self) -> bool:
        """Whether the gap to the best is real."""
        return self.p_value is not None and self.p_value < LEVEL


@dataclass(frozen=True)
class Standing:
    """An entry's line. `seconds` is the mean of its runs and `peak_memory_mb` their highest."""

    entry: str
    mean_rank: float
    cells: dict[str, Cell]
    seconds: float
    peak_memory_mb: float
    failures: int

    @property
    def losses(self) -> int:
        """On how many datasets the entry is really behind the best."""
        return sum(cell.is_behind for cell in self.cells.values())


def standings_of(runs: Sequence[EntryOutcome]) -> list[Standing]:
    """Order the entries by mean rank over datasets. Tied scores share their ranks."""
    grouped: dict[str, dict[str, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        grouped[run.dataset][run.entry].append(run.result)
    columns = {dataset: _cells(by_entry) for dataset, by_entry in grouped.items()}
    standings = []
    for entry in dict.fromkeys(run.entry for run in runs):
        cells = {dataset: column[entry] for dataset, column in columns.items()}
        results = [result for by_entry in grouped.values() for result in by_entry[entry]]
        standings.append(
            Standing(
                entry=entry,
                mean_rank=float(np.mean([cell.rank for cell in cells.values()])),
                cells=cells,
                seconds=float(np.mean([result.seconds for result in results])),
                peak_memory_mb=max(result.peak_memory_mb for result in results),
                failures=sum(result.status != "ok" or result.is_penalised for result in results),
            )
        )
    return sorted(standings, key=lambda standing: standing.mean_rank)


def friedman(standings: Sequence[Standing]) -> tuple[float, float] | None:
    """Return Friedman's p-value and Nemenyi's critical difference of mean ranks.

    None unless there are three entries and two datasets.
    """
    ranks = np.array([[cell.rank for cell in standing.cells.values()] for standing in standings])
    entries, datasets = ranks.shape
    if entries < 3 or datasets < 2:
        return None
    p_value = scipy.stats.friedmanchisquare(*ranks).pvalue if np.ptp(ranks) else 1.0
    quantile = scipy.stats.studentized_range.ppf(1 - LEVEL, entries, np.inf) / math.sqrt(2)
    return float(p_value), float(quantile * math.sqrt(entries * (entries + 1) / (6 * datasets)))


def _cells(by_entry: dict[str, list[Outcome]]) -> dict[str, Cell]:
    scores = [np.array([result.score for result in results]) for results in by_entry.values()]
    means = np.array([own.mean() for own in scores])
    higher_is_better = next(iter(by_entry.values()))[0].higher_is_better
    ranks = scipy.stats.rankdata((-means if higher_is_better else means).round(DECIMALS))
    best = int(ranks.argmin())
    gaps = _gaps(list(by_entry.values()), best, 1 if higher_is_better else -1)
    return {
        entry: Cell(
            mean=float(means[index]),
            spread=float(scores[index].std(ddof=1)) if len(scores[index]) > 1 else None,
            rank=float(ranks[index]),
            p_value=gaps[index].p_value,
            gap=max(0.0, gaps[index].size),
            interval=gaps[index].interval,
        )
        for index, entry in enumerate(by_entry)
    }


def _gaps(entries: list[list[Outcome]], best: int, sign: int) -> dict[int, Gap]:
    """Judge each entry's gap to the `best`, from its batches in all its seeds."""
    scores = [
        np.array([[s for s in result.batch_scores if s is not None] or [0.0] for result in results])
        for results in entries
    ]
    means = sign * np.array([own.mean(axis=0) for own in scores])
    behind = (means[best] - means).round(DECIMALS)
    luck = np.array([_luck_of_seeds(own) for own in scores])
    penalised = [any(result.is_penalised for result in results) for results in entries]
    failed = [index for index, has in enumerate(penalised) if has and not penalised[best]]
    rivals = [index for index in range(len(entries)) if index not in (best, *failed)]
    gaps = dict(zip(rivals, gaps_to_best(behind[rivals], np.hypot(luck[rivals], luck[best]))))
    for index in failed:
        size = float(behind[index].mean())
        gaps[index] = Gap(size, (size, size), 0.0) if size else Gap(0.0, (0.0, 0.0), 1.0)
    return {**gaps, best: Gap(0.0, (0.0, 0.0) if behind.shape[1] >= LEAST_BATCHES else None)}


def _luck_of_seeds(scores: np.ndarray) -> float:
    """Return the standard error from seeds that are better, or worse, in every batch alike."""
    seeds, batches = scores.shape
    if min(seeds, batches) < 2:
        return 0.0
    surplus = scores - scores.mean(axis=0)
    passing = surplus.var(axis=1, ddof=1).sum() / (seeds - 1) / batches
    return math.sqrt(max(0.0, scores.mean(axis=1).var(ddof=1) - passing) / seeds)
