"""The look-ahead audit, and the steps that `prepare` chooses by it."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import driftcup
from audit_tables import FAIR, LEAKY, earlier, last_week, options_for, panel, random_walk, yesterday
from driftcup_ingestion import find_datasets


class LookUp:
    """Reads each label in its shop's next row."""

    def fit(self, X, y):
        pass

    def predict(self, X):
        return X.sort_values("t").groupby("shop", observed=True)["before"].shift(-1).fillna(0.3)


@pytest.fixture
def prepare(tmp_path):
    def dataset(table, **options):
        options = {**options_for(table), "force": True, **options}
        return find_datasets(driftcup.prepare(table, out=tmp_path / "data", **options))[0]

    return dataset


def leak_warnings(dataset):
    findings = driftcup.check(dataset.folder, quiet=True).findings
    return [finding.message for finding in findings if finding.rule == "leak"]


@pytest.mark.parametrize("make", FAIR)
def test_what_earlier_rows_tell_as_well_is_no_leak(prepare, capsys, make):
    dataset = prepare(make(np.random.default_rng(0)))
    assert (dataset.step, dataset.time_budget) == ("", 300)
    assert int(dataset.info["format_version"]) < 3
    assert "squared error" not in capsys.readouterr().out


@pytest.mark.parametrize("make", LEAKY)
def test_a_leak_is_named_and_closed(prepare, capsys, make):
    dataset = prepare(make(np.random.default_rng(0)))
    lines = capsys.readouterr().out.splitlines()
    first = next(line for line in lines if line.startswith("Leak closed"))
    assert sorted(re.findall(r" '(\w+)'", first)) == sorted(LEAKY[make])
    count = sum(len(batch.steps) for batch in dataset.test)
    assert (dataset.time_budget, dataset.info["format_version"]) == (300 + round(0.03 * count), "3")
    assert not leak_warnings(dataset)


def test_the_step_is_the_longest_that_hides_the_telling_row(prepare):
    rng = np.random.default_rng(0)
    y = rng.normal(size=(5, 700))
    assert prepare(panel(rng, y, before=earlier(y, 7))).step == "week"
    assert prepare(panel(rng, y, before=earlier(y, 7), nearer=earlier(y, 2))).step == "time"


def test_a_step_also_hides_fresher_labels_of_a_wandering_target(prepare):
    assert prepare(random_walk(np.random.default_rng(0))).step == "time"


def test_the_look_up_gains_nothing_by_default():
    table = yesterday(np.random.default_rng(0))
    assert driftcup.evaluate(LookUp, table, "y", time="t").score == 0
    whole = driftcup.evaluate(LookUp, table, "y", time="t", step="batch")
    assert whole.score > 0.99
    assert "--step auto" in str(whole.warnings)


def test_check_and_inspect_tell_of_the_leak_in_a_dataset_without_steps(prepare, tmp_path):
    dataset = prepare(last_week(np.random.default_rng(0)), step="batch", shuffle=True)
    assert "'before' for the same 'shop', 7 days later" in leak_warnings(dataset)[0]
    driftcup.inspect(dataset.folder, out=tmp_path / "found", quiet=True)
    (leak,) = json.loads((tmp_path / "found/inspection.json").read_text())["datasets"][0]["leaks"]
    assert (leak["kind"], leak["columns"]) == ("later row", ["shop", "before"])
    assert 0.3 < leak["gain"] < 0.7


def test_without_a_time_the_audit_only_reports(prepare, capsys):
    table = yesterday(np.random.default_rng(0)).sort_values("t").drop(columns="t")
    assert not prepare(table, time=None).step
    assert "prepare the data with --time" in capsys.readouterr().out
    with pytest.raises(driftcup.UsageError, match="--step needs --time"):
        prepare(table, time=None, step="day")


def test_a_file_that_lists_the_positives_first(prepare, capsys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"t": rng.integers(0, 500, 5000), "x": rng.random(5000)})
    table = table.assign(y=(rng.random(5000) < 0.2) * 1).sort_values("y", ascending=False)
    assert not leak_warnings(prepare(table))
    kept = prepare(table, keep_order=True)
    assert "without --keep-order" in capsys.readouterr().out
    assert "position among those with the same time" in leak_warnings(kept)[0]


def test_without_a_time_sorted_batches_are_a_leak_and_a_trend_is_not(prepare):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.random(3000), "y": rng.normal(size=3000)})
    rising = table.assign(y=table["y"] + np.linspace(0, 8, 3000) ** 2)
    assert not leak_warnings(prepare(rising, time=None))
    in_order = table.assign(y=np.sort(table["y"].to_numpy().reshape(10, -1)).ravel())
    assert "position in its batch" in leak_warnings(prepare(in_order, time=None))[0]


def test_awkward_columns_do_not_trouble_it(prepare):
    table = yesterday(np.random.default_rng(0))
    awkward = np.resize([np.inf, -1e308, np.nan, 1e308, 0], len(table))
    table = table.assign(empty=np.nan, same=1, huge=awkward, id=table.index.map("n{}".format))
    with np.errstate(all="raise", under="ignore"):
        assert prepare(table).step == "time"


def test_a_total_that_steps_cannot_hide_is_named_by_prepare_and_by_check(prepare, capsys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"t": np.arange(4000) // 40, "shop": rng.choice([*"abcde"], 4000)})
    table["y"] = rng.gamma(2, size=4000)
    table["total"] = table.groupby("shop")["y"].cumsum() - table["y"]
    dataset = prepare(table)
    printed = capsys.readouterr().out
    assert "Leak closed" not in printed
    for text in (printed, *leak_warnings(dataset)[:1]):
        assert "'total' for the same 'shop', 1 row later" in text
        assert "leave 'total' out with --drop" in text
    assert leak_warnings(dataset)


def test_a_row_number_undoes_the_shuffle_of_a_sorted_file(prepare, capsys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"t": rng.integers(0, 200, 4000), "y": rng.integers(0, 2, 4000)})
    prepare(table.sort_values(["t", "y"]).assign(number=range(4000)))
    assert "leave 'number' out with --drop" in capsys.readouterr().out


def test_inspect_names_the_leak_of_a_table_that_steps_would_close():
    table = yesterday(np.random.default_rng(0))
    result = driftcup.inspect(table, "y", time="t", label_delay=1, out=None, quiet=True)
    assert [leak.columns for leak in result.datasets[0].leaks] == [["shop", "before"]]
    assert "`prepare` closes this with steps" in repr(result)
