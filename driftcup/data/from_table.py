"""From a table and its options to a dataset for each phase."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any

import numpy as np

from driftcup_ingestion import Echo, UsageError

from .anonymise import anonymise, refuse_changed_scores, secret_for
from .arranging import Arrangement, arrange
from .cutting import as_text, cut_phases
from .dataset import TableDataset
from .label_times import arrivals_of, early_labels, refuse_empty_fit
from .metric_choice import ChosenMetric, as_lists, choose_metric
from .options import TableOptions
from .recipe import Recipe
from .roles import ReadTable, read_table, refuse_long_rows
from .summary import summarise
from .tables.column import Column
from .tables.formats import stem_of
from .targets import AS_REGRESSION, may_be_counts
from .writer import DEFAULT_TIME_BUDGET, Description

SECONDS_PER_STEP = 0.03  # that the default budget grows by


def default_name(given: object) -> str:
    """Name a dataset after its table's file."""
    if not isinstance(given, (str, os.PathLike)):
        return "table"
    return re.sub(r"[^\w-]+", "_", stem_of(os.fspath(given))).strip("_-")


def table_datasets(
    given: object,
    options: TableOptions,
    echo: Echo,
    secret: str = "",
    originals: bool = False,
    audit: bool = True,
    for_estimator: bool = False,
) -> list[TableDataset]:
    """Read a file or a DataFrame, and say what was decided. Return a dataset for each phase.

    If it is to be anonymised, its aliases rest on `secret`, or else on a new one.
    With `originals`, the columns of a typed table also keep their own form. Without `audit`,
    there are steps only if the options ask for some. `for_estimator` says that an estimator has
    settled the task, if no metric has.
    """
    chosen = choose_metric(options.metric or "acc", options.score_columns)
    table = read_table(given, options, chosen.task, echo, originals)
    features = table.features
    classes = table.target.classes
    notes = table.notes
    if not (options.metric or for_estimator) and may_be_counts(classes):
        raise UsageError(
            f"the target {options.target!r} has {len(classes)} different whole numbers, which may "
            f"be counts or classes; {AS_REGRESSION}. If they are classes, pass --metric acc"
        )
    if not options.metric and len(classes) == 2:
        chosen = choose_metric("auc")
    phases = arrange(table, cut_phases(table.rows, table.clock, options, notes), options, audit)
    for column in (table.clock, table.label_clock):
        if column and column.note and not any(column is feature for feature in features):
            notes.append(f"{column.name!r}: {column.note}")
    if table.clock and table.label_clock:
        notes += early_labels(table.rows, table.clock, table.label_clock)
    if options.shuffle and not phases.step and any(column.kind == "Time" for column in features):
        notes.append("a Time column still gives the order away; consider --drop")
    built = _datasets(table, phases, options, chosen, default_name(given))
    notes += dict.fromkeys(caution for phase in built for caution in phase.cautions())
    first = phases.phases[0]
    recipes = [Recipe.of(table, options, first, len(first) - options.train_batches)]
    recipes += [Recipe.of(table, options, cuts[1:], len(cuts) - 1) for cuts in phases.phases[1:]]
    shown = table
    if options.anonymise:
        plain = built
        table, key = anonymise(table, chosen, secret or secret_for())
        built = _datasets(table, phases, options, chosen, default_name(given))
        built = [replace(phase, key=key) for phase in built]
        recipes = [recipe.hidden_in(key) for recipe in recipes]
        for before, after in zip(plain, built) if table.for_the_metric else ():
            refuse_changed_scores(before.scorer(), after.scorer(), len(classes))
        shown = replace(shown, target=replace(table.target, classes=[*key["classes"].values()]))
    refuse_long_rows(table, [column.name for column in features])
    summarise(shown, chosen, built, phases, echo)
    return [replace(phase, recipe=recipe) for phase, recipe in zip(built, recipes)]


def _datasets(
    table: ReadTable,
    phases: Arrangement,
    options: TableOptions,
    chosen: ChosenMetric,
    name: str,
) -> list[TableDataset]:
    features = table.features
    common = Description(
        name=options.name or name,
        columns=[column.name for column in features],
        kinds=[column.kind for column in features],
        classes=table.target.classes,
        metric=chosen.name,
        step=phases.step,
        label_delay=options.label_delay or 0,
        metric_code=chosen.code,
        category_order={c.name: c.declared() for c in features if c.is_ordered},
        target="" if options.anonymise else table.target_column.name,
    )
    dated = any(column is table.clock and column.is_date for column in features)
    return [
        TableDataset(
            _with_batches(_with_steps(common, steps, options), table, cuts, n_train, chosen, dated),
            chosen.metric,
            features,
            table.target.labels,
            cuts,
            table.notes,
            table.index,
            time=next((c.name for c in features if c is table.clock), None),
            original_labels=None if options.anonymise else table.target_column.original,
            open_leaks=phases.warnings,
            closed_leaks=phases.closed,
        )
        for cuts, steps, n_train in zip(phases.phases, phases.steps, (options.train_batches, 1))
    ]


def _with_steps(
    description: Description, steps: list[np.ndarray], options: TableOptions
) -> Description:
    """Add a phase's steps, and its time budget, which by default allows for them."""
    budget = options.time_budget
    if budget is None:
        budget = DEFAULT_TIME_BUDGET + round(SECONDS_PER_STEP * sum(map(len, steps)))
    return replace(description, steps=steps, time_budget=budget)


def _with_batches(
    description: Description,
    table: ReadTable,
    cuts: list[np.ndarray],
    n_train: int,
    chosen: ChosenMetric,
    dated: bool,
) -> Description:
    """Add what each batch of a phase brings besides its features and labels."""
    clock = table.clock
    known = table.label_clock
    arrivals = []
    due = []
    if clock and known:
        arrivals = arrivals_of(cuts, n_train, clock, known)
        due = [known.numbers(rows) for rows in cuts]
        refuse_empty_fit(cuts, n_train, clock, known, table.target.labels, chosen.task)
    return replace(
        description,
        train_batches=n_train,
        arrivals=arrivals,
        label_times=due,
        score_columns=score_columns_of(table, cuts[n_train:]),
        dates=dates_of(cuts, clock) if clock and dated else [],
    )


def dates_of(cuts: list[np.ndarray], clock: Column) -> list[tuple[str, str]]:
    """Return each batch's first and last moment."""
    times = clock.numbers()
    return [(as_text(times[rows].min()), as_text(times[rows].max())) for rows in cuts]


def score_columns_of(table: ReadTable, cuts: list[np.ndarray]) -> list[dict[str, list[Any]]]:
    """Return each batch's columns for the organiser's own metric, if that has any."""
    columns = {name: column.plain() for name, column in table.for_the_metric.items()}
    return [as_lists(columns, rows) for rows in cuts if columns]
