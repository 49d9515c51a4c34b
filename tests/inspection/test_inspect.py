"""`inspect` on streams whose truth is known. benchmarks/inspection.py tries many seeds."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import driftcup
from driftcup.cli import main

ROWS = 4000
LATE = np.arange(ROWS) >= 0.6 * ROWS


def look(data, target=None, **options):
    return driftcup.inspect(data, target, out=None, quiet=True, **options).datasets[0]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def steady(rng):
    frame = pd.DataFrame(rng.normal(size=(ROWS, 3)), columns=["a", "b", "c"])
    frame["shop"] = rng.choice(list("pqrs"), ROWS)
    frame["user"] = [f"u{number}" for number in rng.zipf(1.2, ROWS)]
    return frame.assign(y=rng.random(ROWS) < 1 / (1 + np.exp(-2 * frame["a"])))


def test_a_steady_table_can_be_learnt_and_nothing_moves(steady):
    found = look(steady, "y")
    assert found.learnable
    assert (found.updating_pays, found.rule_moves, found.label.moved) == (False, False, False)
    assert found.moved == found.clocks == []
    assert 0 < found.models.resolution.alike <= found.models.resolution.unrelated < 0.15


@pytest.mark.parametrize("metric", ["auc", "acc", "f1", "logloss", "rmse"])
def test_shuffled_labels_cannot_be_learnt(steady, rng, metric):
    steady["y"] = steady["y"].astype(int)
    assert look(steady, "y", metric=metric).learnable
    assert not look(steady.assign(y=rng.permutation(steady["y"])), "y", metric=metric).learnable


@pytest.mark.parametrize(("rows", "gaps"), [(400, 0), (900, 0), (4000, 0.8)])
def test_a_shift_shows_in_periods_too_small_for_deciles(rng, rows, gaps):
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    frame["b"] += 3 * (np.arange(rows) // (rows / 3) == 1)
    frame = frame.mask(rng.random(frame.shape) < gaps)
    assert look(frame.assign(y=rng.integers(0, 2, rows)), "y").moved == ["b"]


def test_columns_are_ranked_by_the_size_of_their_change_and_clocks_set_apart(steady, rng):
    steady["b"] += 3 * LATE
    steady.loc[LATE & (rng.random(ROWS) < 0.3), "c"] = np.nan
    steady.loc[LATE & (rng.random(ROWS) < 0.6), "shop"] = "opened"
    steady["day"] = pd.date_range("2024-01-01", periods=ROWS, freq="4h")
    steady["row"], steady["month"] = np.arange(ROWS), steady["day"].dt.month_name()
    steady["ordered"] = steady["day"] - pd.to_timedelta(rng.integers(0, 400, ROWS), "D")
    steady["switch"] = LATE * 1
    found = look(steady, "y", time="day", shuffle=True)
    assert found.moved == ["switch", "b", "shop", "c"]
    assert sorted(found.clocks) == ["day", "month", "ordered", "row"]
    assert not found.rule_moves
    columns = {column.name: column for column in found.columns}
    assert columns["shop"].new[5:7] == [0, pytest.approx(0.6, abs=0.1)]
    assert columns["c"].gaps[5:7] == [0, pytest.approx(0.3, abs=0.1)]


def test_ids_that_turn_over_are_seen_however_rare_each_is(tmp_path):
    found = look(driftcup.generate("clicks", tmp_path, rows=8000, drift="none"))
    assert (sorted(found.moved), found.clocks) == (["ad", "user"], ["time"])


def test_the_grid_shows_a_concept_that_returns_and_the_delay_counts(tmp_path):
    data = driftcup.generate("stagger-inverted", tmp_path, rows=3000, drift_at=[900, 1800])
    found = look(data)
    assert found.models.grid[0] == [1, 1, 0, 0, 0, 1, 1, 1, 1]
    assert (found.updating_pays, found.rule_moves, found.moved) == (True, True, [])
    assert not look(data, label_delay=3).updating_pays


def test_a_signal_too_weak_for_accuracy_is_pointed_out(steady, rng):
    steady["y"] = rng.random(ROWS) < 0.02 + 0.2 * (steady["a"] > 0)
    result = driftcup.inspect(steady, "y", metric="acc", out=None, quiet=True)
    assert not result.learnable
    assert "consider --metric auc" in repr(result)


def test_an_own_metric_that_sums_keeps_its_scale_on_a_sample(tmp_path, rng):
    code = "WORST = -1e9\ndef score(y, p, rows): return ((p > 0.5) * (2 * y - 1)) @ rows['x']"
    (tmp_path / "gain.py").write_text(code)
    frame = pd.DataFrame({"x": rng.choice([1, 3], 90_000)}).assign(y=lambda f: f["x"] > 2)
    found = look(frame, "y", metric=tmp_path / "gain.py", score_columns=["x"], batches=3)
    assert found.periods[1].sampled < found.periods[1].rows == 30_000
    assert found.models.learning.model == pytest.approx(45_000, rel=0.03)


def test_many_batches_share_periods_and_tiny_data_gets_an_answer(steady):
    found = look(steady, "y", batches=100)
    assert [(p.first_batch, p.last_batch) for p in found.periods[::12]] == [(0, 0), (92, 99)]
    assert found.learnable
    tiny = pd.DataFrame({"x": [np.nan] * 6, "y": [0, 1, 0, 0, 1, 1]})
    result = driftcup.inspect(tiny.assign(z=range(6)), "y", batches=3, out=None, quiet=True)
    assert "undefined on every batch" in repr(result)
    assert "one-class batch" in result._repr_html_()


def test_the_command_writes_a_page_in_which_names_stay_text(steady, tmp_path, capsys):
    hostile = "<script>alert(1)</script>\x1b[2J"
    steady[hostile] = np.where(LATE, "<img src=x>", "old")
    steady.to_csv(tmp_path / "t.csv", index=False)
    out = tmp_path / "out"
    command = ["inspect", str(tmp_path / "t.csv"), "--target", "y", "--out", str(out)]
    assert main(command) == main(command) == 0
    printed, page = capsys.readouterr().out, (out / "inspection.html").read_text("utf-8")
    assert "Anything to learn?   Yes" in printed
    assert "\x1b" not in printed
    assert "&lt;img src=x&gt;" in page
    assert "<script" not in page
    stored = json.loads((out / "inspection.json").read_text())
    (entry,) = stored["datasets"]
    assert (stored["format_version"], entry["name"], entry["learnable"]) == (1, "t", True)
    assert entry["moved"][0].startswith("<script>")

    (out / "inspection.json").write_text("mine")
    assert main(command) == 2
    assert (out / "inspection.json").read_text() == "mine"


def test_a_bundle_leaves_an_inspection_behind(tmp_path):
    data = driftcup.generate("sea", tmp_path / "data", rows=600, batches=3)
    for out in (data, data.parent):
        driftcup.inspect(data, out=out, quiet=True)
    names = []
    with zipfile.ZipFile(driftcup.bundle(data.parent, tmp_path / "b.zip", quiet=True)) as bundle:
        for name in bundle.namelist():
            inner = zipfile.ZipFile(bundle.open(name)).namelist() if name.endswith(".zip") else []
            names += [name, *inner]
    assert any(name.endswith("sea_test1.solution") for name in names)
    assert not [name for name in names if name.endswith(("inspection.html", "inspection.json"))]


@pytest.mark.parametrize("seed", range(3))
def test_a_steady_rule_among_many_columns_does_not_move(seed):
    wide = pd.DataFrame(np.random.default_rng(seed).normal(size=(2000, 100))).add_prefix("c")
    result = driftcup.inspect(wide.assign(y=wide.c8 + wide.c9 > 0), "y", out=None, quiet=True)
    assert not result.datasets[0].rule_moves


def test_the_page_has_the_tables_notes_and_no_name_turns_the_text_round(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"\u202eevil": rng.normal(size=900) + 3 * (np.arange(900) // 300 == 1)})
    table["y"] = rng.integers(0, 90, 900)
    result = driftcup.inspect(table, "y", metric="acc", out=tmp_path)
    page = (tmp_path / "inspection.html").read_text()
    assert "--metric r2" in page
    assert "evil" in str(result)
    assert "\u202e" not in page + str(result)
