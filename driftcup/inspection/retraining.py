"""``driftcup retraining``: how often a model should be fitted anew, and on how much history."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import closing
from numbers import Real
from typing import TYPE_CHECKING, Any

import pandas as pd

from driftcup_ingestion import Ticker, UsageError, progress_printer
from driftcup_scoring import Scorer

from .._util.arguments import as_path, wrong_kind
from .._util.keywords import spelt_out
from ..data.options import TableKeywords, TableOptions
from ..data.periods import parse_period
from ..data.tables.arrow_tables import Table
from ..kit import PathLike
from ..running.estimators.refitting import as_estimator
from ..running.in_process import random_states_kept
from ..running.limits import make_settings
from ..running.stream import open_stream
from .policies.advice import choose, judge, policy_table
from .policies.fitting import fits_in_order
from .policies.grid import policy_grid
from .policies.replay import Replay
from .policies.study import RetrainingStudy, ageing_table
from .policies.sweep import Sweep
from .policies.trees import default_trees
from .policies.wording import Spans, advice_for
from .report_files import report_writer

if TYPE_CHECKING:
    from typing_extensions import Unpack

LIGHTGBM = "lightgbm"


@spelt_out(TableKeywords, TableOptions)
def retraining(
    model: object,
    data: Table,
    target: str | None = None,
    *,
    refit_cost: float = 0.0,
    intervals: Iterable[int] | None = None,
    windows: Iterable[int | str] | None = None,
    time_feature: bool | None = None,
    metric: PathLike | None = None,
    label_delay: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    trusted: bool = False,
    force: bool = False,
    quiet: bool = False,
    **options: Unpack[TableKeywords],
) -> RetrainingStudy:
    """Play an estimator through a stream under many policies of retraining, and advise one.

    Parameters
    ----------
    model
        An estimator, which is cloned for each fit, as in `evaluate`. ``"lightgbm"`` is the one that
        the command uses.
    data, target
        A table and its column of labels, or one dataset's folder, as in `evaluate`.
    refit_cost
        What one fit costs, in the metric's units on one batch. If it is given, the advice is the
        best policy after costs. Otherwise it is the cheapest that cannot be told from the best.
    intervals
        After how many batches to retrain. Default: 1, 2, 4 and so on, up to half of the stream.
        Retraining on an alarm, and never, are always tried.
    windows
        On how many of the last batches to retrain, or ``"all"``. Default: up to four such numbers,
        and all.
    time_feature
        Whether the `time` column is one of the estimator's features, as in `evaluate`.
    metric, label_delay
        Default: the dataset's own.
    seed
        For the order of rows with the same time, and for estimators that have no seed of their own.
    workers, scheduler
        Fit on so many local processes, or on this Dask cluster. Default: in this process.
    out
        A folder for ``retraining.html`` and ``retraining.json``.
    trusted
        Run a dataset's own metric even where it cannot be confined.
    force
        Replace files of those names even if they are no earlier study's.
    quiet
        Print no progress.
    **options
        How to read a table and cut it into batches: see `prepare`.

    Examples
    --------
    >>> study = driftcup.retraining("lightgbm", "sample_data/stagger", quiet=True)
    >>> study.advice.trigger, study.advice.window
    ('alarm', 1)
    """
    estimator = _estimator(model, time_feature)
    _check_numbers(refit_cost, workers, scheduler)
    echo = progress_printer(quiet)
    chosen = TableOptions.of(
        target=target, metric=metric, label_delay=label_delay, seed=seed, **options
    )
    folder = None if out is None else as_path(out, "out")
    with report_writer(folder, "retraining", "retraining", force) as write, random_states_kept():
        stream = open_stream(data, chosen, trusted, estimator, echo, by_row=estimator is None)
        scorer = stream.scorer
        _refuse_too_little(scorer)
        policies = policy_grid(len(scorer.labels), intervals, windows)
        maker = default_trees if estimator is None else lambda info: estimator
        replay = Replay(stream, make_settings(seed=seed, trusted=trusted), maker, time_feature)
        if estimator is None:  # which takes each row alone
            replay.join_steps()
        sweep = Sweep(replay, scorer, policies)
        echo(f"{len(policies)} policies share {len(sweep.plan)} fits")
        with closing(fits_in_order(replay, sweep.plan, workers, scheduler, echo)) as fits:
            judged = judge(sweep.run(fits, Ticker(echo)), scorer)
        advised = choose(judged, refit_cost)
        spans = Spans.of(parse_period(chosen.every or ""), scorer.dates)
        scores = [[batch.score for batch in one.result.batches] for one in judged]
        numbers = pd.RangeIndex(1, len(scorer.labels) + 1, name="batch")
        notes = [*sweep.warnings(), *(line for one in judged for line in one.result.failures())]
        study = RetrainingStudy(
            name=scorer.name,
            advice=advice_for(advised, judged, spans, refit_cost),
            policies=policy_table(judged, refit_cost),
            batch_scores=pd.DataFrame(scores, columns=numbers, dtype=float).T,
            ageing=ageing_table(sweep.aged),
            fits=sweep.fits,
            warnings=[*dict.fromkeys([*notes, *advised.result.warnings, *stream.notes])],
            caption=advised.result.caption,
            spans=spans,
            out=folder,
        )
        write(study.content(), study.sections())
    return study


def _estimator(model: object, time_feature: bool | None) -> Any:
    """Return the model with scikit-learn's methods, or None for the command's own."""
    if isinstance(model, str) and model == LIGHTGBM:
        if time_feature is False:
            raise UsageError("this model always gets the time column; to hide it, name it in drop")
        return None
    if (estimator := as_estimator(model)) is None:
        remedy = f"give one that is made, with brackets after its class, or give {LIGHTGBM!r}"
        raise wrong_kind("model", model, "an estimator", remedy)
    return estimator


def _check_numbers(refit_cost: object, workers: int | None, scheduler: str | None) -> None:
    if not isinstance(refit_cost, Real) or not 0 <= float(refit_cost) < math.inf:
        raise UsageError(f"--refit-cost must be a number from 0 up, not {refit_cost!r}")
    if workers is not None and (workers < 1 or scheduler):
        raise UsageError("--workers must be 1 or more, and cannot go with --scheduler")


def _refuse_too_little(scorer: Scorer) -> None:
    if len(scorer.labels) < 2:
        raise UsageError(
            f"{scorer.name} has one test batch, so there is no moment to retrain; cut more batches"
        )
    if all(scorer.fail(number + 1, "").score is None for number in range(len(scorer.labels))):
        raise UsageError(
            f"{scorer.metric.title} is undefined on every batch; cut fewer, larger ones, "
            "or choose another metric"
        )
