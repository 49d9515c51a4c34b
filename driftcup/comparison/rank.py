"""``driftcup.rank``: a leaderboard of results that are at hand."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Union

from driftcup_ingestion import UsageError

from .._util.arguments import wrong_kind
from ..running.results import Evaluation
from ..running.run import RunResult
from .leaderboard import Leaderboard
from .standings import EntryOutcome, Outcome

Ranked = Union[Evaluation, RunResult]
CALL = (
    "call driftcup.rank({name: driftcup.evaluate(model, data), ...}), "
    "or driftcup.compare for submissions' folders"
)


def rank(results: Mapping[str, Ranked | Sequence[Ranked]]) -> Leaderboard:
    """Rank results of `evaluate` or `run`, and test whether their gaps are more than noise.

    Parameters
    ----------
    results
        For each entry's name, its result or a list of them. All entries must cover the same
        datasets. Several results of one entry on one dataset count as seeds.

    Examples
    --------
    >>> from lightgbm import LGBMClassifier
    >>> model, data = LGBMClassifier(verbose=-1, n_jobs=1), "sample_data/stagger"
    >>> results = {f"refit={n}": driftcup.evaluate(model, data, refit=n) for n in (0, 1)}
    >>> [line.entry for line in driftcup.rank(results).standings]
    ['refit=1', 'refit=0']
    """
    if not isinstance(results, Mapping):
        raise wrong_kind("results", results, "a dict", CALL)
    runs: list[EntryOutcome] = []
    first_seen: dict[tuple[str, str], tuple[str, object]] = {}
    for key, given in results.items():
        entry = str(key)
        own: list[str] = []
        for result in given if isinstance(given, (list, tuple)) else [given]:
            for dataset, outcome, setting in _parts(entry, result):
                for what, value in setting.items():
                    other, expected = first_seen.setdefault((dataset, what), (entry, value))
                    if value != expected:
                        whose = " and ".join(map(repr, dict.fromkeys([other, entry])))
                        raise UsageError(
                            f"results of {whose} on {dataset!r} differ in "
                            f"their {what}; evaluate them alike, or give each table its own name="
                        )
                runs.append(EntryOutcome(entry, dataset, own.count(dataset), "", outcome))
                own.append(dataset)
    datasets = {run.dataset for run in runs}
    if not datasets:
        raise UsageError(f"there is nothing to rank; {CALL}")
    for entry in map(str, results):
        if lacking := sorted(datasets - {run.dataset for run in runs if run.entry == entry}):
            raise UsageError(f"{entry!r} has no result on {lacking[0]!r}; evaluate it there too")
    return Leaderboard(runs)


def _parts(entry: str, result: object) -> Iterator[tuple[str, Outcome, dict[str, object]]]:
    """Yield each dataset's name and outcome, with what must be equal for a fair ranking."""
    if isinstance(result, Evaluation):
        datasets = [result.details]
        digest = hashlib.sha256(b"|".join(y.tobytes() for y in result.labels)).digest()
        labels: dict[str, object] = {"test labels": digest}
    elif isinstance(result, RunResult):
        datasets = result.details.datasets
        labels = {}
    else:
        raise wrong_kind(f"results[{entry!r}]", result, "a result of evaluate or run", CALL)
    for scored in datasets:
        counted = [batch.score is not None for batch in scored.batches]
        setting = {"metric": scored.metric, "batches": counted, **labels}
        yield scored.name, Outcome.of(scored), setting
