"""Reading dates as people spell them. What is ambiguous is asked, or else noted."""

from __future__ import annotations

import re
import threading
import warnings
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .numbers import AmbiguousError, matches

_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_FIELDS = r"^(?P<first>\d\d?)[./-](?P<second>\d\d?)[./-](?P<third>\d{4}|\d\d)(?P<rest>$|[ T,].*)"
_NAMED_SHORT = rf"^(\d{{1,2}}[ -](?:{_MONTH})[a-z]*[ -])(\d\d)\b"
DATE = (
    rf"(?i)^\d{{4}}([-/.]\d{{1,2}}[-/.]\d{{1,2}}($|[ T,])|-\d\d$)|^\d{{8}}T\d|{_FIELDS}"
    rf"|^(\w+,? )?(\d{{1,2}}\w{{0,2}}\.?[ -])?({_MONTH})[a-z]*\.?,?[ -]"
    rf"(\d{{1,2}}\w{{0,2}}(,? |,))?\d{{4}}\b|{_NAMED_SHORT}"
)
YEARS_AHEAD = 5  # how far into the future a year of two digits can lie
# pandas drops a zone's abbreviation, so the common ones that have one meaning are listed here.
ZONES = {
    **{"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
_OFFSET = r" ?\(?(?:GMT|UTC) ?([+−-])(\d{1,2})(?::?(\d\d))?\)?(?: \(.*\))?$"
_ZONE = r"(:\d\d(?:\.\d+)?(?: ?[AP]M)?) \(?([A-Z]{3,5})\)?$"
EXCEL_DAYS = (18_000, 73_000)  # Excel's numbers for the years 1949 to 2099
DAY = 86_400
END_OF_9999 = 253_402_300_799  # in seconds; it stands for "never"
_HUSHING = threading.Lock()  # two threads in catch_warnings would leave its filters behind


def from_excel(days: np.ndarray) -> np.ndarray:
    """Turn Excel's serial days into seconds since 1970."""
    return ((days - 25_569) * DAY).round()


def unix_unit(numbers: np.ndarray) -> tuple[str, int]:
    """Return the unit of Unix times, and how many of it make a second.

    It is the longest in which most of them lie before the year 5000.
    """
    known = np.abs(numbers[np.isfinite(numbers) & ~(np.abs(numbers - END_OF_9999) < 2 * DAY)])
    usual = np.median(known) if len(known) else 0
    power = int(np.searchsorted([1e11, 1e14, 1e17], usual))
    return ("seconds", "milliseconds", "microseconds", "nanoseconds")[power], 1000**power


def look_like_versions(values: pa.Array, dates: str) -> bool:
    """Tell ``2.1.10`` and ``2.13.11`` from dates, which with dots have the day first."""
    if not matches(values, r"^\d{1,4}(\.\d{1,2}){1,2}$").all() or matches(values, r"^\d{4}").any():
        return False
    triples = values.filter(matches(values, r"^\d+\.\d+\.")).to_pylist()
    if not triples or "%" in dates:
        return False
    first, second, _ = np.array([text.split(".") for text in triples], int).T
    if dates == "month-first":
        first, second = second, first
    is_short = matches(values, r"^\d+\.\d+(\.\d)?$").any()
    if is_short or not (first.all() and second.all()) or second.max() > 12:
        return True
    return not dates and first.max() <= 12 and not matches(values, r"^\d\d\.\d\d\.").all()


def order_shown(values: pa.Array) -> str:
    """Return the order that dates such as 25/1/2024 must be in, if any of them shows it."""
    fields = pc.extract_regex(values, _FIELDS).drop_null()
    first, second = (
        pc.max(pc.struct_field(fields, name).cast(pa.int8())).as_py() or 0
        for name in ("first", "second")
    )
    if first > 12:
        return "year-first" if first > 31 else "day-first"
    return "month-first" if second > 12 else ""


def read_dates(values: pa.Array, dates: str, notes: list[str] | None = None) -> np.ndarray:
    """Return each value in seconds since 1970 UTC, or NaN where it is not a date.

    A guess at the century is added to `notes`.
    """
    notes = [] if notes is None else notes
    texts = pd.Series(values.to_pylist(), dtype=object)
    if "%" in dates:
        seconds = _seconds(texts, format=dates, shift="%y" in dates)
        if not np.isnan(seconds).all():  # otherwise the pattern was meant for another column
            notes += _century_note(seconds) if "%y" in dates else []
            return seconds
    plausible = matches(values, DATE)
    numeric = matches(values, _FIELDS)
    is_short = matches(values, rf"(?i)^\d\d?[./-]\d\d?[./-]\d\d($|[ T,])|{_NAMED_SHORT}")
    if numeric.any():
        texts[numeric] = _year_first(texts[numeric], dates)
    if (named := is_short & ~numeric).any():
        texts[named] = texts[named].str.replace(
            _NAMED_SHORT, lambda m: f"{m[1]}{_full_year(int(m[2]))}", regex=True, flags=re.I
        )
    if (odd := plausible & matches(values, r":\d\d,\d|:\d\d.*[A-Z]{3}|[a-z]{3}.*,\d{4}")).any():
        texts[odd] = [_plain_time(text, index) for index, text in texts[odd].items()]
    # In 2024-13-01 pandas would swap the month and the day.
    plausible &= ~texts.str.match(r"\d{4}[-/.](1[3-9]|[2-9]\d)[-/.]").to_numpy(bool)
    seconds = np.full(len(texts), np.nan)
    with _HUSHING, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        seconds[plausible] = _seconds(texts[plausible], format="mixed")
    notes += _century_note(seconds[is_short])
    return seconds


def _year_first(texts: pd.Series, dates: str) -> pd.Series:
    """Rewrite dates such as 5/1/24 with the full year first."""
    fields = texts.str.extract(_FIELDS, flags=re.S)
    first, second, third = (fields[name].astype(int) for name in ("first", "second", "third"))
    is_short = fields["third"].str.len() == 2
    may_lead = (
        is_short & (fields["first"].str.len() == 2) & (second <= 12) & third.between(1, 31)
    ).all()
    if may_lead and (dates == "year-first" or (first > 31).any() or not first.all()):
        year = first.map(_full_year)
        month = second
        day = third
    else:
        if may_lead and dates not in ("day-first", "month-first"):
            raise AmbiguousError(
                int(texts.index[0]),
                "the year may come first or last; pass --dates year-first, --dates day-first or "
                "--dates month-first",
            )
        year = third.where(~is_short, third.map(_full_year))
        day, month = (first, second) if _is_day_first(first, second, dates) else (second, first)
    iso = year.map("{:04}-".format) + month.map("{:02}-".format) + day.map("{:02}".format)
    return iso + fields["rest"].str.replace(r"^, ?", " ", regex=True)


def _is_day_first(first: pd.Series, second: pd.Series, dates: str) -> bool:
    needs_day_first = first > 12
    needs_month_first = second > 12
    if dates not in ("day-first", "month-first"):
        if not (needs_day_first | needs_month_first).any() and (first != second).any():
            raise AmbiguousError(
                int((first != second).idxmax()),
                "the day or the month may come first; pass --dates day-first or "
                "--dates month-first",
            )
        dates = "day-first" if needs_day_first.any() else "month-first"
    against = needs_month_first if dates == "day-first" else needs_day_first
    if against.any():
        raise AmbiguousError(int(against.idxmax()), f"the other dates are {dates}; correct it")
    return dates == "day-first"


def _full_year(short: int) -> int:
    latest = date.today().year + YEARS_AHEAD
    return latest - (latest - short) % 100


def _century_note(seconds: np.ndarray) -> list[str]:
    known = seconds[~np.isnan(seconds)]
    if not len(known):
        return []
    first, last = (
        np.datetime64(int(end), "s").astype("datetime64[Y]") for end in (known.min(), known.max())
    )
    return [f"years of two digits taken for {first} to {last}; if wrong, write them in full"]


def _plain_time(text: str, index: int) -> str:
    """Respell what pandas misreads: it takes GMT+1 for an hour behind, and may drop a zone."""
    text = re.sub(r"(:\d\d),(\d)", r"\1.\2", text)
    text = re.sub(r",(\d{4})", r", \1", text)
    if offset := re.search(_OFFSET, text):
        sign = "+" if offset[1] == "+" else "-"
        return f"{text[: offset.start()]} {sign}{int(offset[2]):02}:{offset[3] or '00'}"
    if zone := re.search(_ZONE, text):
        if zone[2] not in ZONES:
            raise AmbiguousError(
                index, f"{zone[2]} may be several time zones; write an offset, such as +05:30"
            )
        return f"{text[: zone.end(1)]} {ZONES[zone[2]]:+03}:00"
    return text


def _seconds(texts: pd.Series, format: str, shift: bool = False) -> np.ndarray:
    try:
        moments = pd.to_datetime(texts, errors="coerce", utc=True, format=format)
    except (ValueError, OverflowError, re.error):  # a pattern, or an offset, that pandas refuses
        return np.full(len(texts), np.nan)
    if shift:
        is_late = moments.dt.year > date.today().year + YEARS_AHEAD
        moments = moments.mask(is_late, moments - pd.DateOffset(years=100))
    return (
        (moments - pd.Timestamp(0, tz="UTC").as_unit("s")) / pd.Timedelta(seconds=1).as_unit("s")
    ).to_numpy(float)
