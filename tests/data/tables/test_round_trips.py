"""Dates, numbers and ARFF rows: written in any of the ways that are allowed, and read back."""

import tempfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pyarrow as pa
from hypothesis import given, settings, strategies as st

from driftcup.data.tables.arff import open_arff
from driftcup.data.tables.dates import read_dates
from driftcup.data.tables.numbers import AmbiguousError, read_numbers

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)
DAYS = {  # each with what --dates would have to say
    **dict.fromkeys(["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%b %d, %Y", "%d-%b-%y"], ""),
    **dict.fromkeys(["%d/%m/%Y", "%d.%m.%y", "%d-%m-%y", "%d/%m/%y"], "day-first"),
    **dict.fromkeys(["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"], "month-first"),
    **dict.fromkeys(["%y/%m/%d", "%y-%m-%d", "%y.%m.%d"], "year-first"),
}
TIMES = {" %H:%M:%S": 0, " %I:%M:%S %p": 0, " %H:%M:%S,000": 0, " %H:%M:%S+02:00": 2}
TIMES |= {" %H:%M:%S GMT+1": 1, " %H:%M:%S UTC-03:30": -3.5, " %H:%M:%S EST": -5}
MOMENTS = st.datetimes(datetime(1950, 1, 1), datetime(2026, 1, 1)).map(
    lambda moment: moment.replace(microsecond=0)
)


@seeded
@given(
    st.lists(MOMENTS, min_size=1, max_size=4), st.sampled_from([*DAYS]), st.sampled_from([*TIMES])
)
def test_a_date_is_read_rightly_or_asked_about(moments, day, time):
    texts = pa.array([moment.strftime(day + time) for moment in moments])
    zone = timezone(timedelta(hours=TIMES[time]))
    truth = [moment.replace(tzinfo=zone).timestamp() for moment in moments]
    assert read_dates(texts, DAYS[day]).tolist() == truth
    try:
        assert read_dates(texts, "").tolist() == truth
    except AmbiguousError:
        assert DAYS[day]


def spell(cents, point, group, indian, sign, unit):
    digits, size = str(abs(cents) // 100), 2 if indian and (point, group) == (".", ",") else 3
    head = [digits[:-3][max(0, end - size) : end] for end in range(len(digits) - 3, 0, -size)]
    text = unit.format(f"{group.join([*head[::-1], digits[-3:]])}{point}{abs(cents) % 100:02}")
    return sign.format(text) if cents < 0 else text


@seeded
@given(
    st.lists(st.integers(-(10**13), 10**13), min_size=1, max_size=4),
    st.sampled_from([(".", ","), (",", "."), (".", ""), (",", "\xa0"), (".", "'")]),
    st.booleans(),
    st.sampled_from(["-{}", "\N{MINUS SIGN}{}", "({})", "{}-"]),
    st.sampled_from(["{}", "${}", "{} €", "{}%"]),
)
def test_a_number_is_read_back(amounts, marks, indian, sign, unit):
    texts = pa.array([spell(cents, *marks, indian, sign, unit) for cents in amounts])
    for decimal in (marks[0], ""):
        assert read_numbers(texts, decimal).tolist() == [cents / 100 for cents in amounts]


VALUES = st.none() | st.text("ab ,'\"%{}?\\\t\né\xa0", min_size=1, max_size=5)


@seeded
@given(
    st.lists(st.tuples(VALUES, VALUES, VALUES), min_size=1, max_size=4),
    st.sampled_from("'\""),
    st.sampled_from([",", ", ", " ", "\t", " , "]),
    st.sampled_from(["\n", ",\n", "\r\n", " % it's a note\n", ", {2.5}\n", "\n\n%\n"]),
)
def test_an_arff_row_is_read_back(rows, quote, gap, end):
    def write(value):
        if value is None or value.isalpha():
            return value or "?"
        escaped = value.replace("\\", "\\\\").replace(quote, f"\\{quote}").replace("\n", "\\n")
        return f"{quote}{escaped}{quote}"

    head = f"@RELATION r\n@attribute {write('a, b')} string\n@Attribute\tc STRING\n"
    head += "@attribute d {a b}"
    text = f"{head}\n@data\n" + "".join(gap.join(map(write, row)) + end for row in rows)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "t.arff").write_bytes(text.encode())
        table = open_arff(path, "utf-8", Path(folder), print)
        found = list(zip(*(table.column(index).to_pylist() for index in range(3))))
    assert (table.names, table.levels) == (["a, b", "c", "d"], {2: ["a", "b"]})
    assert found == [tuple(value or "" for value in row) for row in rows]
