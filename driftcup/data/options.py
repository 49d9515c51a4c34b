"""The options by which a table becomes a dataset."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, TypedDict

from driftcup_ingestion import UsageError

from .._util.arguments import without_none, wrong_kind
from ..kit import PathLike
from .periods import SPELLING, parse_period, spell_period

DATE_WORDS = ("day-first", "month-first", "year-first", "unix", "excel")
_BAD_PATTERN = re.compile(r"%[^aAbBdfHIjmMpSyYzZ%]|%$|(%\w).*\1")
FOR_DATASETS_TOO = ("metric", "label_delay", "time_budget", "seed")


class TableKeywords(TypedDict, total=False):
    """The keywords that the functions which take a table share, typed for editors."""

    name: str | None
    time: str | None
    batches: int | None
    every: str | timedelta | None
    step: str | timedelta
    keep_order: bool
    train_batches: int
    label_time: str | None
    score_columns: Sequence[str]
    final_from: str | float | date | None
    positive: str | int | None
    kinds: Mapping[str, str] | None
    drop: Sequence[str]
    missing: Sequence[str]
    drop_incomplete: bool
    encoding: str
    delimiter: str | None
    decimal: str
    dates: str
    sheet: str | None
    no_header: bool
    anonymise: bool
    shuffle: bool


@dataclass(frozen=True)
class TableOptions:
    """How to read a table and cut it into batches.

    Parameters
    ----------
    name
        The dataset's name. Default: the file's name, or ``table`` for a DataFrame.
    time
        The column to order the rows by. Default: the table's own order.
    batches, every
        Cut so many equal batches (default 10), or one per minute, hour, day, week, month, quarter
        or year; or per several of them, as in ``"2weeks"`` or a ``Timedelta``.
    step
        What one call of ``predict`` gets: a whole ``"batch"``, the rows of one ``"time"``, or a
        period as for `every`. ``"auto"`` looks for labels that later rows give away, and takes the
        longest step that hides them.
    keep_order
        Leave rows with the same time in the table's order, instead of shuffling them.
    train_batches
        How many of the first batches are training data.
    label_time
        Reveal each row's label at the time in this column.
    score_columns
        Columns that your own metric gets as ``rows``.
    final_from
        Make two phases. The feedback phase has the rows before this time. The final phase trains
        on those, and is tested on the rest.
    positive
        Which of two classes is class 1. Default: 1, yes or true, beside 0, no or false; and of any
        other two, the rarer.
    kinds
        The kind of each column that is not to be inferred, as in ``{"zip": "categorical"}``.
    drop
        Columns to leave out.
    missing
        More spellings of a missing value.
    drop_incomplete
        Leave out rows that lack a label or a time, instead of stopping.
    encoding, delimiter, decimal, dates
        How a text file is written, where it does not show that itself. `dates` is ``day-first``,
        ``month-first``, ``year-first``, ``unix``, ``excel`` or a ``strftime`` pattern.
    sheet
        A workbook's sheet, by name or by its number from 1.
    no_header
        The first row is data. Columns are then named ``column1`` and so on, or just by number.
    anonymise
        Replace the names of columns, classes and categories by numbers. Numbers and dates stay
        as they are.
    shuffle
        Shuffle the rows inside each batch, or inside each step if there are steps.
    """

    target: str = ""
    time: str | None = None
    label_time: str | None = None
    score_columns: Sequence[str] = ()
    positive: str | None = None
    kinds: Mapping[str, str] = field(default_factory=dict)
    drop: Sequence[str] = ()
    batches: int | None = None
    every: str | None = None
    step: str = "auto"
    keep_order: bool = False
    train_batches: int = 1
    drop_incomplete: bool = False
    shuffle: bool = False
    seed: int = 0
    final_from: str | None = None
    encoding: str = "utf-8-sig"
    delimiter: str | None = None
    decimal: str = ""
    dates: str = ""
    missing: Sequence[str] = ()
    sheet: str | None = None
    no_header: bool = False
    name: str | None = None
    metric: PathLike | None = None
    label_delay: int | None = None
    time_budget: float | None = None
    anonymise: bool = False

    def __post_init__(self) -> None:
        self._check_spelling()
        if self.seed < 0:
            raise UsageError("--seed must be 0 or more")
        if self.step not in ("auto", "batch", "time") and not parse_period(self.step):
            raise UsageError(f"--step takes auto, batch, time or {SPELLING}")
        if self.step not in ("auto", "batch") and not self.time:
            raise UsageError("--step needs --time, the column that says when each row is from")
        if self.label_time and not self.time:
            raise UsageError("--label-time needs --time, which says when each batch starts")
        if self.label_time and self.label_delay:
            raise UsageError("give either --label-delay or --label-time, not both")

    @classmethod
    def of(cls, **arguments: Any) -> TableOptions:
        """Take a public function's arguments. A DataFrame's column labels need not be text."""
        given = {key: value for key, value in arguments.items() if value is not None}
        single = {"target", "time", "label_time", "positive", "final_from", "sheet"}
        for key in given.keys() & single:
            if hasattr(given[key], "__len__") and not isinstance(given[key], str):
                what = {"positive": "a class", "final_from": "a date"}.get(key, "a column's name")
                raise wrong_kind(key, given[key], what, "keep all columns in one DataFrame")
            given[key] = str(given[key])
        for key in given.keys() & {"drop", "missing", "score_columns"}:
            several = [given[key]] if isinstance(given[key], str) else given[key]
            given[key] = tuple(map(str, several))
        for key in given.keys() & {"every", "step"}:
            given[key] = spell_period(given[key], key)
        kinds = given.get("kinds") or {}
        if not isinstance(kinds, Mapping):
            raise wrong_kind("kinds", kinds, "a dict such as {'zip': 'categorical'}")
        given["kinds"] = {str(column): str(kind) for column, kind in kinds.items()}
        if given.get("delimiter") in ("tab", "\\t"):
            given["delimiter"] = "\t"
        return cls(**without_none(given))

    def for_tables_only(self) -> list[str]:
        """Name the options that were given and that have no meaning for a finished dataset."""
        defaults = vars(TableOptions())
        given = [name for name, value in vars(self).items() if value not in ("", defaults[name])]
        return [name for name in given if name not in FOR_DATASETS_TOO]

    def _check_spelling(self) -> None:
        delimiter = self.delimiter
        if delimiter and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n'):
            raise UsageError(f"--delimiter must be one character or 'tab', not {delimiter!r}")
        if self.decimal not in ("", ".", ","):
            raise UsageError(f"--decimal must be . or , and not {self.decimal!r}")
        is_pattern = "%" in self.dates and not _BAD_PATTERN.search(self.dates)
        if self.dates not in ("", *DATE_WORDS) and not is_pattern:
            raise UsageError(f"--dates must be {', '.join(DATE_WORDS)} or a pattern like %Y%m%d")
        try:
            b"a".decode(self.encoding, "ignore")
        except (LookupError, ValueError):
            raise UsageError(
                f"unknown --encoding {self.encoding!r}; try cp1252 or utf-16"
            ) from None
