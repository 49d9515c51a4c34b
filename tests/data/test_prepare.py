"""Tables as people save them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.dummy import DummyClassifier

import driftcup
from driftcup import load
from driftcup_ingestion.errors import DataError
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


def played(folder):
    """Leave out the recipe, which records how the table was spelt."""
    return {name: text for name, text in contents(folder).items() if name != "t_recipe.json"}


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
        archive.writestr("export/README.txt", "about")
        archive.writestr("export/t.csv", content)
    return buffer.getvalue()


def tarred(content):
    buffer, entry = io.BytesIO(), tarfile.TarInfo("./export/t.csv")
    entry.size = len(content.encode())
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(content.encode()))
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        list(map(book.create_sheet(name).append, rows))
    book.save(buffer)
    return buffer.getvalue()


LINES = list(enumerate(spell().splitlines(keepends=True)))
SHEET = [[None if cell == "" else cell for cell in row] for row in [HEADER, *ROWS]]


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
    "zstd": {"content": pa.compress(spell().encode(), "zstd", asbytes=True), "file": "t.csv.zst"},
    "the header again": {
        "content": "".join([*(line for _, line in LINES[:3]), "\ufeff"]) + spell(rows=ROWS[2:])
    },
    "a row of totals": {"content": spell() + f"Total,{1240.875},,,,,\n"},
    "totals in a sheet": {
        "content": workbook(Data=[*SHEET, [], ["Sum:", 1240.875]]),
        "file": "t.xlsx",
    },
    "the header again in a sheet": {
        "content": workbook(Data=[*SHEET[:4], HEADER, *SHEET[4:]]),
        "file": "t.xlsx",
    },
    "a class typed in other ways": {
        "content": spell().replace("b,no", "b,No.").replace(",a,yes", ",a,ｙｅｓ")
    },
    "an error cell": {"content": spell().replace("20,,NA", "20,#DIV/0!,NA")},
    "a sheet of notes": {"content": workbook(Notes=[["a", "b"]], Data=SHEET), "file": "t.xlsx"},
    "zip": {"content": zipped(spell()), "file": "t.zip"},
    "tar": {"content": tarred(spell()), "file": "t.tar.gz"},
    "year first": {"content": spell(day="{:%y/%m/%d}".format), "dates": "year-first"},
    "GMT": {"content": spell(day="{:%a %b %d %Y} 01:00:00 GMT+0100 (CET)".format)},
    "UTC": {"content": spell(day="{} 05:30 UTC+05:30".format)},
    "a zone's name": {"content": spell(day="{} 02:00:00 CEST".format)},
    "a comma before fractions": {"content": spell(day="{} 00:00:00,000".format)},
    "serial days": {
        "content": spell(day=lambda d: (d - date(1899, 12, 30)).days),
        "dates": "excel",
    },
    "losses in brackets": {"content": spell(number=lambda n: f"({-n:,})" if n < 0 else n)},
    "pandas' index": {"content": "".join(f"{n - 1 if n else ''},{line}" for n, line in LINES)},
    "R's row names": {"content": "".join(f'"{n}",' * bool(n) + line for n, line in LINES)},
    "separators after rows only": {
        "content": "".join(line.replace("\n", ",\n" if n else "\n") for n, line in LINES)
    },
    "spaces": {"content": spell(" ")},
    "look-alikes": {"content": spell().replace("São Paulo", "Sa\u0303o\xa0Paulo\u200b\xa0")},
    "workbook": {"content": workbook(Data=SHEET, Empty=[]), "file": "t.xlsx"},
    "numbers as text": {
        "content": workbook(
            Data=[HEADER, *([d, p and german(p), *rest] for d, p, *rest in SHEET[1:])]
        ),
        "file": "t.xlsx",
    },
    "a title": {"content": workbook(Data=[["Sold"], [], *SHEET]), "file": "t.xlsx"},
    "a sheet": {"content": workbook(Notes=[["a"]], Data=SHEET), "file": "t.xlsx", "sheet": "data"},
}


@pytest.mark.parametrize("name", SAME)
def test_another_spelling_gives_the_same_dataset(prepare, name):
    clean = played(prepare(spell()))
    assert played(prepare(**SAME[name])) == clean


def test_parquet_and_a_dataframe_give_the_same_dataset(prepare, tmp_path):
    clean = played(prepare(spell()))
    table = pd.DataFrame(
        [[None if cell == "" else cell for cell in row] for row in ROWS], columns=HEADER
    )
    table["day"] = pd.to_datetime(table["day"])
    table["user id"] = pd.array([v and int(v) for v in (row[4] or None for row in ROWS)], "Int64")
    table["tags"] = [row[5].split(",") if row[5] else None for row in ROWS]
    ids = {"kinds": {"user id": "categorical"}}
    assert played(prepare(table.to_parquet(), "t.parquet", **ids)) == clean
    table["day"] = table["day"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    table = table.astype({"city": "category", "price": "Float32"}).set_index("day")
    before = table.copy()
    folder = driftcup.prepare(table, "Sold", tmp_path, name="t", time="day", batches=3, **ids)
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
        "huge": [2**70, 1, 2, 3],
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


def test_arff_keeps_declared_kinds(prepare):
    X, y = joined(prepare(gzip.compress(ARFF.encode()), "t.arff.gz", time=None, batches=2))
    assert X.to_dict("list") == {
        "unit price": [1.5, "-", 2, 3],
        "grade": ["1", "very good", "-", "very good"],
    }
    assert y == [1, 0, 0, 1]  # yes is class 1, although it is declared first


def test_what_arff_declares_beats_a_guess(prepare):
    kinds = {"n": "integer", "s": "string", "d": "date 'yy/MM/dd HH:mm'", "Sold": "{no,yes}"}
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    rows = "051,1,'70/01/02 00:01',yes,\n008,2,'70/01/03 00:00',no,\n"
    X, _ = joined(prepare(f"{head}@data\n{rows}", "t.arff", time=None, batches=2))
    assert X.to_dict("list") == {"n": [51, 8], "s": ["1", "2"], "d": [86_460, 172_800]}


EARLY = [[date(2024, month, 5), *row[1:]] for month, row in enumerate(ROWS, 1)]
THOUSANDS = [[row[0], 1.234, *row[2:]] for row in ROWS]
REFUSED = {
    "row 2, column 'day': '05/01/2024': the day or the month": {
        "content": spell(rows=EARLY, day="{:%d/%m/%Y}".format)
    },
    "--decimal": {"content": spell(";", rows=THOUSANDS)},
    "--decimal ,": {"content": spell("\t", rows=THOUSANDS, number=german)},
    "the year may come first": {"content": spell(day="{:%y-%m-%d}".format)},
    "pass --dates year-first": {"content": spell(day="{:%y/%m/%d}".format)},
    "row 2: 'day' is infinite": {"content": "day,Sold\ninf,a\n1,b\n"},
    "pass --dates %Y.%m": {"content": "day,Sold\n2023.1,a\n2023.2,b\n2023.10,a\n"},
    "row 8, column 'day': 'Total'": {"content": spell() + "Total,5,,,,,no\n"},
    "row 8: the header comes again": {"content": spell() + spell(header=HEADER[::-1])},
    "is no text file": {"content": gzip.compress(spell().encode(), mtime=0)},
    "row 2: no label": {"content": spell().replace("yes", "#N/A", 1)},
    "IST may be several": {"content": spell(day="{} 10:00 IST".format)},
    "seems to have no header": {"content": spell().partition("\n")[2], "target": "no"},
    "if it has no header, pass --no-header": {"content": spell().partition("\n")[2]},
    "several sheets; choose one of 'A', 'B'": {
        "content": workbook(A=SHEET, B=SHEET),
        "file": "t.xlsx",
    },
    "cannot be read as a workbook": {"content": spell(), "file": "t.xls"},
    "20,001 columns, over the limit": {"content": "a_fifteen_chars," * 20_000 + "Sold\n"},
    "longer than the limit": {"content": "x" * (17 << 20)},
    "try --encoding utf-16,": {"content": spell().encode("utf-16"), "encoding": "cp1252"},
    "try --encoding utf-16-le": {"content": spell().encode("utf-16-le")},
    "not cp1252 text; try --encoding utf-8": {"content": spell() + "Á", "encoding": "cp1252"},
    "unknown --encoding": {"content": spell(), "encoding": "hex"},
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


def test_anonymising_hides_the_text_but_keeps_what_is_equal(prepare, capsys):
    folder = prepare(spell(), anonymise=True, quiet=False)
    assert "exactly as they were: day (x1), price (x2);" in capsys.readouterr().out
    key = json.loads((folder.parent / "t_key.json").read_text())
    assert (key["columns"]["x3"]["name"], key["classes"]) == ("city", {"0": "no", "1": "yes"})
    assert key["columns"]["x3"]["categories"][joined(folder)[0]["x3"][3]] == "São Paulo"
    assert not re.search("Paulo|city|yes|00501", "".join(contents(folder).values()))
    X, _ = joined(folder)
    assert X["x4"][0] == X["x4"][2] != X["x4"][1]
    assert X["x6"][0] == X["x6"][1].split(",")[1]


def test_a_label_that_repeats_the_targets_name_is_no_header(prepare):
    table = pd.DataFrame({"x": range(6), "Sold": ["kept", "kept", "Sold"] * 2})
    X, y = joined(prepare(table.to_csv(), time=None))
    assert (list(X), y) == (["x"], [0, 0, 1] * 2)
    X, _ = joined(prepare(table.iloc[[5, 0, 2, 1, 4, 3]].to_parquet(), "t.parquet", time=None))
    assert list(X) == ["x"]


def test_awkward_but_valid_cells(prepare):
    rows = '2024010{}, "red",-999.0,2024-01-02,"Good.\nCheap, fast, solid, neat, new, mine",{}\n'
    table = "day,colour,x,until,review,Sold\n" + "".join(map(rows.format, "123", "aba"))
    table = table.replace("2024-01-02", "2200-12-31", 1).replace("-999.0", "2.5", 1)
    X, _ = joined(prepare(table, dates="%Y%m%d", missing=["-999"]))
    assert (list(X["colour"]), list(X["x"])) == (["red"] * 3, [2.5, "-", "-"])
    assert X["until"][0] > X["until"][1] == X["day"][1]
    assert X["review"][0].startswith("Good.\nCheap")


def test_shuffling_stays_inside_each_batch(prepare):
    table = "n,Sold\n" + "".join(f"{n},{n % 2}\n" for n in range(90))
    for number, (X, y) in enumerate(load(prepare(table, time=None, shuffle=True))):
        assert sorted(X["n"]) == list(range(30 * number, 30 * number + 30)) != list(X["n"])
        assert list(X["n"] % 2) == list(y)


@pytest.mark.parametrize(
    ("cells", "kind", "first", "note"),
    [
        (["2.1.10", "2.13.11", "2.1.10"], "Categorical", "2.1.10", "versions"),
        (["1.2.10", "1.2.11", "1.3.10"], "Categorical", "1.2.10", "versions"),
        (["10.15.11", "10.14.16", "10.13.12"], "Categorical", "10.15.11", "versions"),
        (["13/01/55", "14/02/88", "15/03/04"], "Time", -472_348_800, "1955 to 2004"),
        (["13-Jan-55", "14-Feb-88", "15-Mar-04"], "Time", -472_348_800, "1955 to 2004"),
        (["1970-01-01 01:00 GMT+1", "1970-01-02 00:00 GMT-2", ""], "Time", 0, ""),
        (["1970-01-01 00:00:01,250", "1970-01-01 00:00:02,250", ""], "Time", 1.25, ""),
        (["1,23,456.50", "1,24,456.50", "₹999"], "Numerical", 123_456.5, ""),
        (["1.9", "1.10", "1.1"], "Categorical", "1.9", "versions"),
        (["1.9", "1.10", "1.05"], "Numerical", 1.9, ""),
        (["$5", "€5", "$6"], "Numerical", 5, "they differ ($ €)"),
        (["250", "401", "428", "599", "V45", "E812"], "Categorical", "250", "codes"),
        (["1,200 kg", "1,300 kg", "2,200 kg"], "Categorical", "1,200 kg", ""),
    ],
)
def test_a_column_is_taken_for_what_it_is(prepare, capsys, cells, kind, first, note):
    table = pd.DataFrame({"x": cells, "Sold": np.arange(len(cells)) % 2}).to_csv(index=False)
    folder = prepare(table, time=None, quiet=False)
    assert (contents(folder)["t_feat.type"].strip(), joined(folder)[0]["x"][0]) == (kind, first)
    assert note in capsys.readouterr().out


def test_serial_days_are_dates_where_dates_are_needed(prepare, capsys):
    serial = spell(day=lambda day: (day - date(1899, 12, 30)).days)
    by_month = {"batches": None, "every": "month"}
    assert played(prepare(serial, **by_month)) == played(prepare(spell(), **by_month))
    prepare(serial, quiet=False)
    assert "pass --dates excel" in capsys.readouterr().out


def test_without_a_header_columns_go_by_number(prepare):
    X, y = joined(prepare(spell().partition("\n")[2], target="7", time="1", no_header=True))
    assert (list(X)[-1], y) == ("column6", [0, 1, 0, 1, 0, 1])


def test_a_table_of_many_columns_with_long_names(prepare):
    table = pd.DataFrame(np.eye(3, 2000), columns=[f"{n:x>70}" for n in range(2000)])
    X, _ = joined(prepare(table.assign(Sold=[0, 1, 0]).to_csv(index=False), time=None))
    assert X.astype(float).equals(table)


@pytest.mark.parametrize("anonymise", [False, True])
def test_ids_and_addresses_are_pointed_out(tmp_path, capsys, anonymise):
    rng = np.random.default_rng(0)
    columns = {
        "number": np.arange(1000, 1200),
        "customerId": rng.integers(0, 10**6, 60).repeat(4)[:200],
        "token": [f"t{n}" for n in range(200)],
        "contact": ["ann@example.org", "-"] * 100,
        "income": rng.integers(20_000, 90_000, 200),
        "shop_id": rng.integers(0, 9, 200),
        "y": rng.integers(0, 2, 200),
    }
    folder = driftcup.prepare(pd.DataFrame(columns), "y", tmp_path, batches=2, anonymise=anonymise)
    warned = r"column '(\w+)' (?:looks like an id|holds e-mail)"
    assert re.findall(warned, capsys.readouterr().out) == list(columns)[:4]
    expected = ["x1", "x3"] if anonymise else list(columns)[:4]
    assert re.findall(warned, str(driftcup.check(folder))) == expected


def test_a_flood_of_ids_is_counted_and_hides_no_address(tmp_path, capsys):
    ids = {f"k{place}": [f"t{n}" for n in range(60)] for place in range(25)}
    table = pd.DataFrame({**ids, "contact": "ann@example.org", "y": [0, 1] * 30})
    folder = driftcup.prepare(table, "y", tmp_path, batches=2)
    for said in (capsys.readouterr().out, str(driftcup.check(folder))):
        assert said.count("looks like an id") == 20
        assert "more columns that look like ids: 5, from 'k20' on" in said
        assert "'contact' holds e-mail addresses" in said


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_row_may_be_as_long_as_a_datasets_line_and_no_longer(tmp_path, ending):
    def prepare(text, **options):
        table = pd.DataFrame({"a": [1.5, None, 3, 4], "b": ["-", text, "-", None], "y": [0, 1] * 2})
        getattr(table, f"to_{ending}")(path := tmp_path / f"long.{ending}", index=False)
        return driftcup.prepare(path, "y", tmp_path, batches=2, force=True, **options)

    longest = "x x" * (1 << 20) + "x" * ((11 << 20) - len("NaN \n"))
    assert joined(prepare(longest))[0]["b"][1] == longest
    with pytest.raises(DataError, match=r"row [23]: .* limit of 16 MB, .* column 'b'"):
        prepare(longest + "x")
    assert prepare(longest + "x", anonymise=True).exists()


@pytest.mark.parametrize(
    ("label", "remedy"), [("{}", "--metric r2"), ("shop {}", "check --target")]
)
def test_too_many_classes_suggest_regression_only_if_they_are_numbers(tmp_path, label, remedy):
    table = pd.DataFrame({"x": 1, "y": [*map(label.format, range(1001))]})
    with pytest.raises(DataError, match=remedy):
        driftcup.prepare(table, "y", tmp_path)


def test_a_target_that_may_be_counts_needs_a_metric_or_an_estimator(tmp_path):
    table = pd.DataFrame({"x": range(420), "y": [*range(21)] * 20})
    with pytest.raises(
        driftcup.UsageError, match=r"'y' has 21 different .* --metric r2.* --metric acc"
    ):
        driftcup.prepare(table, "y", tmp_path / "guessed")
    assert not (tmp_path / "guessed").exists()
    with pytest.raises(driftcup.UsageError, match="may be counts or classes"):
        driftcup.inspect(table, "y", out=None)
    with pytest.raises(driftcup.UsageError, match="may be counts or classes"):
        driftcup.retraining("lightgbm", table, target="y", out=None)
    assert driftcup.prepare(table, "y", tmp_path / "classes", metric="acc").exists()
    assert driftcup.prepare(table[table["y"] < 20], "y", tmp_path / "few").exists()
    assert len(driftcup.evaluate(DummyClassifier(), table, "y").classes) == 21
