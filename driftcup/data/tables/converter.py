"""Converting each column to its kind: the declared one, or for text the one that it shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftcup_ingestion import TEXT_KINDS, DataError, code_type

from . import arrow_types
from .column import Column
from .dates import DATE, look_like_versions, order_shown, read_dates
from .numbers import (
    IDENTIFIER,
    NOT_AVAILABLE,
    UNIT,
    AmbiguousError,
    decimal_evidence,
    matches,
    number_pattern,
    read_numbers,
)
from .raw_table import Notation, RawTable, tidy
from .zones import declared_offsets, names_zones, written_offsets

# A column that parses in this share of its rows is taken to be numbers or dates with mistakes.
MOSTLY = 0.6
ROUNDED = "rounded to 16 digits; if these are ids, pass --kind"
SPREADSHEET_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
# Letters with digits, as in V45, PC 17599 or 85123A. Not a currency, as in USD 5, nor 5K or 5kg.
_CODE = r"^[A-Z][A-Za-z./ ]*\d[\w./ -]*$|^[a-z]+-?\d[\w.]*$|^\d{3,}-?[A-JLN-Z][A-Z]?$"
_CURRENCY = r"^(USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|Rs\.?) ?\d"


class Converter:
    """Converts the columns of one table.

    Parameters
    ----------
    missing
        More spellings of a missing value. An empty cell always is one, and so are ``NA``, ``?``
        and the like among numbers and dates.

    Attributes
    ----------
    shown
        The notation of the columns converted so far, as far as they show it.
    """

    def __init__(self, table: RawTable, given: Notation, missing: Sequence[str]) -> None:
        self._table = table
        self.shown = table.notation
        errors = SPREADSHEET_ERRORS if table.delimiter else ()
        self._missing = pa.array(["", *errors, *map(tidy, missing)], pa.string())
        self._notation = replace(given, decimal=given.decimal or self._decimal_mark())

    def convert(self, index: int, kind: str | None) -> Column:
        """Convert a column to `kind`, or to the kind that its values show."""
        column = self._convert(index, kind or self._table.kinds.get(index))
        if column.kind != "Time" or column.is_date:
            return column
        if self._notation.dates == "unix":
            return column.as_unix_times()
        return column.as_excel_days() if self._notation.dates == "excel" else column

    def _convert(self, index: int, kind: str | None) -> Column:
        name = self._table.names[index]
        raw = arrow_types.plain(self._table.column(index))
        if index not in self._table.untyped:
            kind = kind or arrow_types.kind_of(raw.type)
        elif index in self._table.levels:
            kind = kind or "Categorical"
        if kind in TEXT_KINDS:
            return self._as_text(index, raw, kind)
        how = replace(self._notation, dates=self._table.patterns.get(index) or self._notation.dates)
        if pa.types.is_dictionary(raw.type):
            raw = raw.cast(raw.type.value_type)
        is_date = arrow_types.is_moment(raw.type)
        has_pattern = kind == "Time" and "%" in how.dates and not is_date  # as 20240131 may need
        if arrow_types.is_number(raw.type) and not has_pattern:
            column = self._as_numbers(name, arrow_types.as_numbers(raw), kind, is_date)
            is_zoned = column.is_date and getattr(raw.type, "tz", None)
            return replace(column, zone=partial(declared_offsets, raw)) if is_zoned else column
        if self._table.number_cells and index in self._table.untyped and not has_pattern:
            numbers = self._with_text_cells(name, raw, self._table.number_cells(index), kind)
            if numbers is not None:
                return self._as_numbers(name, pa.array(numbers), kind, is_date=False)
        text = self._text(raw, name)
        try:
            return self._parse(name, text, kind, how)
        except AmbiguousError as error:
            raise self._fault(name, text, *error.args) from None

    def _as_text(self, index: int, raw: pa.ChunkedArray, kind: str) -> Column:
        column = Column(self._table.names[index], kind, self._text(raw, self._table.names[index]))
        if index in self._table.levels:
            declared = pa.array(self._table.levels[index], pa.string())
        elif pa.types.is_dictionary(raw.type):
            declared = raw.unify_dictionaries().chunk(0).dictionary
        else:
            return column
        categories = self._text(pa.chunked_array([declared]), column.name).dictionary
        is_ordered = kind == "Categorical" and getattr(raw.type, "ordered", False)
        return replace(column, categories=categories, is_ordered=is_ordered)

    def _as_numbers(self, name: str, numbers: pa.Array, kind: str | None, is_date: bool) -> Column:
        note = ""
        if pa.types.is_integer(numbers.type) and (pc.max(numbers).as_py() or 0) > 2**53:
            note = ROUNDED
        is_date = is_date and kind == "Time"
        return Column(name, kind or "Numerical", self._nullable(numbers), is_date, note)

    def _with_text_cells(
        self, name: str, raw: pa.ChunkedArray, numbers: np.ndarray, kind: str | None
    ) -> np.ndarray | None:
        """Fill in a column's number cells from its text cells, if those hold only numbers."""
        is_text = np.isnan(numbers)
        if is_text.all():
            return None
        text = self._text(pc.if_else(is_text, raw, None), name)
        try:
            parsed = read_numbers(text.dictionary, self._notation_of(text.dictionary).decimal)
        except AmbiguousError as error:
            raise self._fault(name, text, *error.args) from None
        is_unread = np.isnan(parsed) & ~matches(text.dictionary, NOT_AVAILABLE)
        if is_unread.any() or (not kind and matches(text.dictionary, IDENTIFIER).any()):
            return None
        return np.where(is_text, np.append(parsed, np.nan)[text.indices.fill_null(-1)], numbers)

    def _notation_of(self, values: pa.Array) -> Notation:
        """Only semicolons, or a comma in the column, make 1.234 a doubtful number."""
        is_plain = self._table.delimiter != ";" and not matches(values, ",").any()
        return replace(self._notation, decimal=self._notation.decimal or ("." if is_plain else ""))

    def _parse(
        self, name: str, text: pa.DictionaryArray, kind: str | None, how: Notation
    ) -> Column:
        """Read a column as numbers or dates. Each different value is parsed once."""
        values = text.dictionary
        note = ""
        how = replace(how, decimal=self._notation_of(values).decimal)
        weights = np.bincount(text.indices.drop_null().to_numpy(), minlength=len(values))
        weights[matches(values, NOT_AVAILABLE)] = 0
        present = weights > 0
        if not kind and matches(values, IDENTIFIER).any():
            return Column(name, "Categorical", text, note="ids: leading zeros or over 15 digits")
        if not kind and present.any() and look_like_versions(values.filter(present), how.dates):
            return Column(name, "Categorical", text, note="versions; for dates, pass --kind")
        if not kind and _looks_like_lists(values, weights, how.decimal):
            return Column(name, "Multi-value", text)

        is_date = kind == "Time" and "%" in how.dates
        parsed = np.full(len(values), np.nan) if is_date else read_numbers(values, how.decimal)
        if kind != "Numerical" and weights[~np.isnan(parsed)].sum() < MOSTLY * weights.sum():
            guesses: list[str] = []
            order = order_shown(values)
            usual = "" if order else self._table.notation.dates
            dated = read_dates(values, how.dates or usual, guesses)
            if weights[~np.isnan(dated)].sum() >= weights[~np.isnan(parsed)].sum():
                parsed = dated
                is_date = True
                note = "".join(guesses)
                self.shown = replace(self.shown, dates=order or self.shown.dates)
        unread = present & np.isnan(parsed)
        if not kind and weights[~unread].sum() < MOSTLY * weights.sum():
            numbers = weights[~unread].sum()
            note = f"{numbers:,} cells look like numbers or dates" if numbers else ""
            return Column(name, "Categorical", text, note=note)
        if not kind and not is_date and _look_like_codes(values.filter(unread), weights[unread]):
            example = values.filter(unread)[0].as_py()
            return Column(name, "Categorical", text, note=f"codes, such as {example!r:.30}")
        if unread.any():
            what = "a date (see --dates)" if is_date else "a number (see --decimal)"
            other = "" if kind else f", or pass --kind {name + '=categorical'!r}"
            problem = f"expected {what}; correct it, or name it with --missing{other}"
            raise self._fault(name, text, int(unread.argmax()), problem)
        if not is_date and matches(values, UNIT).any():
            note = "unit signs removed"
            signs = pc.replace_substring_regex(values.filter(present), "[^$€£¥₹%]", "")
            if not kind and (
                len(units := set(signs.to_pylist())) > 1 and ("%" in units or len(units - {""}) > 1)
            ):
                note += (
                    f"; they differ ({' '.join(sorted(units)).strip()}), and nothing is converted"
                )
        if not is_date and kind != "Numerical" and (twin := _second_part(values, parsed)) >= 0:
            if not kind:
                return Column(name, "Categorical", text, note="versions; for numbers, pass --kind")
            raise self._fault(
                name,
                text,
                twin,
                "as a number it equals another value; for a year and a month, pass --dates %Y.%m",
            )
        return Column(
            name,
            kind or ("Time" if is_date else "Numerical"),
            _look_up(self._nullable(pa.array(parsed)), text.indices),
            is_date,
            note,
            zone=partial(written_offsets, text) if is_date and names_zones(values) else None,
        )

    def _nullable(self, numbers: pa.Array) -> pa.Array:
        """Mark as missing NaN, and the numbers named so in any spelling, such as -999.0."""
        named = read_numbers(self._missing, ".")
        values = numbers.to_numpy(zero_copy_only=False)
        is_missing = np.isnan(values) | np.isin(values, named[~np.isnan(named)])
        return pa.array(values, mask=is_missing) if is_missing.any() else numbers

    def _text(self, raw: pa.ChunkedArray, name: str) -> pa.DictionaryArray:
        try:
            encoded = arrow_types.as_text(raw).dictionary_encode().combine_chunks()
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            raise DataError(
                f"{self._table.label}: column {name!r} holds {raw.type}; leave it out with --drop"
            ) from None
        values = pc.utf8_trim_whitespace(encoded.dictionary)
        if not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
            values = pa.array(map(tidy, values.to_pylist()), pa.string())
        values = pc.if_else(pc.is_in(values, self._missing), None, values)
        indices = encoded.indices
        if not values.equals(encoded.dictionary):
            merged = values.dictionary_encode()
            values = merged.dictionary
            indices = merged.indices.take(indices)
        narrow = indices.cast(pa.from_numpy_dtype(code_type(len(values))), safe=False)
        return pa.DictionaryArray.from_arrays(narrow, values, safe=False)

    def _decimal_mark(self) -> str:
        """Return the mark that the unambiguous columns agree on, or the delimiter implies."""
        table = self._table
        if not table.delimiter:
            return "."
        marks = set()
        for cells, name in zip(table.sample, table.names):
            values = self._text(cells, name).dictionary
            marks.add(decimal_evidence(values.filter(~matches(values, NOT_AVAILABLE))))
        marks.discard("")
        if len(marks) == 1:
            self.shown = replace(self.shown, decimal=marks.pop())
        return self.shown.decimal or ("." if table.delimiter == "," else "")

    def _fault(self, name: str, text: pa.DictionaryArray, value: int, problem: str) -> DataError:
        row = self._table.row_numbers[pc.index(text.indices, value).as_py()]
        found = text.dictionary[value].as_py()
        return DataError(
            f"{self._table.label}, row {row}, column {name!r}: {found!r:.60}: {problem}"
        )


def _look_up(numbers: pa.Array, indices: pa.Array) -> pa.Array:
    """Give each row its number, in whichever form takes less memory."""
    if 4 * len(numbers) > len(indices):
        return numbers.take(indices)
    if numbers.null_count:
        indices = pc.if_else(numbers.is_valid().take(indices), indices, None)
    return pa.DictionaryArray.from_arrays(indices, numbers.fill_null(0), safe=False)


def _second_part(values: pa.Array, numbers: np.ndarray) -> int:
    """Find 1.10 in a column that has 1.1 too, and where, as in versions, no part starts with 0."""
    if (
        not matches(values, r"^\d+\.[1-9]0$").any()
        or not matches(values, r"^\d+\.(0|[1-9]\d?)$").all()
    ):
        return -1
    is_round = matches(values, r"\.[1-9]0$")
    twins = np.flatnonzero(is_round & np.isin(numbers, numbers[~is_round]))
    return int(twins[0]) if len(twins) and not matches(values, r"\.[3-9]\d$").any() else -1


def _look_like_codes(unread: pa.Array, weights: np.ndarray) -> bool:
    """Tell codes among numbers from mistakes. One cell alone may be either."""
    is_code = matches(unread, _CODE) & ~matches(unread, _CURRENCY)
    return bool(weights[is_code].sum() > 1 and 2 * is_code.sum() >= len(unread))


def _looks_like_lists(values: pa.Array, weights: np.ndarray, decimal: str) -> bool:
    """Tell comma-joined items, which recur in other company, from names that hold commas."""
    joined = matches(values, ",")
    if weights[joined].sum() < 0.1 * max(1, weights.sum()) or matches(values, ", ").any():
        return False
    lists = values.filter(joined)
    with_unit = r"^[^\d,]{0,5}\d{1,3}(,\d{3})+(\.\d+)?[^\d,]{0,8}$"  # such as 1,200 kg
    if matches(lists, DATE).mean() > 0.95 or matches(lists, with_unit).all():
        return False
    if any(matches(lists, number_pattern(mark)).mean() > 0.95 for mark in decimal or ".,"):
        return False
    items = pc.list_flatten(pc.split_pattern(values, ","))
    return len(pc.unique(items)) < len(items)
