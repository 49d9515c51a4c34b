"""Tables that declare their types: DataFrames, Arrow, Parquet, workbooks and OpenML."""

import gzip
import hashlib
import io
import json
import zipfile
from datetime import date, datetime, time
from decimal import Decimal
from email.message import Message
from urllib.response import addinfourl

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import driftcup

DAY = 86_400
SIZES = ["small", "medium", "large"]


@pytest.fixture
def read(tmp_path):
    """Prepare a table, and return all of its rows as a model gets them."""

    def prepare(table, **options):
        options = {"batches": 2, "name": "t", "force": True, **options}
        batches = driftcup.load(driftcup.prepare(table, "y", tmp_path / "out", **options))
        return pd.concat([X for X, _ in batches], ignore_index=True)

    return prepare


def values(X):
    return X.astype(object).where(X.notna(), None).to_dict("list")


def of_all_types():
    return pd.DataFrame(
        {
            "digits": ["10", "20", None, "1,5"],
            "codes": pd.Series([101, None, 205, 101]).astype("category"),
            "size": pd.Categorical(["large", "small", None, "large"], SIZES, ordered=True),
            "nanoseconds": 1_700_000_000_000_000_000 + np.arange(4) * 2**30,
            "single": np.float32([0.1, 1, np.nan, np.inf]),
            "flag": [True, False, True, True],
            "month": pd.period_range("1970-01", periods=4, freq="M"),
            "wait": pd.to_timedelta([1500, None, -60_000, 0], "ms"),
            "price": [Decimal("1.10"), Decimal("2.30"), None, Decimal("-0.07")],
            "zoned": pd.date_range("1970-01-02 09:00", periods=4, tz="Asia/Tokyo"),
            "until": [date(9999, 12, 31), date(1970, 1, 2), None, date(1, 1, 1)],
            "opens": [time(0, 1), time(1), None, time(0, 0, 0, 500_000)],
            "range": pd.arrays.IntervalArray.from_breaks([0, 1, 2, 3, 4]),
            "y": [0, 1, 0, 1],
        }
    )


MEANT = {
    "digits": ["10", "20", None, "1,5"],
    "codes": ["101", None, "205", "101"],
    "size": ["large", "small", None, "large"],
    "nanoseconds": [1.7e18 + n * 2**30 for n in range(4)],
    "single": [float(np.float32(0.1)), 1, None, np.inf],
    "flag": [1, 0, 1, 1],
    "month": [DAY * days for days in (0, 31, 59, 90)],
    "wait": [1.5, None, -60, 0],
    "price": [1.1, 2.3, None, -0.07],
    "zoned": [DAY * days for days in (1, 2, 3, 4)],
    "until": [253_402_214_400, DAY, None, -62_135_596_800],
    "opens": [60, 3600, None, 0.5],
    "range": ["(0, 1]", "(1, 2]", "(2, 3]", "(3, 4]"],
}


@pytest.mark.parametrize("source", ["pandas", "arrow", "parquet"])
def test_every_type_means_what_it_meant(read, tmp_path, source):
    table = of_all_types()
    if source == "arrow":
        table = pa.Table.from_pandas(table)
    if source == "parquet":
        table.to_parquet(table := tmp_path / "t.parquet")
    X = read(table, decimal=",")
    assert values(X) == MEANT
    assert (list(X["size"].cat.categories), X["size"].cat.ordered) == (SIZES, True)


def test_polars_and_anything_else_with_arrows_interface(read):
    class Stream:
        def __arrow_c_stream__(self, requested_schema=None):
            return table.__arrow_c_stream__(requested_schema)

    table = pl.DataFrame(
        {
            "size": pl.Series(["large", None, "small", "large"], dtype=pl.Enum(SIZES)),
            "shop": pl.Series(["7", "8", "7", None], dtype=pl.Categorical),
            "tags": [["a", "b"], ["b"], None, ["c"]],
            "x": [1.5, float("nan"), None, 2],
            "y": ["no", "yes"] * 2,
        }
    )
    for given in (table, Stream()):
        X = read(given)
        assert values(X) == {
            "size": ["large", None, "small", "large"],
            "shop": ["7", "8", "7", None],
            "tags": ["a,b", "b", None, "c"],
            "x": [1.5, None, None, 2],
        }
        assert list(X["size"].cat.categories) == SIZES
    with pytest.raises(driftcup.UsageError, match=r"collect\(\)"):
        read(table.lazy())


def test_text_is_parsed_only_where_it_is_asked_to_be(read):
    days = ["2024-01-0" + day for day in "4321"]
    frame = pd.DataFrame(
        {"day": days, "a": [*"1234"], "mixed": [1.125, "-", "2,5", 3], "y": [0, 1] * 2}
    )
    X = read(frame, time="day", kinds={"a": "numerical"}, decimal=",")
    assert values(X[["a", "mixed"]]) == {"a": [4, 3, 2, 1], "mixed": [3, 2.5, None, 1.125]}


@pytest.mark.parametrize("ids", [pd.RangeIndex(4, 0, -1), pd.Index([9, 3, 2, 1])])
def test_an_index_is_no_feature_in_parquet_either(read, tmp_path, capsys, ids):
    frame = pd.DataFrame({"x.1": range(4), "y": [0, 1] * 2}, ids.rename("id"))
    frame.to_parquet(tmp_path / "t.parquet")
    for table in (frame, tmp_path / "t.parquet"):
        assert list(read(table)) == ["x.1"]
        assert "the index 'id' is left out" in capsys.readouterr().out
        assert list(read(table, time="id")["x.1"]) == [3, 2, 1, 0]


def write_parts(folder, names, **columns):
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        own = {key: [given[number]] * 2 for key, given in columns.items() if given[number] != ...}
        pq.write_table(pa.table({"part": [number] * 2, **own, "y": [0, 1]}), folder / name)
    return folder


JOB = "0f8fad5b-d9cb-469f-a165-70867728950e"
FOLDERS = {
    "dask": [f"part.{number}.parquet" for number in range(12)],
    "spark": [f"part-0000{number}-{JOB}-c000.snappy.parquet" for number in range(3)],
    "hub": [f"data/{split}-00000-of-00001.parquet" for split in ("train", "validation", "test")],
    "partitions": [f"month={month}/{month:032x}-0.parquet" for month in (1, 2, 10)],
}


@pytest.mark.parametrize("maker", FOLDERS)
def test_a_folder_of_parts_is_read_whole_and_in_order(read, tmp_path, maker):
    folder = write_parts(tmp_path / "t.parquet", FOLDERS[maker])
    write_parts(folder, ["_temporary/0/part-00009.parquet"])
    for name in ("_SUCCESS", "README.md", "dataset_infos.json", ".part-0.parquet.crc"):
        (folder / name).write_text("{}")
    X = read(folder)
    assert list(X["part"]) == list(np.arange(len(FOLDERS[maker])).repeat(2))
    assert list(X.get("month", [1, 1, 2, 2, 10, 10])) == [1, 1, 2, 2, 10, 10]


def test_parts_may_differ_in_their_columns_and_types(read, tmp_path):
    names = [
        f"zip={code}/part-0.parquet" for code in ("00501", "00502", "__HIVE_DEFAULT_PARTITION__")
    ]
    write_parts(tmp_path / "t", names, x=[1, 2.5, None], late=[..., None, "new"])
    assert values(read(tmp_path / "t")[::2].drop(columns="part")) == {
        "x": [1, 2.5, None],
        "late": [None, None, "new"],
        "zip": ["00501", "00502", None],
    }


@pytest.mark.parametrize(
    ("names", "columns", "words"),
    [
        (["orders.parquet", "customers.parquet"], {}, "several files"),
        (["part-0.parquet", "_delta_log/0.parquet"], {}, "deleted rows"),
        (["part-0.parquet", "part-1.parquet"], {"code": [1, "a"]}, "do not fit together.*code"),
    ],
)
def test_a_folder_that_is_not_one_table_is_refused(read, tmp_path, names, columns, words):
    with pytest.raises(driftcup.UsageError, match=words):
        read(write_parts(tmp_path / "t", names, **columns))


def test_sparks_far_date_is_a_label_that_never_comes(tmp_path):
    days = [datetime(2024, 1, day) for day in range(1, 9)]
    known = [*days[:4], datetime(9999, 12, 31), *days[5:]]
    table = pa.table({"day": days, "known": known, "y": [0, 1] * 4})
    pq.write_table(
        table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    options = {"time": "day", "label_time": "known", "batches": 4}
    folder = driftcup.prepare(tmp_path / "t.parquet", "y", tmp_path, **options)
    assert (folder / "t_test2.arrival").read_text().split() == ["-1", "2"]


def write_sheet(path, rows, merged=(), **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for span in merged:
        book.active.merge_cells(span)
    for place, value in cells.items():
        book.active[place] = value
    book.save(path)
    return path


def test_a_number_cell_is_that_number_whatever_is_beside_it(read, tmp_path):
    rows = [
        ["price", "long", "y"],
        [1.125, 10**17, 0],
        ["-", 1, 1],
        ["1.234,5", 2, 0],
        [2.375, 3, 1],
    ]
    X = read(write_sheet(tmp_path / "t.xlsx", rows))
    assert values(X) == {"price": [1.125, None, 1234.5, 2.375], "long": [1e17, 1, 2, 3]}


def test_merged_cells_count_for_all_their_rows(read, tmp_path):
    rows = [
        ["region", "x", "y"],
        [],
        ["north", 1, 0],
        [None, 2, 1],
        ["south", 3, 0],
        [None, None, 1],
    ]
    merged = ["A1:A2", "B1:B2", "C1:C2", "A3:A4", "A5:A6"]
    X = read(write_sheet(tmp_path / "t.xlsx", rows, merged))
    assert values(X) == {"region": ["north", "north", "south", "south"], "x": [1, 2, 3, None]}


def test_an_unnamed_row_of_totals_is_left_out(read, tmp_path, capsys):
    rows = [["x", "y"], *[[2.5, 0], [1, 1]] * 6, [21, 6]]
    assert len(read(write_sheet(tmp_path / "t.xlsx", rows))) == 12
    printed = capsys.readouterr().out
    assert "row 14 holds the totals" in printed
    assert "Classes: 0 = 0 (6), 1 = 1 (6)\n" in printed


def test_a_row_of_totals_that_were_never_calculated_is_left_out(read, tmp_path):
    rows = [["x", "y"], *[[2.5, 0], [1, 1]] * 6, ["Total", "=SUM(B2:B13)"]]
    assert len(read(write_sheet(tmp_path / "t.xlsx", rows))) == 12


def test_a_stray_cell_in_the_last_corner_is_left_out(read, tmp_path, capsys):
    rows = [["x", "y"], *[[2.5, 0], [1, 1]] * 2]
    assert len(read(write_sheet(tmp_path / "t.xlsx", rows, XFD1048576=" "))) == 4
    assert "XFD1048576" in capsys.readouterr().out
    far = {f"XFD{1_000_000 + row}": 1 for row in range(30)}
    with pytest.raises(driftcup.UsageError, match="far from its table, such as XFD1000029"):
        read(write_sheet(tmp_path / "t.xlsx", rows, **far))


def test_a_workbook_whose_zip_has_two_times_for_a_file(read, tmp_path):
    path = write_sheet(tmp_path / "t.xlsx", [["x", "y"], *[[2.5, 0], [1, 1]] * 2])
    content = bytearray(path.read_bytes())
    with zipfile.ZipFile(path) as book:
        for entry in book.infolist():
            content[entry.header_offset + 10] ^= 1
    path.write_bytes(content)
    assert list(read(path)["x"]) == [2.5, 1] * 2


ARFF = b"""@relation ship
@attribute age numeric
@attribute name string
@attribute port {C,Q,S}
@attribute y {0,1}
@data
29,'Allen, Miss',S,1
?,'Baxter, Mr',?,0
2.5,?,C,0
30,'Dean, Mrs',S,1
"""


def test_openml_with_text_and_missing_categories(read, tmp_path, monkeypatch):
    """scikit-learn does all its own work, on replies that the test gives it."""
    kinds = {"age": "numeric", "name": "string", "port": "nominal", "y": "nominal"}
    flags = dict.fromkeys(("is_ignore", "is_row_identifier"), "false")
    features = [
        {
            "index": index,
            "name": name,
            "data_type": kind,
            "number_of_missing_values": int(name != "y"),
            "is_target": str(name == "y").lower(),
            **flags,
        }
        for index, (name, kind) in enumerate(kinds.items())
    ]
    about = {
        "id": "7",
        "name": "ship",
        "status": "active",
        "format": "ARFF",
        "description": "",
        "file_id": "7",
    }
    about |= {"md5_checksum": hashlib.md5(ARFF).hexdigest(), "url": "http://127.0.0.1/download/7"}
    replies = {
        "download": ARFF,
        "features": json.dumps({"data_features": {"feature": features}}).encode(),
        "qualities": b"{}",
        "data/7": json.dumps({"data_set_description": about}).encode(),
    }

    def reply(request, *_, **__):
        content = next(text for key, text in replies.items() if key in request.full_url)
        headers = Message()
        headers["Content-Encoding"] = "gzip"
        return addinfourl(io.BytesIO(gzip.compress(content)), headers, request.full_url)

    monkeypatch.setattr("sklearn.datasets._openml.urlopen", reply)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "downloads"))
    assert values(read("openml:7")) == {
        "age": [29, None, 2.5, 30],
        "name": ["Allen, Miss", "Baxter, Mr", None, "Dean, Mrs"],
        "port": ["S", None, "C", "S"],
    }
