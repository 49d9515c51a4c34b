"""How to turn a table into a dataset: the options of `prepare`, in four groups."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from driftcup.data.writer import DEFAULT_TIME_BUDGET
from driftcup_ingestion.errors import UsageError

from .._util.arguments import gather, wrong_kind
from ..kit import PathLike

DATE_WORDS = ("day-first", "month-first", "year-first", "unix", "excel")


@dataclass(frozen=True)
class Reading:
    """What a table leaves open about its own text."""

    encoding: str = "utf-8-sig"
    delimiter: str | None = None
    decimal: str = ""
    dates: str = ""
    missing: Sequence[str] = ()
    sheet: str = ""
    no_header: bool = False

    def __post_init__(self) -> None:
        delimiter = self.delimiter
        decimal = self.decimal
        dates = self.dates
        if delimiter and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n'):
            raise UsageError(f"--delimiter must be one character or 'tab', not {delimiter!r}")
        if decimal not in ("", ".", ","):
            raise UsageError(f"--decimal must be . or , and not {decimal!r}")
        is_pattern = "%" in dates and not re.search(r"%[^aAbBdfHIjmMpSyYzZ%]|%$|(%\w).*\1", dates)
        if dates not in ("", *DATE_WORDS) and not is_pattern:
            raise UsageError(f"--dates must be {', '.join(DATE_WORDS)} or a pattern like %Y%m%d")
        try:
            b"a".decode(self.encoding, "ignore")
        except (LookupError, ValueError):
            raise UsageError(
                f"unknown --encoding {self.encoding!r}; try cp1252 or utf-16"
            ) from None


@dataclass(frozen=True)
class Roles:
    """What the columns are for."""

    target: str = ""
    time: str = ""
    label_time: str = ""
    score_columns: Sequence[str] = ()
    positive: str | None = None
    kinds: Mapping[str, str] = field(default_factory=dict)
    drop: Sequence[str] = ()


@dataclass(frozen=True)
class Cutting:
    """Which rows go into which batch."""

    batches: int | None = None
    every: str | None = None
    train_batches: int = 1
    drop_incomplete: bool = False
    shuffle: bool = False
    seed: int = 0
    final_from: str = ""

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise UsageError("--seed must be 0 or more")


@dataclass(frozen=True)
class Terms:
    """What participants are told."""

    name: str = ""
    metric: PathLike = ""
    label_delay: int = 0
    time_budget: float = DEFAULT_TIME_BUDGET
    anonymise: bool = False


@dataclass(frozen=True)
class Recipe:
    """All of the options."""

    reading: Reading
    roles: Roles
    cutting: Cutting
    terms: Terms

    def __post_init__(self) -> None:
        if self.roles.label_time and not self.roles.time:
            raise UsageError("--label-time needs --time, which says when each batch starts")
        if self.roles.label_time and self.terms.label_delay:
            raise UsageError("give either --label-delay or --label-time, not both")

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Recipe:
        """Group a function's arguments. A DataFrame's column labels need not be text."""
        given = {key: value for key, value in arguments.items() if value is not None}
        for key in given.keys() & {
            "target",
            "time",
            "label_time",
            "positive",
            "final_from",
            "sheet",
        }:
            if hasattr(given[key], "__len__") and not isinstance(given[key], str):
                what = {"positive": "a class", "final_from": "a date"}.get(key, "a column's name")
                raise wrong_kind(key, given[key], what, "keep all columns in one DataFrame")
            given[key] = str(given[key])
        for key in given.keys() & {"drop", "missing", "score_columns"}:
            given[key] = tuple(
                map(str, [given[key]] if isinstance(given[key], str) else given[key])
            )
        kinds = given.get("kinds") or {}
        if not isinstance(kinds, Mapping):
            raise wrong_kind("kinds", kinds, "a dict such as {'zip': 'categorical'}")
        given["kinds"] = {str(column): str(kind) for column, kind in kinds.items()}
        if given.get("delimiter") in ("tab", "\\t"):
            given["delimiter"] = "\t"
        return cls(
            gather(Reading, given),
            gather(Roles, given),
            gather(Cutting, given),
            gather(Terms, given),
        )

    def table_options(self) -> list[str]:
        """Name the options that were given and that have no meaning for a finished dataset."""
        return [
            option.name
            for group in (self.roles, self.cutting, self.reading, self.terms)
            for option in fields(group)
            if getattr(group, option.name) != getattr(type(group)(), option.name)
            and option.name not in ("seed", "metric", "label_delay", "time_budget")
        ]
