"""Reading numbers and dates as people spell them. What is ambiguous is never guessed."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

NOT_AVAILABLE = r"(?i)^(n/?a|nan|null|none|#n/a|\?|-|–|—|\.)$"
IDENTIFIER = r"^0\d+$|^[+-]?\d{16,}([.,]0+)?$"  # a float would lose its zeros or its last digits
UNIT = r"^[$€£¥]\s?|[\s\x{a0}\x{202f}]?[$€£¥%]$"
_GROUP_GAP = r"[ '’\x{a0}\x{202f}]"
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_TWO_FIELDS = r"^(?P<first>\d{1,2})[./-](?P<second>\d{1,2})[./-](?:\d{4}|\d\d)(?:$|[ T,])"
DATE = (
    rf"(?i)^\d{{4}}([-/.]\d{{1,2}}[-/.]\d{{1,2}}($|[ T,])|-\d\d$)|^\d{{8}}T\d|{_TWO_FIELDS}"
    rf"|^(\w+,? )?(\d{{1,2}}\w{{0,2}}\.?[ -])?({_MONTH})[a-z]*\.?,?[ -]"
    rf"(\d{{1,2}}\w{{0,2}},? )?\d{{4}}\b"
    rf"|^\d{{1,2}}[ -]({_MONTH})[a-z]*[ -]\d\d\b"
)


class AmbiguousError(Exception):
    """A column can be read in two ways. The arguments are the index of a value and the remedy."""


@dataclass(frozen=True)
class Notation:
    """How a file spells things, as far as is known.

    Attributes
    ----------
    decimal
        ``.`` or ``,``; empty if unknown.
    dates
        ``day-first``, ``month-first``, ``unix`` or a ``strftime`` pattern; empty if unknown.
    """

    decimal: str = ""
    dates: str = ""


def matches(values: pa.Array, pattern: str) -> np.ndarray:
    """Tell which values match a regular expression."""
    return pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)


def number_pattern(decimal: str) -> str:
    """Return what a number looks like with this decimal mark; the other may group thousands."""
    point, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"\d+|[1-9]\d{{0,2}}(({group}|{_GROUP_GAP})\d{{3}})+"
    digits = rf"(({whole})({point}\d*)?|{point}\d+)([eE][+-]?\d+)?"
    return rf"^[+−-]?([$€£¥]\s?[−-]?)?({digits}|(?i:inf|infinity))({_GROUP_GAP}?[$€£¥%])?$"


def decimal_evidence(values: pa.Array) -> str:
    """Return the decimal mark under which alone these values are all numbers, if there is one."""
    fits = [mark for mark in ".," if matches(values, number_pattern(mark)).all()]
    return fits[0] if len(fits) == 1 else ""


def read_numbers(values: pa.Array, decimal: str) -> np.ndarray:
    """Return each value as a float, or NaN where it is not a number."""
    marks = decimal or ".,"
    good = {mark: matches(values, number_pattern(mark)) for mark in marks}
    mark = max(marks, key=lambda candidate: good[candidate].sum())
    if len(marks) == 2 and good["."].sum() == good[","].sum():
        doubtful = good[mark] & matches(values, "[.,]")
        if doubtful.any():
            raise AmbiguousError(
                int(doubtful.argmax()),
                "its mark may be decimal or may group thousands; say which is the decimal mark "
                "with --decimal . or --decimal ,",
            )
    plain = values.filter(good[mark])
    if mark == "," or matches(plain, r"[^\d.eE+-]").any():
        plain = pc.replace_substring(plain, "−", "-")
        plain = pc.replace_substring_regex(plain, rf"[^\da-zA-Z{mark}+-]", "")
        plain = pc.replace_substring(plain, mark, ".")
    numbers = np.full(len(values), np.nan)
    numbers[good[mark]] = pc.cast(plain, pa.float64()).to_numpy()
    return numbers


def read_dates(values: pa.Array, dates: str) -> np.ndarray:
    """Return each value in seconds since 1970 UTC, or NaN where it is not a date."""
    texts = pd.Series(values.to_pylist(), dtype=object)
    if "%" in dates:
        seconds = _seconds(texts, format=dates)
        if not np.isnan(seconds).all():  # otherwise the pattern was meant for another column
            return seconds
    seconds = np.full(len(texts), np.nan)
    plausible, two_fields = matches(values, DATE), matches(values, _TWO_FIELDS)
    day_first = two_fields.any() and _day_first(texts[two_fields], dates)
    for rows, first in ((plausible & ~two_fields, False), (two_fields, day_first)):
        if not rows.any():
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # One pattern is quick; "mixed" takes whatever it leaves, a value at a time.
            guessed = guess_datetime_format(texts[rows].iloc[0], dayfirst=first)
            for pattern in filter(None, [guessed, "ISO8601", "mixed"]):
                todo = rows & np.isnan(seconds)
                seconds[todo] = _seconds(texts[todo], format=pattern, dayfirst=first)
    return seconds


def _day_first(texts: pd.Series, dates: str) -> bool:
    fields = texts.str.extract(_TWO_FIELDS).astype(int)
    needs_day_first, needs_month_first = fields["first"] > 12, fields["second"] > 12
    if dates not in ("day-first", "month-first"):
        if texts.str.match(r"\d\d-\d\d-\d\d(?!\d)").all():
            raise AmbiguousError(
                int(texts.index[0]),
                "the year may come first or last; pass --dates day-first, --dates month-first "
                "or --dates %y-%m-%d",
            )
        if not (needs_day_first | needs_month_first).any():
            doubtful = fields["first"] != fields["second"]
            if doubtful.any():
                raise AmbiguousError(
                    int(doubtful.idxmax()),
                    "the day or the month may come first; pass --dates day-first or "
                    "--dates month-first",
                )
        dates = "day-first" if needs_day_first.any() else "month-first"
    against = needs_month_first if dates == "day-first" else needs_day_first
    if against.any():
        raise AmbiguousError(int(against.idxmax()), f"the other dates are {dates}; correct it")
    return dates == "day-first"


def _seconds(texts: pd.Series, **how: object) -> np.ndarray:
    moments = pd.to_datetime(texts, errors="coerce", utc=True, **how)
    return (
        (moments - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(seconds=1).as_unit("s")
    ).to_numpy(float)
