"""Reading dense ARFF as Weka does.

scipy's reader takes no text columns, and liac-arff's no dates or trailing commas.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from driftcup_ingestion import DataError, Echo

from .delimited import read_lines
from .raw_table import RawTable
from .spool import spool, text_schema

CELLS_PER_PIECE = 500_000
KINDS = {
    "numeric": "Numerical",
    "real": "Numerical",
    "integer": "Numerical",
    "string": "Categorical",
    "date": "Time",
}
# Commas and white space only separate. A value is quoted or bare; % starts a comment.
_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}'"]|[^\s,{}%'"][^\s,{}%]*""", re.ASCII
)
_IS_PLAIN = re.compile(r"""[^'"%{}\x1c-\x1f\x80-\U0010ffff]*""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATES = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"dd": "%d", "d": "%d", "DDD": "%j", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I"},
    **{"mm": "%M", "m": "%M", "ss": "%S", "s": "%S", "SSS": "%f", "a": "%p", "EEE": "%a"},
    **{"EEEE": "%A", "Z": "%z", "X": "%z", "XX": "%z", "XXX": "%z"},
}
Lines = Iterator[tuple[int, str]]


def open_arff(path: Path, encoding: str, scratch: Path, echo: Echo) -> RawTable:
    """Open an ARFF file. Its rows are kept in the folder `scratch`."""
    lines = enumerate(read_lines(path, encoding), 1)
    table = RawTable(path.name, [], lambda _: pa.chunked_array([], pa.string()), np.empty(0))
    _read_head(lines, table)
    schema = text_schema(len(table.names), path.name, "declare each with @attribute")
    table.untyped = range(len(schema))
    numbers: list[int] = []
    table.column, _ = spool(_pieces(lines, table, schema, numbers), schema, scratch, echo)
    table.row_numbers = np.array(numbers)
    return table


def _read_head(lines: Lines, table: RawTable) -> None:
    for number, line in lines:
        keyword, *tokens = _tokens(line) or [""]
        if keyword.lower() == "@data":
            return
        if keyword.lower() != "@attribute":
            continue
        index = len(table.names)
        kind = "".join(tokens[1:2]).lower()
        if kind == "{":
            table.levels[index] = _levels(tokens[2:])
        elif kind in KINDS:
            table.kinds[index] = KINDS[kind]
            if kind == "date" and tokens[2:]:
                table.patterns[index] = _strftime(_value(tokens[2]))
        else:
            raise DataError(
                f"{table.label}, line {number}: expected a name and then {', '.join(KINDS)} or "
                f"{{values}}, found {line.strip()[:60]!r}; quote a name that holds spaces"
            )
        table.names.append(_value(tokens[0]))
    raise DataError(f"{table.label} has no @data line; is it an ARFF file?")


def _levels(tokens: list[str]) -> list[str]:
    return [_value(token).strip() for token in tokens if token != "}"]


def _strftime(java: str) -> str:
    """Translate a pattern of Java's. Where that cannot be done, the dates are read unaided."""
    parts = [match[0] for match in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", java)]
    fields = [_JAVA_DATES.get(part) for part in parts if part.isalpha()]
    if None in fields or len(set(fields)) < len(fields) or "%" in java:
        return ""
    return "".join(_JAVA_DATES.get(part, part.strip("'")) for part in parts)


def _pieces(
    lines: Lines, table: RawTable, schema: pa.Schema, numbers: list[int]
) -> Iterator[pa.RecordBatch]:
    rows = []
    width = len(schema)
    for number, line in lines:
        if cells := _cells(line, width, table, number):
            rows.append(cells)
            numbers.append(number)
        if len(rows) * width > CELLS_PER_PIECE:
            yield pa.record_batch([*zip(*rows)], schema=schema)
            rows = []
    if rows:
        yield pa.record_batch([*zip(*rows)], schema=schema)


def _cells(line: str, width: int, table: RawTable, number: int) -> list[str]:
    """Return a line's values, with a missing one empty; or none, for a comment."""
    is_plain = _IS_PLAIN.fullmatch(line)
    tokens = line.replace(",", " ").split() if is_plain else _tokens(line)
    if tokens[:1] == ["{"]:
        raise DataError(f"{table.label} is sparse ARFF, which is not supported; save it dense")
    if tokens[width::2] == ["{", "}"] and len(tokens) == width + 3:
        del tokens[width:]
        if (note := "the rows' weights are left out") not in table.notes:
            table.notes.append(note)
    if tokens and (len(tokens) != width or "'" in tokens or '"' in tokens):
        # Weka refuses a bare value with a space or none at all, but other programs write them.
        tokens = [cell.strip() for cell in line.split(",")]
        if len(tokens) != width or any(re.fullmatch(r"""'[^']*|"[^"]*""", t) for t in tokens):
            raise DataError(
                f"{table.label}, row {number}: expected {width} values, found "
                f"{line.strip()[:60]!r}; correct the row, and close each quote"
            )
    if is_plain and "?" not in line:
        return tokens
    return ["" if token == "?" else _value(token) for token in tokens]


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _value(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(u[0-9a-cA-CeEfF][0-9a-fA-F]{3}|.)", _unescape, token[1:-1])


def _unescape(match: re.Match[str]) -> str:
    return chr(int(match[1][1:], 16)) if match[1][1:] else _ESCAPES.get(match[1], match[1])
