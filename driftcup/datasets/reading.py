"""Reading a table's columns, and giving each its role."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from driftcup_ingestion.data.header import KINDS
from driftcup_ingestion.errors import DataError, UsageError

from ..arguments import FOR_A_MODEL, wrong_kind
from ..console import Echo, printable
from .recipe import Reading, Recipe
from .tabular.columns import Column, Converter
from .tabular.csv_and_arff import PROGRESS_ROWS
from .tabular.data_frames import open_frame
from .tabular.numbers_and_dates import Notation
from .tabular.opening import open_table
from .tabular.raw_table import RawTable, same_name
from .tasks import Target, Task


@dataclass(frozen=True)
class ReadTable:
    """A table's converted columns, by role.

    Attributes
    ----------
    rows
        The numbers of the rows that can be used.
    clock, label_clock
        The columns that say when a row is from, and when its label is known.
    for_the_metric
        The score columns, under the names that the organiser gave.
    """

    features: list[Column]
    target: Target
    rows: np.ndarray
    clock: Column | None
    label_clock: Column | None
    for_the_metric: dict[str, Column]
    notes: list[str]


def read_table(given: object, recipe: Recipe, task: Task, echo: Echo) -> ReadTable:
    """Read a file or a DataFrame."""
    roles = recipe.roles
    with _opened(given, recipe, echo) as table:
        _name_columns(table)
        label = _find(table, roles.target, "--target")
        if not len(table.row_numbers):
            raise DataError(f"{table.label} has a header but no rows")
        time = _find(table, roles.time, "--time") if roles.time else -1
        known = _find(table, roles.label_time, "--label-time") if roles.label_time else -1
        scored = {name: _find(table, name, "--score-column") for name in roles.score_columns}
        kinds = {_find(table, key, "--kind"): _kind(kind) for key, kind in roles.kinds.items()}
        dropped = {known, *(_find(table, column, "--drop") for column in roles.drop)}
        if label in (time, *dropped):
            raise UsageError(
                f"{roles.target!r} is the --target, so it cannot be --time, --label-time or --drop"
            )
        kinds.update({label: task.column_kind, time: "Time", known: "Time"})
        unused = dropped - {time, known, *scored.values()}
        columns = _convert(table, recipe.reading, kinds, unused, echo)

    filled = ~np.logical_and.reduce([column.missing() for column in columns.values()])
    target = task.read(columns[label], table.levels.get(label, []), roles.positive, table.notes)
    clock = columns.get(time)
    return ReadTable(
        rows=_usable_rows(table, filled, target.absent, clock, recipe.cutting.drop_incomplete),
        features=_features(table, columns, dropped | {label}),
        target=target,
        clock=clock,
        label_clock=columns.get(known),
        for_the_metric={name: columns[index] for name, index in scored.items()},
        notes=table.notes,
    )


@contextmanager
def _opened(given: object, recipe: Recipe, echo: Echo) -> Iterator[RawTable]:
    roles, reading = recipe.roles, recipe.reading
    if not isinstance(given, (str, os.PathLike, pd.DataFrame)):
        remedy = (
            FOR_A_MODEL
            if callable(given) or hasattr(given, "predict")
            else "convert it with its to_pandas()"
            if hasattr(given, "to_pandas")
            else "for arrays, give pandas.DataFrame(X).assign(y=y) and target='y'"
        )
        raise wrong_kind("the data", given, "a path or a pandas DataFrame", remedy)
    if not roles.target and (isinstance(given, pd.DataFrame) or os.path.isfile(given)):
        raise UsageError("a table needs target=, the name of its column of labels")
    if not roles.target:
        raise UsageError(f"{given} is no folder; give a dataset's folder, or a table and target=")
    if isinstance(given, pd.DataFrame):
        yield open_frame(given, [roles.target, roles.time, roles.label_time, *roles.score_columns])
        return
    with tempfile.TemporaryDirectory(prefix="driftcup-") as scratch:
        file = os.fspath(given)
        yield open_table(
            file, roles.target, reading.encoding, reading.delimiter, Path(scratch), echo
        )


def _convert(
    table: RawTable, reading: Reading, kinds: dict[int, str], skipped: set[int], echo: Echo
) -> dict[int, Column]:
    converter = Converter(table, Notation(reading.decimal, reading.dates), reading.missing)
    columns = {}
    for index in range(len(table.names)):
        if index not in skipped:
            columns[index] = converter.convert(index, kinds.get(index))
            if len(table.row_numbers) > PROGRESS_ROWS and index % 10 == 9:
                echo(f"converted {index + 1} of {len(table.names)} columns")
    return columns


def _name_columns(table: RawTable) -> None:
    """Give every column a name of its own, on one line."""
    names: dict[str, None] = {}
    for number, given in enumerate(table.names, 1):
        name = " ".join(given.split()) or f"column{number}"
        if name in names:
            raise DataError(f"{table.label}: two columns are named {name!r}; rename one")
        names[name] = None
    table.unnamed = {index for index, given in enumerate(table.names) if not given.strip()}
    table.names = list(names)


def _find(table: RawTable, name: str, option: str) -> int:
    if name in table.names:
        return table.names.index(name)
    found = [index for index, known in enumerate(table.names) if same_name(known, name)]
    if len(found) != 1:
        listing = printable(", ".join(table.names), 1500)
        raise UsageError(
            f"{option} {name!r}: {table.label} has {'several' if found else 'no'} such "
            f"column{'s' if found else ''}; its columns are {listing}"
        )
    return found[0]


def _kind(given: str) -> str:
    for kind in KINDS:
        if given.strip().lower() == kind.lower():
            return kind
    raise UsageError(f"unknown column kind {given!r}; use one of {', '.join(KINDS)}")


def _usable_rows(
    table: RawTable, filled: np.ndarray, unlabelled: np.ndarray, clock: Column | None, drop: bool
) -> np.ndarray:
    if not filled.all():
        table.notes.append(f"empty rows skipped: {(~filled).sum():,}")
    lacking = {"label": unlabelled, **({"time": clock.missing()} if clock else {})}
    for what, absent in lacking.items():
        if (bad := np.flatnonzero(absent & filled)).size:
            if not drop:
                raise DataError(
                    f"{table.label}, row {table.row_numbers[bad[0]]}: no {what} (rows without "
                    f"one: {len(bad):,}); fill it in, or pass --drop-incomplete"
                )
            table.notes.append(f"rows without a {what} left out: {len(bad):,}")
            filled = filled & ~absent
    if not filled.any():
        raise DataError(f"{table.label} has no complete row; check --target and --time")
    return np.flatnonzero(filled)


def _features(table: RawTable, columns: dict[int, Column], dropped: set[int]) -> list[Column]:
    blank = {i for i in table.unnamed if i in columns and columns[i].missing().all()}
    if blank:
        table.notes.append(f"columns with no name and no values left out: {len(blank)}")
    # pandas saves its row numbers too, and they would give the original order away.
    numbering = {i for i, c in columns.items() if re.fullmatch(r"__index_level_\d+__", c.name)}
    if numbering - dropped:
        table.notes.append("pandas' index is left out")
    if 0 in table.unnamed - blank - dropped:
        table.notes.append("column1 has no name; if it only numbers the rows, pass --drop column1")
    left_out = dropped | blank | numbering
    features = [column for index, column in columns.items() if index not in left_out]
    if not features:
        raise UsageError("no column is left besides the target; drop fewer")
    return features
