"""``driftcup inspect``: from a dataset or a table to its findings."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from driftcup.data.writer import write_dataset
from driftcup_ingestion import Dataset, Echo, Ticker, progress_printer, usable_cores
from driftcup_scoring import Scorer

from .._util.arguments import as_path
from .._util.keywords import spelt_out
from .._util.staging import temporary_folder
from ..checks.dataset_rules import flaws
from ..data.audit.leaks import Leak
from ..data.from_table import table_datasets
from ..data.opening import open_datasets
from ..data.options import TableKeywords, TableOptions
from ..data.overrides import dataset_path, with_overrides
from ..data.tables.arrow_tables import Table
from ..data.targets import AS_REGRESSION
from ..kit import PathLike
from .column_drift import column_drifts, label_drift
from .findings import Findings, Period
from .learning import Experiment
from .models import Models
from .report_files import report_writer
from .result import Inspection
from .sampling import Sample, Sampler, batch_sizes

if TYPE_CHECKING:
    from typing_extensions import Unpack


MOST_THREADS = 4  # each holds a model's rows


@spelt_out(TableKeywords, TableOptions)
def inspect(
    data: Table,
    target: str | None = None,
    *,
    out: PathLike | None = "driftcup_inspection",
    metric: PathLike | None = None,
    label_delay: int | None = None,
    seed: int = 0,
    time_budget: float | None = None,
    trusted: bool = False,
    force: bool = False,
    quiet: bool = False,
    **options: Unpack[TableKeywords],
) -> Inspection:
    """Find out what there is to learn in a dataset, whether updating pays, and what drifts.

    Parameters
    ----------
    data
        A dataset, or a folder or zip of them. With `target`, a DataFrame or a table's file instead,
        which is cut into batches by `name` and the options after it, as in `prepare`.
    target
        A table's column of labels.
    out
        The folder for ``inspection.html`` and ``inspection.json``. With None, nothing is written.
    metric, label_delay, time_budget
        Default: the dataset's own.
    seed
        For the sample of rows.
    trusted
        Run a dataset's own metric even where it cannot be confined.
    force
        Replace files of those names even if they are no earlier inspection's.
    quiet
        Print no progress.
    **options
        How to read a table and cut it into batches: see `prepare`.

    Examples
    --------
    >>> result = driftcup.inspect("sample_data/stagger", quiet=True)
    >>> result.learnable, result.updating_pays, result.moved
    (True, True, [])
    """
    chosen = TableOptions.of(
        target=target,
        metric=metric,
        label_delay=label_delay,
        seed=seed,
        time_budget=time_budget,
        **options,
    )
    echo = progress_printer(quiet)
    folder = None if out is None else as_path(out, "out")
    with ExitStack() as held:
        write = held.enter_context(report_writer(folder, "inspect", "inspection", force))
        if path := dataset_path(data, chosen):
            datasets = open_datasets(path, trusted)
            opened = [with_overrides(one, chosen) for one in datasets]
            closed: Sequence[Leak] = ()
        else:
            opened, closed = _written(data, chosen, held.enter_context(temporary_folder()), echo)
        result = Inspection([_examine(*one, closed, seed, Ticker(echo)) for one in opened], folder)
        write(result.content(), result.sections())
    return result


def _written(
    table: object, options: TableOptions, folder: Path, echo: Echo
) -> tuple[list[tuple[Dataset, Scorer, list[str]]], Sequence[Leak]]:
    """Write a table's phases as `prepare` would. Return them, and the leaks that steps close."""
    phases = table_datasets(table, options, echo)
    opened: list[tuple[Dataset, Scorer, list[str]]] = []
    notes = [note for note in phases[0].notes if AS_REGRESSION in note]
    for phase, built in zip(("feedback", "final"), phases):
        write_dataset(folder / phase, built.description, built.batches(echo))
        (dataset,) = open_datasets(folder / phase)
        name = f"{dataset.name} ({phase})" if len(phases) > 1 else dataset.name
        opened.append((dataset, replace(built.scorer(), name=name), notes))
    return opened, phases[0].closed_leaks


def _examine(
    dataset: Dataset,
    scorer: Scorer,
    notes: list[str],
    closed: Sequence[Leak],
    seed: int,
    tick: Echo,
) -> Findings:
    def step(text: str) -> None:
        tick(f"{scorer.name}: {text}")

    sampler = Sampler(dataset, seed)
    leaks = list(closed)
    found = flaws(dataset, sampler.batches(tick), tick, scorer, leaks.append)
    warnings = [f"[{rule}]: {message}" for rule, message in found]
    warnings += [f"[leak]: {leak.text}; `prepare` closes this with steps" for leak in closed]
    sample = sampler.sample()
    step("comparing the columns")
    columns = column_drifts(sample, seed)
    models = Models(sample, dataset.n_classes, dataset.metric)
    pool = ThreadPoolExecutor(min(MOST_THREADS, len(usable_cores())))
    try:
        clocks = [place for place, column in enumerate(columns) if column.counts_time]
        rule = pool.submit(models.rule_moves, clocks, seed)
        experiment = Experiment(sample, scorer, models, pool, seed)
        learning = experiment.run(step)
        rule_moves = rule.result()
    finally:
        pool.shutdown(cancel_futures=True)
    warnings[:0] = [f"[metric]: {text}" for text in experiment.warnings()]
    columns.sort(key=lambda column: -column.size)
    classes = dataset.class_names() or [f"class {index}" for index in range(dataset.n_classes or 0)]
    return Findings(
        name=scorer.name,
        learnable=bool(learning.learning and learning.learning.won),
        updating_pays=bool(learning.updating and learning.updating.won),
        moved=[column.name for column in columns if column.moved],
        clocks=[column.name for column in columns if column.counts_time],
        rule_moves=rule_moves,
        warnings=[*warnings, *(f"[metric]: {note}" for note in notes if note not in str(warnings))],
        metric=scorer.metric.title,
        higher_is_better=scorer.metric.higher_is_better,
        label_delay=dataset.label_delay,
        periods=_periods(dataset, scorer, sample),
        models=learning,
        label=label_drift(sample, classes),
        columns=columns,
        leaks=leaks,
    )


def _periods(dataset: Dataset, scorer: Scorer, sample: Sample) -> list[Period]:
    sampled = np.bincount(sample.period).tolist()
    periods = [Period(0, 0, sum(batch_sizes(dataset)[: len(dataset.train)]), sampled[0], "")]
    for span, count in zip(sample.spans, sampled[1:]):
        first = int(span[0])
        last = int(span[-1])
        rows = sum(map(len, scorer.labels[first - 1 : last]))
        ends = (scorer.dates[first - 1][0], scorer.dates[last - 1][1]) if scorer.dates else ()
        periods.append(Period(first, last, rows, count, " to ".join(ends)))
    return periods
