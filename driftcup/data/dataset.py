"""From a table and a recipe to a dataset's columns, labels and batches, all in memory."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftcup.data.writer import Description
from driftcup_ingestion._util.printing import Ticker
from driftcup_ingestion.data.header import TEXT_KINDS
from driftcup_scoring.metrics import Metric
from driftcup_scoring.prediction_forms import form_for
from driftcup_scoring.readers import as_arrays
from driftcup_scoring.scorer import Scorer

from .._util.console import Echo, printable
from .anonymise import anonymise, refuse_changed_scores, secret_for
from .cutting import as_text, cut_phases
from .label_times import arrivals_of, describe_arrivals, early_labels, refuse_empty_fit
from .metric_choice import ChosenMetric, as_lists, choose_metric, try_metric
from .options import Recipe
from .personal import Personal
from .roles import ReadTable, read_table, refuse_long_rows
from .tables.columns import Column
from .tables.formats import stem_of

CELLS_PER_PIECE = 4_000_000
SAMPLE_ROWS = 50_000


@dataclass(frozen=True)
class TableDataset:
    """A dataset that is ready to be written. `cuts` has each batch's row numbers.

    If it is anonymised, `key` leads from its names to the table's.
    """

    description: Description
    metric: Metric
    features: list[Column]
    labels: np.ndarray
    cuts: list[np.ndarray]
    notes: list[str]
    key: dict[str, Any] | None = None

    def batches(self, echo: Echo) -> Iterator[tuple[Iterator[pa.Table], np.ndarray]]:
        """Yield each batch's features, in pieces, and its labels."""
        tick = Ticker(echo)
        table = pa.table({column.name: column.for_writing() for column in self.features})
        for number, rows in enumerate(self.cuts, 1):
            pieces = np.array_split(rows, 1 + len(rows) * len(self.features) // CELLS_PER_PIECE)
            yield map(table.take, pieces), self.labels[rows]
            tick(f"wrote batch {number} of {len(self.cuts)}")

    def scorer(self) -> Scorer:
        """Return what scores the dataset as its files would."""
        about = self.description
        n_train = self.description.train_batches
        return Scorer(
            name=about.name,
            metric_name=about.metric,
            metric=self.metric,
            task=form_for(len(about.classes)),
            labels=[self.labels[rows] for rows in self.cuts[n_train:]],
            rows=lambda number: as_arrays(
                about.score_columns[number - 1] if about.score_columns else {}
            ),
            dates=about.dates[n_train:],
        )

    def cautions(self) -> list[str]:
        """Try the metric, and return what the organiser should look at again."""
        cautions = try_metric(self.scorer(), len(self.description.classes))
        delay = self.description.label_delay
        n_test = len(self.cuts) - self.description.train_batches
        if delay and delay >= n_test - 1:
            cautions.append(
                f"with {n_test} test batches and a delay of {delay}, no test label is ever revealed"
            )
        sizes = [len(rows) for rows in self.cuts[-n_test:]]
        if min(sizes) < min(100, np.median(sizes) / 10):
            cautions.append(
                f"test batch {np.argmin(sizes) + 1} of {n_test} has only {min(sizes)} rows, but "
                "counts as much as any other; consider leaving those rows out, or --batches"
            )
        return cautions


def default_name(given: object) -> str:
    """Name a dataset after its table's file."""
    if not isinstance(given, (str, os.PathLike)):
        return "table"
    return re.sub(r"[^\w-]+", "_", stem_of(os.fspath(given))).strip("_-")


def table_datasets(
    given: object, recipe: Recipe, echo: Echo, secret: str = ""
) -> list[TableDataset]:
    """Read a file or a DataFrame, and say what was decided. Return a dataset for each phase.

    If it is to be anonymised, its aliases rest on `secret`, or else on a new one.
    """
    cutting = recipe.cutting
    terms = recipe.terms
    chosen = choose_metric(terms.metric or "acc", recipe.roles.score_columns)
    table = read_table(given, recipe, chosen.task, echo)
    features = table.features
    classes = table.target.classes
    notes = table.notes
    if not terms.metric and len(classes) == 2:
        chosen = choose_metric("auc")
    phases = cut_phases(table.rows, table.clock, cutting)
    for column in (table.clock, table.label_clock):
        if column and column.note and not any(column is feature for feature in features):
            notes.append(f"{column.name!r}: {column.note}")
    if table.clock and table.label_clock:
        notes += early_labels(table.rows, table.clock, table.label_clock)
    if cutting.shuffle:
        phases = [[*map(np.random.default_rng(cutting.seed).permutation, cuts)] for cuts in phases]
        if any(column.kind == "Time" for column in features):
            notes.append("a Time column still gives the order away; consider --drop")
    built = _datasets(table, phases, recipe, chosen, default_name(given))
    notes += dict.fromkeys(caution for phase in built for caution in phase.cautions())
    shown = table
    if terms.anonymise:
        plain = built
        table, key = anonymise(table, chosen, secret or secret_for())
        built = _datasets(table, phases, recipe, chosen, default_name(given))
        built = [replace(phase, key=key) for phase in built]
        for before, after in zip(plain, built) if table.for_the_metric else ():
            refuse_changed_scores(before.scorer(), after.scorer(), len(classes))
        shown = replace(shown, target=replace(table.target, classes=[*key["classes"].values()]))
    refuse_long_rows(table, [column.name for column in features])
    _describe(shown, chosen, built, echo)
    return built


def _datasets(
    table: ReadTable,
    phases: list[list[np.ndarray]],
    recipe: Recipe,
    chosen: ChosenMetric,
    name: str,
) -> list[TableDataset]:
    features = table.features
    terms = recipe.terms
    common = Description(
        name=terms.name or name,
        columns=[column.name for column in features],
        kinds=[column.kind for column in features],
        classes=table.target.classes,
        metric=chosen.name,
        time_budget=terms.time_budget,
        label_delay=terms.label_delay,
        metric_code=chosen.code,
        target="" if terms.anonymise else table.target_name,
    )
    dated = any(column is table.clock and column.is_date for column in features)
    return [
        TableDataset(
            _with_batches(common, table, cuts, n_train, chosen, dated),
            chosen.metric,
            features,
            table.target.labels,
            cuts,
            table.notes,
        )
        for cuts, n_train in zip(phases, (recipe.cutting.train_batches, 1))
    ]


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
    dates = []
    if clock and known:
        arrivals = arrivals_of(cuts, n_train, clock, known)
        refuse_empty_fit(cuts, n_train, clock, known, table.target.labels, chosen.task)
    if clock and dated:
        times = clock.numbers()
        dates = [(as_text(times[rows].min()), as_text(times[rows].max())) for rows in cuts]
    columns = {name: column.plain() for name, column in table.for_the_metric.items()}
    scored = [as_lists(columns, rows) for rows in cuts[n_train:] if columns]
    return replace(
        description, train_batches=n_train, arrivals=arrivals, score_columns=scored, dates=dates
    )


def _describe(
    table: ReadTable, chosen: ChosenMetric, phases: list[TableDataset], echo: Echo
) -> None:
    width = min(40, max(len(column.name) for column in table.features))
    for column in table.features:
        is_whole = len(table.rows) == len(column.values)
        values = column.values if is_whole else column.values.take(table.rows)
        facts = (
            [f"{len(pc.unique(values.indices).drop_null()):,} values"]
            if column.kind in TEXT_KINDS
            else []
        )
        facts += ["dates, as seconds since 1970"] if column.is_date else []
        facts += [f"{values.null_count:,} missing"] if values.null_count else []
        facts += [column.note] if column.note else []
        line = f"{column.name:<{width}}  {column.kind:<11}  {', '.join(facts)}"
        echo(printable(line, 300).rstrip())
    echo(
        printable(chosen.task.describe(table.target.classes, table.target.labels[table.rows]), 1000)
    )
    for phase, title in zip(phases, ["Feedback phase: ", "Final phase: "] if phases[1:] else [""]):
        least = min(map(len, phase.cuts))
        most = max(map(len, phase.cuts))
        sizes = f"{least:,}" if least == most else f"{least:,} to {most:,}"
        echo(f"{title}{len(phase.cuts)} batches of {sizes} rows")
        if arrivals := phase.description.arrivals:
            echo(describe_arrivals(list(arrivals), phase.description.train_batches))
    for note in table.notes:
        echo(f"Note: {printable(note, 100_000)}")
    personal = Personal()
    for column in table.features:
        first = column.plain(table.rows[:SAMPLE_ROWS])
        first = first.cast(pa.string()) if column.kind in TEXT_KINDS else first
        personal.add(column.name, column.kind, first.to_numpy(zero_copy_only=False))
    for warning in personal.warnings():
        echo(f"Warning: {printable(warning, 400)}")
