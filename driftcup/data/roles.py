"""Reading a table's columns, and giving each its role."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from driftcup.data.rows import spell
from driftcup_ingestion import (
    KINDS,
    MAX_LINE_BYTES,
    TEXT_KINDS,
    DataError,
    Echo,
    Ticker,
    UsageError,
    printable,
)

from .._util.arguments import FOR_A_MODEL, wrong_kind
from .._util.staging import temporary_folder
from .options import TableOptions
from .tables.arrow_tables import has_arrow_interface, open_arrow
from .tables.column import Column
from .tables.converter import Converter
from .tables.data_frames import open_frame
from .tables.dates import EXCEL_DAYS
from .tables.formats import open_table
from .tables.headers import NO_HEADER, looks_like_values
from .tables.raw_table import LONG_ROWS, Notation, RawTable, same_name, tidy
from .tables.totals import ends_in_totals, totals_word
from .targets import Target, TargetType, one_spelling

MOST_THREADS = 3  # each holds a column's text
LONGEST_NUMBER = 32  # characters
_INDEX = r"__index_level_\d+__|Unnamed: 0(\.\d+)?|\.\.\.1"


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
    label, row_numbers
        What messages call the table and each of its rows.
    index
        A DataFrame's own. The rows of any other table are counted from 0, as pandas would.
    notation
        What its text showed of how it spells numbers and dates.
    """

    features: list[Column]
    target: Target
    rows: np.ndarray
    clock: Column | None
    label_clock: Column | None
    for_the_metric: dict[str, Column]
    notes: list[str]
    label: str
    row_numbers: np.ndarray
    target_column: Column
    index: pd.Index
    notation: Notation


def read_table(
    given: object,
    options: TableOptions,
    task: TargetType,
    echo: Echo,
    originals: bool = False,
    adjust: Callable[[RawTable], TableOptions] | None = None,
) -> ReadTable:
    """Read a file or a table in memory. With `originals`, each column keeps its own.

    `adjust` sees the table once it is open, and gives the options by which to go on.
    """
    is_frame = isinstance(given, pd.DataFrame)
    with _opened(given, options, echo) as table:
        _name_columns(table)
        options = adjust(table) if adjust else options
        label = _find(table, options.target, "--target")
        if not len(table.row_numbers):
            raise DataError(f"{table.label} has a header but no rows")
        time = _find(table, options.time, "--time") if options.time else -1
        known = _find(table, options.label_time, "--label-time") if options.label_time else -1
        scored = {name: _find(table, name, "--score-column") for name in options.score_columns}
        kinds = {_find(table, key, "--kind"): _kind(kind) for key, kind in options.kinds.items()}
        dropped = {known, *(_find(table, column, "--drop") for column in options.drop)}
        if label in (time, *dropped):
            raise UsageError(
                f"{options.target!r} is the --target, so it cannot be --time, --label-time "
                "or --drop"
            )
        named = {label, time, known, *scored.values(), *kinds, *dropped}
        for index in sorted(table.index - named):
            dropped.add(index)
            if not re.fullmatch(_INDEX, table.names[index]):
                name = table.names[index]
                table.notes.append(f"the index {name!r} is left out; reset_index() would keep it")
        if table.partitions and not options.time:
            table.notes.append(
                f"the rows come in the order of {table.partitions[0]!r}, as the folders do; "
                "if that is not their order in time, pass --time"
            )
        retyped = {*kinds} - {label, time}
        kinds.update({label: task.column_kind, time: "Time", known: "Time"})
        unused = dropped - {time, known, *scored.values()}
        table, columns = _without_totals(table, options, kinds, unused, echo)
        for index in columns.keys() - retyped:
            is_kept = originals or (is_frame and index == label)
            if is_kept and table.original and table.names[index] not in table.partitions:
                columns[index] = replace(columns[index], original=table.original(index))

    filled = _filled(columns)
    if label in table.untyped and label not in table.levels and task.column_kind == "Categorical":
        columns[label] = one_spelling(columns[label], table.notes)
    target = task.read(columns[label], options.positive, table.notes)
    _notice_serial_days(columns, [time, known], options, table.notes)
    clock = columns.get(time)
    rows = _usable_rows(table, filled, target.absent, clock, options.drop_incomplete)
    features = _features(table, columns, dropped | {label}, set(kinds))
    return ReadTable(
        rows=rows,
        features=features,
        target=target,
        clock=clock,
        label_clock=columns.get(known),
        for_the_metric={name: columns[index] for name, index in scored.items()},
        notes=table.notes,
        label=table.label,
        row_numbers=table.row_numbers,
        target_column=columns[label],
        index=given.index if isinstance(given, pd.DataFrame) else _from_zero(table, filled),
        notation=table.notation,
    )


def _from_zero(table: RawTable, filled: np.ndarray) -> pd.Index:
    """Count the rows, but not a text file's blank lines."""
    has_blanks = table.delimiter and not filled.all()
    return pd.Index(np.cumsum(filled) - 1) if has_blanks else pd.RangeIndex(len(filled))


@contextmanager
def _opened(given: object, options: TableOptions, echo: Echo) -> Iterator[RawTable]:
    is_path = isinstance(given, (str, os.PathLike))
    if not (is_path or isinstance(given, pd.DataFrame) or has_arrow_interface(given)):
        remedy = "for arrays, give pandas.DataFrame(X).assign(y=y) and target='y'"
        if callable(given) or hasattr(given, "predict"):
            remedy = FOR_A_MODEL
        for method in ("to_pandas", "to_table", "collect"):
            if hasattr(given, method):
                remedy = f"call its {method}() first"
        raise wrong_kind("the data", given, "a path, a DataFrame or an Arrow table", remedy)
    if not options.target and (not is_path or os.path.isfile(str(given))):
        raise UsageError("a table needs target=, the name of its column of labels")
    if not options.target:
        raise UsageError(f"{given} is no folder; give a dataset's folder, or a table and target=")
    if not isinstance(given, (str, os.PathLike)):
        yield open_frame(given) if isinstance(given, pd.DataFrame) else open_arrow(given)
        return
    with temporary_folder() as scratch:
        yield open_table(os.fspath(given), options.target, options, scratch, echo)


def _without_totals(
    table: RawTable, options: TableOptions, kinds: dict[int, str], skipped: set[int], echo: Echo
) -> tuple[RawTable, dict[int, Column]]:
    """Convert the columns. If the last row turns out to hold totals, do so again without it."""
    words = totals_word(table.last_row)
    lenient = replace(options, missing=(*options.missing, *words))
    columns = _convert(table, lenient, kinds, skipped, echo)
    rows = np.flatnonzero(_filled(columns))
    if words and len(rows) and sum(bool(cell.strip()) for cell in table.last_row) == 1:
        table.notes.append(f"the last row says only {words[0]!r}, and is left out")
        table = table.without(range(rows[-1] + 1, len(table.row_numbers)))
    elif ends_in_totals(columns.values(), rows, says_so=bool(words)):
        number = table.row_numbers[rows[-1]]
        table.notes.append(f"row {number} holds the totals of the rows above, and is left out")
        table = table.without(rows[-1:].tolist())
    elif not words:
        return table, columns
    return table, _convert(table, options, kinds, skipped, echo)


def _filled(columns: dict[int, Column]) -> np.ndarray:
    """Tell which rows have any value."""
    return ~reduce(np.logical_and, (column.missing() for column in columns.values()))


def _convert(
    table: RawTable, options: TableOptions, kinds: dict[int, str], skipped: set[int], echo: Echo
) -> dict[int, Column]:
    converter = Converter(table, Notation(options.decimal, options.dates), options.missing)
    wanted = [index for index in range(len(table.names)) if index not in skipped]
    is_long = len(table.row_numbers) > LONG_ROWS
    columns = {}
    tick = Ticker(echo)

    def convert(index: int) -> Column:
        column = converter.convert(index, kinds.get(index))
        if is_long:
            pa.default_memory_pool().release_unused()
        return column

    with ThreadPoolExecutor(min(MOST_THREADS, pa.cpu_count())) as pool:
        each = pool.map if is_long and table.sample else map  # text, whose parsing takes long
        for index, column in zip(wanted, each(convert, wanted)):
            columns[index] = column
            tick(f"converted {index + 1:,} of {len(table.names):,} columns")
    table.notation = converter.shown
    return columns


def _name_columns(table: RawTable) -> None:
    """Give every column a name of its own, on one line."""
    names: dict[str, None] = {}
    for number, given in enumerate(table.names, 1):
        name = " ".join(tidy(given).split()) or f"column{number}"
        if name in names:
            raise DataError(f"{table.label}: two columns are named {name!r}; rename one")
        names[name] = None
    table.unnamed = {index for index, given in enumerate(table.names) if not given.strip()}
    table.names = list(names)


def _find(table: RawTable, name: str, option: str) -> int:
    if name in table.names:
        return table.names.index(name)
    if f"column{name}" in table.names:  # as a table without a header has them
        return table.names.index(f"column{name}")
    found = [index for index, known in enumerate(table.names) if same_name(known, name)]
    if len(found) != 1:
        listing = printable(", ".join(table.names), 1500)
        hint = f"; if it has no header, {NO_HEADER}" if looks_like_values(table.names) else ""
        raise UsageError(
            f"{option} {name!r}: {table.label} has {'several' if found else 'no'} such "
            f"column{'s' if found else ''}; its columns are {listing}{hint}"
        )
    return found[0]


def _kind(given: str) -> str:
    for kind in KINDS:
        if given.strip().lower() == kind.lower():
            return kind
    raise UsageError(f"unknown column kind {given!r}; use one of {', '.join(KINDS)}")


def _notice_serial_days(
    columns: dict[int, Column], clocks: list[int], options: TableOptions, notes: list[str]
) -> None:
    """Take times for Excel's days where dates are needed. Otherwise they may as well be counts."""
    times = {index: columns[index] for index in clocks if index in columns}
    needed = options.every or "-" in (options.final_from or "")[1:]
    for index, column in times.items():
        days = column.numbers()[~column.missing()]
        if (
            column.is_date
            or not len(days)
            or not EXCEL_DAYS[0] < days.min() <= days.max() < EXCEL_DAYS[1]
        ):
            continue
        if needed or any(other.is_date for other in times.values()):
            columns[index] = column.as_excel_days()
        else:
            notes.append(f"if {column.name!r} holds Excel's serial days, pass --dates excel")


def _usable_rows(
    table: RawTable, filled: np.ndarray, unlabelled: np.ndarray, clock: Column | None, drop: bool
) -> np.ndarray:
    if not filled.all():
        table.notes.append(f"empty rows skipped: {(~filled).sum():,}")
    if clock and (endless := np.isinf(clock.numbers())).any():
        row = table.row_numbers[endless.argmax()]
        raise DataError(f"{table.label}, row {row}: {clock.name!r} is infinite; correct it")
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


def _features(
    table: RawTable, columns: dict[int, Column], dropped: set[int], asked: set[int]
) -> list[Column]:
    blank = {i for i in table.unnamed if i in columns and columns[i].missing().all()}
    if blank:
        table.notes.append(f"columns with no name and no values left out: {len(blank)}")
    # R and pandas save their row numbers too, and those would give the original order away.
    numbering = {i for i, c in columns.items() if re.fullmatch(_INDEX, c.name)}
    numbering = (numbering | ({0} & table.unnamed)) - blank - dropped - asked
    for name in (table.names[index] for index in sorted(numbering)):
        table.notes.append(f"the row names or numbers, {name!r}, are left out; --kind keeps them")
    left_out = dropped | blank | numbering
    features = [column for index, column in columns.items() if index not in left_out]
    if not features:
        raise UsageError("no column is left besides the target; drop fewer")
    return features


def refuse_long_rows(table: ReadTable, names: Sequence[str]) -> None:
    """Stop at a row that would be too long for a line of a dataset. `names` are the features'."""
    texts = [column.values.dictionary for column in table.features if column.kind in TEXT_KINDS]
    longest = sum(pc.max(pc.binary_length(values)).as_py() or 0 for values in texts)
    if 3 * longest + LONGEST_NUMBER * len(names) <= MAX_LINE_BYTES:  # even if all is escaped
        return

    def lengths(rows: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the bytes of each column's fields, with the space or line end after them."""
        for column in table.features:
            values = column.for_writing().take(rows)
            values = values if pa.types.is_dictionary(values.type) else values.dictionary_encode()
            sizes = pc.binary_length(spell(pa.chunked_array([values.dictionary]), column.kind))
            yield sizes.take(values.indices).fill_null(len("NaN")).to_numpy().astype(np.int64) + 1

    if (long := table.rows[reduce(np.add, lengths(table.rows)) > MAX_LINE_BYTES]).size:
        name = names[int(np.argmax(list(lengths(long[:1]))))]
        raise DataError(
            f"{table.label}, row {table.row_numbers[long[0]]}: it is over the limit of "
            f"{MAX_LINE_BYTES >> 20} MB, counting three bytes for a space, and longest in column "
            f"{name!r}; shorten that, or pass --drop"
        )
