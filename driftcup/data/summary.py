"""Telling an organiser what was made of their table."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

from driftcup_ingestion import TEXT_KINDS, Echo, printable

from .arranging import Arrangement
from .dataset import TableDataset
from .label_times import describe_arrivals
from .metric_choice import ChosenMetric
from .personal import Personal
from .roles import ReadTable

SAMPLE_ROWS = 50_000


def summarise(
    table: ReadTable,
    chosen: ChosenMetric,
    phases: list[TableDataset],
    arrangement: Arrangement,
    echo: Echo,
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
        cuts = phase.cuts if phase is phases[0] else phase.cuts[1:]  # which trains on all before
        least = min(map(len, cuts))
        most = max(map(len, cuts))
        sizes = f"{least:,}" if least == most else f"{least:,} to {most:,}"
        echo(f"{title}{len(cuts)} {'' if phase is phases[0] else 'test '}batches of {sizes} rows")
        if count := sum(map(len, phase.description.steps)):
            budget = phase.description.time_budget
            subject = f"{title}the" if title else "The"
            echo(
                f"{subject} test batches come in {count:,} steps, by {arrangement.step}; "
                f"the time budget is {budget:g} s"
            )
        if arrivals := phase.description.arrivals:
            echo(describe_arrivals(list(arrivals), phase.description.train_batches))
    for leak in arrangement.closed:
        echo(f"Leak closed by the steps: {printable(leak.text, 1000)}")
    for warning in arrangement.warnings:
        echo(f"Warning: {printable(warning, 1000)}")
    for note in table.notes:
        echo(f"Note: {printable(note, 100_000)}")
    personal = Personal()
    for column in table.features:
        first = column.plain(table.rows[:SAMPLE_ROWS])
        first = first.cast(pa.string()) if column.kind in TEXT_KINDS else first
        personal.add(column.name, column.kind, first.to_numpy(zero_copy_only=False))
    for warning in personal.warnings():
        echo(f"Warning: {printable(warning, 400)}")
