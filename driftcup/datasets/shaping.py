"""From a table and a recipe to a dataset's columns, labels and batches, all in memory."""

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
import pyarrow as pa
import pyarrow.compute as pc

from driftcup_ingestion.data.header import KINDS, TEXT_KINDS
from driftcup_ingestion.data.writer import Description
from driftcup_ingestion.errors import DataError, UsageError

from ..arguments import FOR_A_MODEL, wrong_kind
from ..console import Echo, printable
from .anonymising import anonymous
from .batching import cut_batches, read_classes
from .naming import metric_named
from .recipe import Reading, Recipe
from .tabular.columns import Column, Converter
from .tabular.csv_and_arff import PROGRESS_ROWS
from .tabular.data_frames import open_frame
from .tabular.numbers_and_dates import Notation
from .tabular.opening import open_table, stem_of
from .tabular.raw_table import RawTable, same_name

CELLS_PER_PIECE = 4_000_000


@dataclass(frozen=True)
class ShapedTable:
    """A dataset that is ready to be written. `cuts` has each batch's row numbers."""

    description: Description
    features: list[Column]
    labels: np.ndarray
    cuts: list[np.ndarray]
    notes: list[str]

    def batches(self, echo: Echo) -> Iterator[tuple[Iterator[pa.Table], np.ndarray]]:
        """Yield each batch's features, in pieces, and its labels."""
        table = pa.table({column.name: column.values for column in self.features})
        for number, rows in enumerate(self.cuts, 1):
            pieces = np.array_split(rows, 1 + len(rows) * len(self.features) // CELLS_PER_PIECE)
            yield map(table.take, pieces), self.labels[rows]
            if len(table) > PROGRESS_ROWS:
                echo(f"wrote batch {number} of {len(self.cuts)}")


def default_name(given: object) -> str:
    """Name a dataset after its table's file."""
    if not isinstance(given, (str, os.PathLike)):
        return "table"
    return re.sub(r"[^\w-]+", "_", stem_of(os.fspath(given))).strip("_-")


def shape_table(given: object, recipe: Recipe, echo: Echo) -> ShapedTable:
    """Read a file or a DataFrame, decide what it holds, and say what was decided."""
    roles, cutting, terms = recipe.roles, recipe.cutting, recipe.terms
    metric = terms.metric and metric_named(terms.metric)
    with _opened(given, recipe, echo) as table:
        _name_columns(table)
        label_index = _find(table, roles.target, "--target")
        if not len(table.row_numbers):
            raise DataError(f"{table.label} has a header but no rows")
        time_index = _find(table, roles.time, "--time") if roles.time else None
        wanted = {_find(table, key, "--kind"): _kind(kind) for key, kind in roles.kinds.items()}
        dropped = {_find(table, column, "--drop") for column in roles.drop}
        if label_index in (time_index, *dropped):
            raise UsageError(f"{roles.target!r} is the --target, so it cannot be --time or --drop")
        wanted[label_index] = "Categorical"
        if time_index is not None:
            wanted[time_index] = "Time"
        columns = _convert(table, recipe.reading, wanted, dropped - {time_index}, echo)

    filled = ~np.logical_and.reduce([column.missing() for column in columns.values()])
    levels = table.levels.get(label_index, [])
    classes, labels = read_classes(columns.pop(label_index), levels, roles.positive, table.notes)
    clock = columns[time_index] if time_index is not None else None
    rows = _usable_rows(table, filled, labels, clock, cutting.drop_incomplete)
    cuts = cut_batches(rows, clock, cutting.batches, cutting.every, cutting.train_batches)
    features = _features(table, columns, dropped)
    if cutting.shuffle:
        cuts = list(map(np.random.default_rng(cutting.seed).permutation, cuts))
        if any(column.kind == "Time" for column in features):
            table.notes.append("a Time column still gives the order away; consider --drop")
    _describe(features, classes, labels[rows], cuts, table.notes, echo)
    if terms.anonymise:
        features = [anonymous(column, number) for number, column in enumerate(features, 1)]
        classes = [str(index) for index in range(len(classes))]
    description = Description(
        terms.name or default_name(given),
        [column.name for column in features],
        [column.kind for column in features],
        classes,
        metric or ("auc_metric" if len(classes) == 2 else "acc_metric"),
        terms.time_budget,
        cutting.train_batches,
    )
    return ShapedTable(description, features, labels, cuts, table.notes)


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
        yield open_frame(given, [roles.target, roles.time])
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
    table: RawTable, filled: np.ndarray, labels: np.ndarray, clock: Column | None, drop: bool
) -> np.ndarray:
    if not filled.all():
        table.notes.append(f"empty rows skipped: {(~filled).sum():,}")
    lacking = {"label": labels < 0, **({"time": clock.missing()} if clock else {})}
    for what, absent in lacking.items():
        if (bad := np.flatnonzero(absent & filled)).size:
            if not drop:
                raise DataError(
                    f"{table.label}, row {table.row_numbers[bad[0]]}: no {what} (rows without "
                    f"one: {len(bad):,}); fill it in, or pass --drop-incomplete"
                )
            table.notes.append(f"rows without a {what} left out: {len(bad):,}")
            filled = filled & ~absent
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


def _describe(
    features: list[Column],
    classes: list[str],
    labels: np.ndarray,
    cuts: list[np.ndarray],
    notes: list[str],
    echo: Echo,
) -> None:
    width = min(40, max(len(column.name) for column in features))
    kept = pa.array(np.concatenate(cuts))
    for column in features:
        values = column.values.take(kept)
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
    counts = np.bincount(labels, minlength=len(classes))
    shown = [f"{index} = {name} ({counts[index]:,})" for index, name in enumerate(classes)]
    echo(printable(f"Classes: {', '.join(shown)}", 1000))
    least, most = min(map(len, cuts)), max(map(len, cuts))
    echo(f"{len(cuts)} batches of {least:,}{'' if least == most else f' to {most:,}'} rows")
    for note in notes:
        echo(f"Note: {printable(note, 300)}")
