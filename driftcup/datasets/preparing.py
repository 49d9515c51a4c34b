"""``driftcup prepare``: from an organiser's table to a dataset."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftcup_ingestion.data.dataset import KINDS, TEXT_KINDS
from driftcup_ingestion.environments.building import Echo
from driftcup_ingestion.errors import DataError, UsageError
from driftcup_ingestion.isolation.log import printable

from ..kit import PathLike
from ..running import speaker
from .batching import cut_batches, read_classes
from .tabular.columns import Column, Converter
from .tabular.csv_and_arff import PROGRESS_ROWS
from .tabular.numbers_and_dates import Spelling
from .tabular.opening import open_source, stem_of
from .tabular.raw_table import Source, same_name
from .writing import (
    DEFAULT_TIME_BUDGET,
    Description,
    dataset_folder,
    metric_named,
    staged,
    write_dataset,
)

CELLS_PER_PIECE = 4_000_000


def prepare(
    file: PathLike,
    target: str,
    out: PathLike,
    *,
    name: str | None = None,
    time: str | None = None,
    batches: int | None = None,
    every: str | None = None,
    train_batches: int = 1,
    metric: str | None = None,
    positive: str | None = None,
    kinds: Mapping[str, str] | None = None,
    drop: Sequence[str] = (),
    missing: Sequence[str] = (),
    drop_incomplete: bool = False,
    encoding: str = "utf-8-sig",
    delimiter: str | None = None,
    decimal: str = "",
    dates: str = "",
    anonymise: bool = False,
    shuffle: bool = False,
    seed: int = 0,
    time_budget: float = DEFAULT_TIME_BUDGET,
    force: bool = False,
    quiet: bool = False,
) -> Path:
    """Turn a table into the dataset ``out/name``, and return that folder.

    Parameters
    ----------
    file
        A CSV, TSV, Parquet or ARFF file, compressed or not, or ``"openml:ID"``.
    target, time
        The column of labels, and the one to order rows by. Default: the file's order.
    batches, every
        Cut equal batches (default 10), or one per hour, day, week, month, quarter or year.
    train_batches
        How many of the first batches train.
    metric
        Default: ``auc_metric`` for two classes, otherwise ``acc_metric``.
    positive
        Which of two classes is class 1. Default: the later one, in the file's declared order or
        else in sorted order.
    kinds, drop
        Columns whose kind is not to be inferred, and columns to leave out.
    missing
        More spellings of a missing value.
    drop_incomplete
        Leave out rows that lack a label or a time, instead of stopping.
    encoding, delimiter, decimal, dates
        Settle what the file leaves open. `dates` is ``day-first``, ``month-first``, ``unix`` or a
        ``strftime`` pattern.
    anonymise
        Replace the names of columns, classes and categories by numbers.
    shuffle, seed
        Shuffle the rows inside each batch.
    force
        Replace a dataset of this name.
    """
    echo, file = speaker(quiet), os.fspath(file)
    name = name or re.sub(r"[^\w-]+", "_", stem_of(file)).strip("_-")
    folder = dataset_folder(Path(out), name, force)
    metric = metric and metric_named(metric)
    delimiter = {"tab": "\t", "\\t": "\t"}.get(delimiter or "", delimiter)
    _check_options(delimiter, decimal, dates, seed)
    with tempfile.TemporaryDirectory(prefix="driftcup-") as scratch:
        source = open_source(file, target, encoding, delimiter, Path(scratch), echo)
        _name_columns(source)
        label_index = _find(source, target, "--target")
        if not len(source.row_numbers):
            raise DataError(f"{source.label} has a header but no rows")
        time_index = _find(source, time, "--time") if time else None
        wanted = {_find(source, key, "--kind"): _kind(kind) for key, kind in (kinds or {}).items()}
        dropped = {_find(source, column, "--drop") for column in drop}
        if label_index in (time_index, *dropped):
            raise UsageError(f"{target!r} is the --target, so it cannot be --time or --drop")
        wanted[label_index] = "Categorical"
        if time_index is not None:
            wanted[time_index] = "Time"
        converter = Converter(source, Spelling(decimal, dates), missing)
        columns = {}
        for index in range(len(source.names)):
            if index not in dropped or index == time_index:
                columns[index] = converter.convert(index, wanted.get(index))
                if len(source.row_numbers) > PROGRESS_ROWS and index % 10 == 9:
                    echo(f"converted {index + 1} of {len(source.names)} columns")

    filled = ~np.logical_and.reduce([column.missing() for column in columns.values()])
    levels = source.levels.get(label_index, [])
    classes, labels = read_classes(columns.pop(label_index), levels, positive, source.notes)
    clock = columns[time_index] if time_index is not None else None
    rows = _usable_rows(source, filled, labels, clock, drop_incomplete)
    cuts = cut_batches(rows, clock, batches, every, train_batches)
    features = _features(source, columns, dropped)
    if shuffle:
        cuts = list(map(np.random.default_rng(seed).permutation, cuts))
        if any(column.kind == "Time" for column in features):
            source.notes.append("a Time column still gives the order away; consider --drop")
    _describe(features, classes, labels[rows], cuts, source.notes, echo)
    if anonymise:
        features = [_anonymous(column, number) for number, column in enumerate(features, 1)]
        classes = [str(index) for index in range(len(classes))]
    description = Description(
        name,
        [column.name for column in features],
        [column.kind for column in features],
        classes,
        metric or ("auc_metric" if len(classes) == 2 else "acc_metric"),
        time_budget,
        train_batches,
    )
    with staged(folder) as partial:
        write_dataset(partial, description, _batches(features, labels, cuts, echo))
    return folder


def _check_options(delimiter: str | None, decimal: str, dates: str, seed: int) -> None:
    if delimiter and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n'):
        raise UsageError(f"--delimiter must be one character or 'tab', not {delimiter!r}")
    if decimal not in ("", ".", ","):
        raise UsageError(f"--decimal must be . or , and not {decimal!r}")
    is_pattern = "%" in dates and not re.search(r"%[^aAbBdfHIjmMpSyYzZ%]|%$|(%\w).*\1", dates)
    if dates not in ("", "day-first", "month-first", "unix") and not is_pattern:
        raise UsageError("--dates must be day-first, month-first, unix or a pattern like %Y%m%d")
    if seed < 0:
        raise UsageError("--seed must be 0 or more")


def _name_columns(source: Source) -> None:
    """Give every column a name of its own, on one line."""
    names: dict[str, None] = {}
    for number, given in enumerate(source.names, 1):
        name = " ".join(given.split()) or f"column{number}"
        if name in names:
            raise DataError(f"{source.label}: two columns are named {name!r}; rename one")
        names[name] = None
    source.unnamed = {index for index, given in enumerate(source.names) if not given.strip()}
    source.names = list(names)


def _find(source: Source, name: str, option: str) -> int:
    if name in source.names:
        return source.names.index(name)
    found = [index for index, known in enumerate(source.names) if same_name(known, name)]
    if len(found) != 1:
        listing = printable(", ".join(source.names), 1500)
        raise UsageError(
            f"{option} {name!r}: {source.label} has {'several' if found else 'no'} such "
            f"column{'s' if found else ''}; its columns are {listing}"
        )
    return found[0]


def _kind(given: str) -> str:
    for kind in KINDS:
        if given.strip().lower() == kind.lower():
            return kind
    raise UsageError(f"unknown column kind {given!r}; use one of {', '.join(KINDS)}")


def _usable_rows(
    source: Source, filled: np.ndarray, labels: np.ndarray, clock: Column | None, drop: bool
) -> np.ndarray:
    if not filled.all():
        source.notes.append(f"empty rows skipped: {(~filled).sum():,}")
    lacking = {"label": labels < 0, **({"time": clock.missing()} if clock else {})}
    for what, absent in lacking.items():
        if (bad := np.flatnonzero(absent & filled)).size:
            if not drop:
                raise DataError(
                    f"{source.label}, row {source.row_numbers[bad[0]]}: no {what} (rows without "
                    f"one: {len(bad):,}); fill it in, or pass --drop-incomplete"
                )
            source.notes.append(f"rows without a {what} left out: {len(bad):,}")
            filled = filled & ~absent
    return np.flatnonzero(filled)


def _features(source: Source, columns: dict[int, Column], dropped: set[int]) -> list[Column]:
    blank = {i for i in source.unnamed if i in columns and columns[i].missing().all()}
    if blank:
        source.notes.append(f"columns with no name and no values left out: {len(blank)}")
    # pandas saves its row numbers too, and they would give the original order away.
    numbering = {i for i, c in columns.items() if re.fullmatch(r"__index_level_\d+__", c.name)}
    if numbering - dropped:
        source.notes.append("pandas' index is left out")
    if 0 in source.unnamed - blank - dropped:
        source.notes.append("column1 has no name; if it only numbers the rows, pass --drop column1")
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


def _anonymous(column: Column, number: int) -> Column:
    """Number a column's categories, in an order that only someone who has them all can redo."""
    values = column.values
    if column.kind in TEXT_KINDS:
        items = values.dictionary
        if column.kind == "Multi-value":
            lists = pc.split_pattern(items, ",")
            items = pc.utf8_trim_whitespace(lists.flatten())
        known = pc.unique(items).sort()
        secret = hashlib.sha256("\n".join(known.to_pylist()).encode()).digest()
        aliases = np.random.default_rng(list(secret)).permutation(len(known))
        renamed = pc.cast(pa.array(aliases).take(pc.index_in(items, known)), pa.string())
        if column.kind == "Multi-value":
            renamed = pc.binary_join(pa.ListArray.from_arrays(lists.offsets, renamed), ",")
        values = pa.DictionaryArray.from_arrays(values.indices, renamed)
    return replace(column, name=f"x{number}", values=values)


def _batches(
    features: list[Column], labels: np.ndarray, cuts: list[np.ndarray], echo: Echo
) -> Iterator[tuple[Iterator[pa.Table], np.ndarray]]:
    table = pa.table({column.name: column.values for column in features})
    for number, rows in enumerate(cuts, 1):
        pieces = np.array_split(rows, 1 + len(rows) * len(features) // CELLS_PER_PIECE)
        yield map(table.take, pieces), labels[rows]
        if len(table) > PROGRESS_ROWS:
            echo(f"wrote batch {number} of {len(cuts)}")
