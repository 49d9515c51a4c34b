"""``driftcup extend``: the result is what `prepare` makes of all the rows, or else nothing."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import driftcup
from driftcup import UsageError
from driftcup_ingestion import find_datasets
from helpers import cli, contents, write_data, write_submission

BY_MONTH = {"time": "day", "every": "month", "step": "batch"}
OWN_METRIC = """
WORST = -1e6
def score(y, predictions, rows):
    return float((y * predictions).mean() + len(set(rows["shop"])))
"""


def table(days=181):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"day": pd.date_range("2025-01-01", periods=days).repeat(4)})
    frame["price"] = rng.random(len(frame)).round(4)
    frame["shop"] = [f"shop {n}" for n in rng.integers(0, 3 + frame.index // 100)]
    frame["known"] = frame["day"] + pd.to_timedelta(rng.integers(0, 70, len(frame)), "D")
    frame.loc[::9, "known"] = pd.NaT
    return frame.assign(sold=np.where(frame["price"] + rng.random(len(frame)) > 1, "yes", "no"))


def between(frame, start="2000", end="2100"):
    return frame[(frame["day"] >= start) & (frame["day"] < end)]


def prepared(frame, out, **options):
    return driftcup.prepare(frame, options.pop("target", "sold"), out, quiet=True, **options)


def extend(folder, rows, **options):
    return driftcup.extend(folder, rows, quiet=True, **options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"label_delay": 2, "step": "week", "shuffle": True, "seed": 3},
        {"label_time": "known", "train_batches": 2, "step": "time"},
        {"label_time": "known", "final_from": "2025-03-01"},
        {"target": "price", "metric": "mae", "drop": ["day", "known"], "keep_order": True},
        {"metric": "own.py", "score_columns": ["price", "shop"], "kinds": {"price": "categorical"}},
    ],
    ids=lambda options: " ".join(options),
)
def test_two_extensions_give_the_files_that_prepare_makes_of_all_rows(
    options, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(OWN_METRIC)
    frame = table()
    options = {**BY_MONTH, **options}
    place = "final/table" if "final_from" in options else "table"
    prepared(frame, "whole", time_budget=60, **options)
    prepared(between(frame, end="2025-04-01"), "grown", **options)
    between(frame, "2025-04-01", "2025-05-01").to_csv("april.csv", index=False)
    extend(f"grown/{place}", "april.csv")
    extend(f"grown/{place}", between(frame, "2025-05-01").iloc[:, ::-1], time_budget=60)
    whole, grown = (contents(tmp_path / name / place) for name in ("whole", "grown"))
    differing = {name.name for name in whole | grown if whole.get(name) != grown.get(name)}
    assert differing <= {"table_recipe.json"}


def test_labels_that_fall_due_reach_the_model_and_earlier_scores_stay(tmp_path):
    frame = table()
    folder = prepared(between(frame, end="2025-04-01"), tmp_path, label_time="known", **BY_MONTH)
    model = write_submission(tmp_path / "model", predict="return X['price']", update="tell(len(y))")
    before = driftcup.run(model, folder, tmp_path / "before", quiet=True).details.datasets[0]
    assert (find_datasets(folder)[0].test[-1].arrival == -1).all()
    done = cli("extend", folder, save(between(frame, "2025-04-01"), tmp_path))
    assert (
        "2025-06-30 00:00:00, as test batches 3 to 5; the time budget is now 750 s" in done.stdout
    )
    after = driftcup.run(model, folder, tmp_path / "after", quiet=True).details.datasets[0]
    assert [b.score for b in after.batches[:2]] == [b.score for b in before.batches]
    assert set(find_datasets(folder)[0].test[1].arrival) == {-1, 2, 3, 4}
    assert driftcup.check(folder, quiet=True).ok


def save(frame, folder, name="later.csv", **options):
    frame.to_csv(folder / name, index=False, **options)
    return folder / name


def test_several_periods_are_counted_on_from_the_first_table(tmp_path):
    frame = table(12 + 28 + 42)
    options = {**BY_MONTH, "every": "2weeks"}
    folder = prepared(between(frame, end="2025-02-03"), tmp_path, **options)
    extend(folder, between(frame, "2025-02-03"))
    dates = json.loads((folder / "table_dates.json").read_text())["test"]
    starts = [batch["first"][5:10] for batch in dates]
    assert starts == ["01-13", "01-27", "02-03", "02-10", "02-24", "03-10"]


def test_equal_batches_go_on_at_their_size_and_a_scrap_needs_asking(tmp_path):
    frame = table().drop(columns=["day", "known"])
    folder = prepared(frame[:400], tmp_path, batches=4)
    extend(folder, frame[400:690])
    with pytest.raises(UsageError, match=r"has 10 rows, which would count as much as .* of 100"):
        extend(folder, frame[690:700])
    extend(folder, frame[690:700].assign(sold="YES"), batches=1)
    batches = find_datasets(folder)[0].test
    assert [len(batch.labels) for batch in batches] == [100, 100, 100, 97, 97, 96, 10]
    assert set(batches[-1].labels) == {1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: table(), r"row 0: the dataset already runs up to 2025-03-31 .* 360 of these"),
        (lambda rows: between(table(), "2025-03-31"), "4 of these 368 rows are not later"),
        (lambda rows: rows.drop(columns="shop"), "needs one column 'shop'"),
        (lambda rows: rows.drop(columns="sold"), "needs one column 'sold'"),
        (lambda rows: rows.assign(extra=1), "that the dataset lacks: extra; leave them out"),
        (lambda rows: rows.assign(price="dear"), r"column 'price': 'dear': expected a number"),
        (lambda rows: rows.assign(sold="maybe"), "the class 'maybe', but the dataset's are 'no'"),
        (lambda rows: rows.assign(sold=None), "no label .* --drop-incomplete"),
        (lambda rows: rows.assign(day=range(len(rows))), "'day' holds numbers, but held dates"),
        (lambda rows: pd.concat([rows, rows]), "most of its rows twice"),
        (lambda rows: rows.assign(day=rows["day"].dt.tz_localize("Asia/Tokyo")), "some hours off"),
        (
            lambda rows: rows.assign(day=rows["day"].mask(rows.index == 400, "2052-04-11")),
            "row 400: 'day' leaps from 2025-06-30 00:00:00 to 2052-04-11",
        ),
        (lambda rows: rows[:0], "no rows"),
    ],
)
def test_rows_that_do_not_fit_are_refused_and_nothing_changes(change, message, tmp_path):
    folder = prepared(between(table(), end="2025-04-01"), tmp_path / "data", **BY_MONTH)
    before = contents(tmp_path)
    with pytest.raises(UsageError, match=message):
        extend(folder, change(between(table(), "2025-04-01")))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("columns", [["price", "shop", "sold"], ["shop", "sold"]])
def test_without_a_time_rows_that_are_there_are_known_by_their_values(columns, tmp_path):
    frame = table()[columns]
    folder = prepared(frame[:400], tmp_path / "data", batches=4)
    before = contents(tmp_path)
    for again in (frame, frame[350:], frame[100:300]):
        with pytest.raises(UsageError, match="repeats rows of the dataset"):
            extend(folder, again)
    assert contents(tmp_path) == before
    extend(folder, frame[400:])
    with pytest.raises(UsageError, match="repeats rows"):
        extend(folder, frame[400:])


def test_the_first_tables_notation_settles_what_a_later_one_leaves_in_doubt(tmp_path):
    frame = table(102)[["day", "price", "sold"]].assign(code="007")
    frame["n"] = range(len(frame))
    later = between(frame, "2025-04-01").assign(price=1.234, code="12")
    spelling = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y"}
    first = save(between(frame, end="2025-04-01"), tmp_path, "first.csv", **spelling)
    folder = prepared(first, tmp_path / "data", **BY_MONTH)
    extend(folder, save(later, tmp_path, **spelling))
    X, _ = list(driftcup.load(folder))[-1]
    assert pd.to_datetime(X["day"].max(), unit="s") == pd.Timestamp("2025-04-12")
    assert (set(X["price"]), set(X["code"])) == ({1.234}, {"12"})


@pytest.mark.parametrize("anonymise", [False, True])
def test_categories_that_a_spreadsheet_has_respelt_stay_the_datasets(anonymise, tmp_path, capsys):
    frame = table().drop(columns="known")
    frame["shop"] = np.resize(["007", "012", "345"], len(frame))
    frame["open"] = frame["price"] > 0.3
    frame["town"] = np.resize(["Ely", "Rye", "Wells", "Ripon"], len(frame))
    frame.loc[(frame["day"] >= "2025-04-01") & (frame["town"] == "Rye"), "town"] = "rye"
    (tmp_path / "own.py").write_text(OWN_METRIC)
    options = {"metric": tmp_path / "own.py", "score_columns": ["shop"], "anonymise": anonymise}
    first = save(between(frame, end="2025-04-01"), tmp_path, "table.csv")
    clean = prepared(first, tmp_path / "clean", **options, **BY_MONTH)
    shutil.copytree(tmp_path / "clean", tmp_path / "saved")
    later = between(frame, "2025-04-01")
    extend(clean, save(later, tmp_path))
    later = later.assign(shop=later["shop"].astype(float), open=later["open"].map(str).str.upper())
    driftcup.extend(tmp_path / "saved/table", save(later, tmp_path))
    assert contents(tmp_path / "saved") == contents(tmp_path / "clean")
    said = capsys.readouterr().out
    assert said.count("'shop': '12.0' is read as the dataset's '012', and 2 more likewise") == 1
    assert ("'FALSE' is read as the dataset's 'False'" in said, "rye" in said) == (True, False)


def test_spellings_that_the_dataset_or_the_new_rows_tell_apart_stay_apart(tmp_path):
    frame = table().assign(shop=lambda rows: np.resize(["07", "007", "08"], len(rows)))
    folder = prepared(between(frame, end="2025-04-01"), tmp_path, **BY_MONTH)
    later = between(frame, "2025-04-01")
    extend(folder, later.assign(shop=np.resize(["7", "8", "08"], len(later))))
    assert set(driftcup.load(folder)[-1][0]["shop"]) == {"7", "8", "08"}


def test_an_anonymised_dataset_keeps_its_aliases_and_its_secrets(tmp_path):
    frame = table().drop(columns="known")
    frame["sold"] = np.resize(["few", "some", "many"], len(frame))
    options = {"anonymise": True, "keep_order": True, **BY_MONTH}
    folder = prepared(between(frame, end="2025-04-01"), tmp_path, **options)
    key = shutil.move(tmp_path / "table_key.json", tmp_path / "elsewhere.json")
    with pytest.raises(UsageError, match="name the key that `prepare` wrote with --key"):
        extend(folder, between(frame, "2025-04-01"))
    extend(folder, between(frame, "2025-04-01"), key=key)
    names = json.loads(key.read_text())
    batches = list(driftcup.load(folder))
    shops = [names["columns"]["x3"]["categories"][alias] for X, _ in batches for alias in X["x3"]]
    assert shops == frame["shop"].tolist()
    assert [names["classes"][str(n)] for _, y in batches for n in y] == frame["sold"].tolist()
    assert not [text for text in contents(folder).values() if b"shop" in text or b"sold" in text]
    assert key.stat().st_mode & 0o077 == 0


def test_what_is_odd_about_the_new_rows_is_said(tmp_path, capsys):
    folder = prepared(between(table(), end="2025-04-01"), tmp_path, **BY_MONTH)
    later = between(table(), "2025-05-01", "2025-06-01").assign(sold="no", shop=None)
    later.to_csv(tmp_path / "may.csv")
    driftcup.extend(folder, tmp_path / "may.csv")
    said = capsys.readouterr().out
    assert "no rows between 2025-03-31 00:00:00 and 2025-05-01 00:00:00" in said
    assert "the row names or numbers, 'column1', are left out\n" in said
    assert "test batch 3 will not count, since normalised AUC is undefined" in said
    assert "these columns have no values: shop" in said


def test_dates_that_have_lost_their_time_of_day_are_refused(tmp_path, capsys):
    frame = table().assign(day=lambda rows: rows["day"] + pd.to_timedelta(rows.index % 23, "h"))
    folder = prepared(between(frame, end="2025-04-01"), tmp_path, **BY_MONTH)
    later = between(frame, "2025-04-01")
    with pytest.raises(UsageError, match="'day' has only dates, but had the time of day too"):
        extend(folder, save(later, tmp_path, date_format="%Y-%m-%d"))
    driftcup.extend(folder, save(later, tmp_path))
    assert "no rows between" not in capsys.readouterr().out


def test_a_metric_that_cannot_take_the_new_labels_stops_it(tmp_path):
    frame = table()
    options = {"target": "price", "metric": "rmsle", **BY_MONTH}
    folder = prepared(between(frame, end="2025-04-01"), tmp_path, **options)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(UsageError, match="takes no label below"):
        extend(folder, between(frame, "2025-04-01").assign(price=-5))
    extend(tmp_path, between(frame, "2025-04-01").assign(price=5))
    assert (len(find_datasets(folder)[0].test), (folder / "notes.txt").read_text()) == (5, "mine")


def test_a_dataset_comes_back_after_a_kill_between_the_two_renames(tmp_path):
    folder = prepared(between(table(), end="2025-04-01"), tmp_path, **BY_MONTH)
    (holder := tmp_path / ".partial-0123456789ab/replaced").mkdir(parents=True)
    (holder.parent / "driftcup.used").touch()
    folder.rename(holder / folder.name)
    extend(folder, between(table(), "2025-04-01"))
    assert len(find_datasets(folder)[0].test) == 5


def test_a_dataset_that_prepare_did_not_write_is_told_so(tmp_path):
    with pytest.raises(UsageError, match="does not say how its table was read"):
        extend(write_data(tmp_path), table())
