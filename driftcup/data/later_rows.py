"""Reading a table of later rows as a dataset's first table was read, and cutting it alike."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from driftcup_ingestion import DataError, Echo, UsageError, printable

from .cutting import SCRAP, cut_by_period, cut_equally, in_time_order, spell_time
from .options import TableOptions
from .recipe import Reading, Recipe, times_of_day
from .roles import ReadTable, read_table, refuse_long_rows
from .tables.column import Column
from .tables.raw_table import Notation, RawTable, same_name
from .targets import TargetType

MANY = 20
FAR = 3  # times the span of the rows before


def read_later(
    given: object, options: TableOptions, reading: Reading, task: TargetType, echo: Echo
) -> ReadTable:
    """Read a table, with the dataset's features in the dataset's order, or say what is amiss."""
    names: dict[str, str] = {}  # this table's, by the first one's

    def adjust(table: RawTable) -> TableOptions:
        table.notation = Notation(**reading.notation)
        kinds = {**reading.score_kinds, **reading.kinds}
        names.update({name: _find(table, name) for name in kinds})
        _find(table, options.target)
        for name in filter(None, (options.time, options.label_time)):
            _find(table, name)
        dropped = [name for name in options.drop if _matches(table, name) and name not in names]
        return replace(options, kinds={names[name]: kinds[name] for name in kinds}, drop=dropped)

    table = read_table(given, options, task, echo, adjust=adjust)
    columns = {column.name: column for column in table.features}
    if lacking := [name for name in reading.kinds if names[name] not in columns]:
        raise UsageError(f"--drop {lacking[0]!r}: the dataset has that column, so it must stay")
    features = [columns.pop(names[name]) for name in reading.kinds]
    if columns:
        raise DataError(
            f"{table.label} has columns that the dataset lacks: "
            f"{printable(', '.join(columns), 500)}; leave them out with --drop"
        )
    _refuse_other_times(table, Reading.of(table, options), reading)
    notes = [re.sub("; [^;]*--kind[^;]*$", "", note) for note in table.notes]  # kinds are fixed
    table = replace(table, features=features, notes=notes)
    refuse_long_rows(table, [column.name for column in features])
    return table


def _refuse_other_times(table: ReadTable, own: Reading, reading: Reading) -> None:
    for name, is_date in own.dated.items():
        were = [was for old, was in reading.dated.items() if same_name(old, name)]
        if were and were[0] != is_date:
            now, before = ("dates", "numbers") if is_date else ("numbers", "dates")
            remedy = "give numbers" if is_date else "say with --dates how to read them"
            raise DataError(f"{table.label}: {name!r} holds {now}, but held {before}; {remedy}")
    for column in filter(None, [table.clock, table.label_clock, *table.features]):
        was_timed = any(same_name(old, column.name) for old in reading.timed)
        if was_timed and times_of_day(column, table).tolist() == [0] and _are_many(column, table):
            raise DataError(
                f"{table.label}: {column.name!r} has only dates, but had the time of day too; "
                "save it with that"
            )
    if {own.offset, reading.offset} == {True, None}:
        has, had = ("a", "none") if own.offset else ("no", "one")
        raise DataError(
            f"{table.label}: its times have {has} time zone, but the first table's had {had}, so "
            "they would be some hours off; write them as those were"
        )


def _are_many(column: Column, table: ReadTable) -> bool:
    """A few rows may all be from midnight."""
    return bool(np.count_nonzero(~column.missing()[table.rows]) >= MANY)


def _matches(table: RawTable, name: str) -> list[str]:
    exact = [one for one in table.names if one in (name, f"column{name}")]
    return exact or [one for one in table.names if same_name(one, name)]


def _find(table: RawTable, name: str) -> str:
    if len(found := _matches(table, name)) != 1:
        raise DataError(
            f"{table.label} needs one column {name!r}, as the dataset's first table had; its "
            f"columns are {printable(', '.join(table.names), 1500)}"
        )
    return found[0]


def cut_later(table: ReadTable, options: TableOptions, recipe: Recipe) -> list[np.ndarray]:
    """Cut batches like the dataset's own, or else as many equal ones as the `options` ask for."""
    clock = table.clock
    if clock and recipe.last is not None:
        old = table.rows[clock.numbers(table.rows) <= recipe.last]
        if len(old):
            zone = " UTC" if clock.is_date else ""
            raise DataError(
                f"{table.label}, row {table.row_numbers[old[0]]}: the dataset already runs up to "
                f"{spell_time(recipe.last, clock)}{zone}, and {len(old):,} of these "
                f"{len(table.rows):,} rows are not later; give only later rows"
            )
    rows = in_time_order(table.rows, clock)
    if clock and recipe.last is not None:
        first, last = clock.numbers(rows[[0, -1]])
        if 0 < (last - first) * recipe.batch_rows < 2 * (first - recipe.last) * len(rows):
            before, after = (spell_time(time, clock) for time in (recipe.last, first))
            table.notes.append(f"there are no rows between {before} and {after}")
    if options.batches is not None:
        if not 1 <= options.batches <= len(rows):
            raise UsageError(f"--batches must be from 1 to {len(rows):,}, the number of rows")
        return cut_equally(rows, clock, options.batches, is_asked=True)
    if len(rows) < SCRAP * recipe.batch_rows:
        raise DataError(
            f"{table.label} has {len(rows):,} rows, which would count as much as the usual batch "
            f"of {recipe.batch_rows:,.0f}; add them together with later ones, or pass --batches 1"
        )
    if clock and recipe.last is not None:
        _refuse_strays(table, rows, clock, recipe.last, SCRAP * recipe.batch_rows)
    if options.every:
        return cut_by_period(rows, clock, options.every, 1, table.notes, recipe.origin)
    return cut_equally(rows, clock, max(1, round(len(rows) / recipe.batch_rows)), is_asked=False)


def _refuse_strays(
    table: ReadTable, rows: np.ndarray, clock: Column, last: float, few: float
) -> None:
    """Stop at a `few` rows far beyond the others. No row before those could ever be added."""
    times = clock.numbers(rows)
    is_far = np.diff(times) > FAR * (times[:-1] - last)
    strays = np.flatnonzero(is_far & (np.arange(len(rows) - 1, 0, -1) < min(few, len(rows) / 2)))
    if len(strays):
        before, first = (spell_time(time, clock) for time in times[strays[0] :][:2])
        raise DataError(
            f"{table.label}, row {table.row_numbers[rows[strays[0] + 1]]}: {clock.name!r} leaps "
            f"from {before} to {first}, with few rows after that; correct it, or if it is right, "
            "say with --batches how to cut the rows"
        )
