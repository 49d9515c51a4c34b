"""Tables as people save them."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
from datetime import date
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import driftcup
from driftcup import load
from helpers import cli

HEADER = ["day", "price", "city", "zip", "user id", "tags", "Sold"]
ROWS = [
    [date(2024, 2, 13), 1234.5, "São Paulo", "00501", "123456789012345678", "a,b", "yes"],
    [date(2024, 1, 2), 0.25, "Washington, DC", "10001", "", "b", "no"],
    [date(2024, 1, 20), "", "NA", "00501", "123456789012345679", "a,b,c", "yes"],
    [date(2024, 3, 1), -3.0, '5" 100%', "", "123456789012345678", "", "no"],
    [date(2024, 2, 3), 7.125, "NaN", "10001", "223456789012345678", "c,a", "no"],
    [date(2024, 3, 30), 2.0, "", "02134", "", "a", "yes"],
]


def spell(delimiter=",", number=str, day=str, rows=ROWS, header=HEADER):
    text = io.StringIO()
    cells = [[day(d), "" if price == "" else number(price), *rest] for d, price, *rest in rows]
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows([header, *cells])
    return text.getvalue()


@pytest.fixture
def prepare(tmp_path):
    def run(content, file="t.csv", target="Sold", **options):
        (tmp_path / file).write_bytes(content if isinstance(content, bytes) else content.encode())
        options = {
            "time": "day",
            "batches": 3,
            "name": "t",
            "force": True,
            "quiet": True,
            **options,
        }
        return driftcup.prepare(tmp_path / file, target, tmp_path / "out", **options)

    return run


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def joined(folder):
    X, y = zip(*load(folder))
    return pd.concat([x.astype(object) for x in X], ignore_index=True).fillna("-"), list(
        np.concatenate(y)
    )


def test_a_model_gets_back_every_value_in_time_order(prepare):
    folder = prepare(spell())
    X, y = joined(folder)
    assert list(X) == HEADER[:-1]
    assert X["day"][0] == pd.Timestamp("2024-01-02", tz="UTC").timestamp()
    assert list(X["price"]) == [0.25, "-", 7.125, 1234.5, -3, 2]
    assert list(X["city"]) == ["Washington, DC", "NA", "NaN", "São Paulo", '5" 100%', "-"]
    assert list(X["zip"]) == ["10001", "00501", "10001", "00501", "-", "02134"]
    assert list(X["user id"][:2]) == ["-", "123456789012345679"]
    assert y == [0, 1, 0, 1, 0, 1]
    kinds = "Time Numerical Categorical Categorical Categorical Multi-value"
    assert contents(folder)["t_feat.type"].split() == kinds.split()
    assert contents(folder)["t_label.name"] == "no\nyes\n"


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("__MACOSX/._t.csv", "junk")
        archive.writestr("t.csv", content)
    return buffer.getvalue()


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


SAME = {
    "semicolons and decimal commas": {"content": spell(";", german)},
    "thousands": {"content": spell(number="{:,}".format)},
    "currency": {"content": spell(number="${}".format)},
    "tabs": {"content": spell("\t"), "file": "t.tsv"},
    "mark and CRLF": {"content": "\ufeff" + spell().replace("\n", "\r\n")},
    "empty rows": {"content": spell().replace("yes\n", "yes\n\n,,,,,,\n  \n")},
    "title": {"content": "Sales report, Sold\n\nexported 2024,,,,,,\n" + spell()},
    "trailing separator": {"content": spell().replace("\n", ",\n")},
    "padded": {"content": spell(header=[f" {name} " for name in HEADER]), "target": " sold "},
    "day first": {"content": spell(day="{:%d.%m.%Y}".format)},
    "month first": {"content": spell(day="{0.month}/{0.day}/{0:%y}".format)},
    "month names": {"content": spell(day="{:%b %d, %Y}".format)},
    "offsets": {"content": spell(day="{}T02:00:00+02:00".format)},
    "pattern": {"content": spell(day="{:%Y%m%d}".format), "dates": "%Y%m%d"},
    "cp1252": {"content": spell().encode("cp1252"), "encoding": "cp1252"},
    "utf-16": {"content": spell("\t").encode("utf-16"), "encoding": "utf-16"},
    "gzip": {"content": gzip.compress(spell().encode()), "file": "t.csv.gz"},
    "bzip2": {"content": bz2.compress(spell().encode()), "file": "t.csv.bz2"},
    "xz": {"content": lzma.compress(spell().encode()), "file": "t.csv.xz"},
    "zip": {"content": zipped(spell()), "file": "t.zip"},
}


@pytest.mark.parametrize("name", SAME)
def test_another_spelling_gives_the_same_dataset(prepare, name):
    clean = contents(prepare(spell()))
    assert contents(prepare(**SAME[name])) == clean


def test_parquet_and_a_dataframe_give_the_same_dataset(prepare, tmp_path):
    clean = contents(prepare(spell()))
    table = pd.DataFrame(
        [[None if cell == "" else cell for cell in row] for row in ROWS], columns=HEADER
    )
    table["day"] = pd.to_datetime(table["day"])
    table["user id"] = pd.array([v and int(v) for v in (row[4] or None for row in ROWS)], "Int64")
    table["tags"] = [row[5].split(",") if row[5] else None for row in ROWS]
    assert contents(prepare(table.to_parquet(), "t.parquet")) == clean
    table["day"] = table["day"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    table = table.astype({"city": "category", "price": "Float32"}).set_index("day")
    before = table.copy()
    folder = driftcup.prepare(table, "Sold", tmp_path, name="t", time="day", batches=3)
    assert contents(folder)["t_feat.name"].split("\n")[-2] == "day"
    pd.testing.assert_frame_equal(joined(folder)[0][HEADER[:-1]], joined(prepare(spell()))[0])
    pd.testing.assert_frame_equal(table, before)


def test_a_dataframe_may_hold_any_of_pandas_types(tmp_path):
    frame = pd.DataFrame(
        {
            0: [1, "a", 2.5, None],
            ("two", "levels"): pd.array([True, None, False, True]),
            "bins": pd.cut([1, 5, 9, 1], [0, 4, 10]),
            "codes": pd.Categorical([7, 8, None, 7]),
            "wait": pd.to_timedelta([1, 2, None, 4], unit="min"),
            "month": pd.period_range("1970-01", periods=4, freq="M"),
            "sparse": pd.arrays.SparseArray([0, 0, 3, 0]),
            "huge": [2**70, 1, 2, 3],
            1: pd.Categorical(["low", "high"] * 2, ["low", "high"]),
        }
    )
    X, y = joined(driftcup.prepare(frame, 1, tmp_path, batches=2, kinds={0: "categorical"}))
    assert X.to_dict("list") == {
        "0": ["1", "a", "2.5", "-"],
        "two levels": [1, "-", 0, 1],
        "bins": ["(0, 4]", "(4, 10]", "(4, 10]", "(0, 4]"],
        "codes": ["7", "8", "-", "7"],
        "wait": [60, 120, "-", 240],
        "month": [86400 * days for days in (0, 31, 59, 90)],
        "sparse": [0, 0, 3, 0],
        "huge": [str(2**70), "1", "2", "3"],
    }
    assert y == [0, 1, 0, 1]


ARFF = """% a comment
@RELATION r
@attribute 'unit price' NUMERIC
@attribute grade {1, 2,'very good'}
@attribute Sold {yes,no}
@data
1.5,1,yes
% another, comment
?,'very good',no
2,?,no
3, 'very good',yes
"""


def test_arff_keeps_declared_kinds_and_class_order(prepare):
    X, y = joined(prepare(gzip.compress(ARFF.encode()), "t.arff.gz", time=None, batches=2))
    assert X.to_dict("list") == {
        "unit price": [1.5, "-", 2, 3],
        "grade": ["1", "very good", "-", "very good"],
    }
    assert y == [0, 1, 1, 0]


def test_openml_goes_through_scikit_learn(tmp_path, monkeypatch):
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "class": pd.Categorical([*"udud"], ["u", "d"])})
    served = {151: SimpleNamespace(frame=frame)}
    monkeypatch.setattr("sklearn.datasets.fetch_openml", lambda data_id, **_: served[data_id])
    folder = driftcup.prepare("openml:151", "class", tmp_path, batches=2, quiet=True)
    assert folder.name == "openml_151"
    assert joined(folder)[1] == [0, 1, 0, 1]


EARLY = [[date(2024, month, 5), *row[1:]] for month, row in enumerate(ROWS, 1)]
THOUSANDS = [[row[0], 1.234, *row[2:]] for row in ROWS]
REFUSED = {
    "row 2, column 'day': '05/01/2024': the day or the month": {
        "content": spell(rows=EARLY, day="{:%d/%m/%Y}".format)
    },
    "--decimal": {"content": spell(";", rows=THOUSANDS)},
    "--decimal ,": {"content": spell("\t", rows=THOUSANDS, number=german)},
    "the year may come first": {"content": spell(day="{:%y-%m-%d}".format)},
    "--dates must be": {"content": spell(), "dates": "%s"},
    "--encoding cp1252": {"content": spell().encode("cp1252")},
    "row 3, column 'price': 'cheap': expected a number": {
        "content": spell().replace("0.25", "cheap")
    },
    "row 7: expected 7 fields, found 8": {"content": spell().replace("02134", "02,134")},
    "row 3: no label": {"content": spell().replace(",b,no", ",b,")},
    "row 2: a quoted field runs on": {"content": 'a,Sold\n1,"x\n2,y\n3,x\n', "time": None},
    "its columns are day, price": {"content": spell(), "target": "sld"},
    "two columns are named 'zip'": {"content": spell().replace("city", "zip")},
    "no rows": {"content": spell(rows=[])},
    "is empty": {"content": ""},
    "is it damaged": {"content": gzip.compress(spell().encode())[:-20], "file": "t.csv.gz"},
    "give --batches from 2 to 6": {"content": spell(), "batches": 10},
    "use one of auc_metric": {"content": spell(), "metric": "f2"},
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_ambiguous_or_wrong_is_named_and_nothing_is_written(prepare, tmp_path, message):
    with pytest.raises(driftcup.UsageError, match=re.escape(message)):
        prepare(**REFUSED[message])
    assert not list(tmp_path.glob("out/*"))


def test_the_command_takes_overrides_and_shows_its_decisions(tmp_path):
    (tmp_path / "my sales.csv").write_text(spell(rows=[*ROWS, [*ROWS[0][:-1], ""]]))
    options = ["--time", "day", "--every", "month", "--positive", "no", "--drop", "day", "tags"]
    options += [
        "--kind",
        "zip=numerical",
        "--drop-incomplete",
        "--metric",
        "bac",
        "--out",
        tmp_path,
    ]
    done = cli("prepare", tmp_path / "my sales.csv", "--target", "sold", *options)
    assert done.returncode == 0, done.stderr
    assert re.search(r"zip +Numerical", done.stdout)
    assert "rows without a label left out: 1" in done.stdout
    X, y = joined(tmp_path / "my_sales")
    assert (list(X), X["zip"][1], y) == (
        ["price", "city", "zip", "user id"],
        501,
        [1, 0, 1, 0, 1, 0],
    )
    again = cli("prepare", tmp_path / "my sales.csv", "--target", "sold", *options)
    assert (again.returncode, "--force" in again.stderr) == (2, True)


def test_anonymising_hides_the_text_but_keeps_what_is_equal(prepare):
    folder = prepare(spell(), anonymise=True)
    assert not re.search("Paulo|city|yes|00501", "".join(contents(folder).values()))
    X, _ = joined(folder)
    assert X["x4"][0] == X["x4"][2] != X["x4"][1]
    assert X["x6"][0] == X["x6"][1].split(",")[1]


def test_a_label_that_repeats_the_targets_name_is_no_header(prepare):
    table = pd.DataFrame({"x": range(6), "Sold": ["kept", "kept", "Sold"] * 2})
    X, y = joined(prepare(table.to_csv(), time=None))
    assert (list(X), y) == (["column1", "x"], [0, 0, 1] * 2)
    X, _ = joined(prepare(table.iloc[[5, 0, 2, 1, 4, 3]].to_parquet(), "t.parquet", time=None))
    assert list(X) == ["x"]


def test_awkward_but_valid_cells(prepare):
    rows = '20240101, "red",-999.0,2024-01-01,"Good.\nCheap, fast, solid, neat, new, mine",{}\n'
    table = "day,colour,x,until,review,Sold\n" + "".join(map(rows.format, "aba"))
    table = table.replace("2024-01-01", "2200-12-31", 1).replace("-999.0", "2.5", 1)
    X, _ = joined(prepare(table, dates="%Y%m%d", missing=["-999"]))
    assert (list(X["colour"]), list(X["x"])) == (["red"] * 3, [2.5, "-", "-"])
    assert X["until"][0] > X["until"][1] == X["day"][1]
    assert X["review"][0].startswith("Good.\nCheap")


def test_shuffling_stays_inside_each_batch(prepare):
    table = "n,Sold\n" + "".join(f"{n},{n % 2}\n" for n in range(90))
    for number, (X, y) in enumerate(load(prepare(table, time=None, shuffle=True))):
        assert sorted(X["n"]) == list(range(30 * number, 30 * number + 30)) != list(X["n"])
        assert list(X["n"] % 2) == list(y)
