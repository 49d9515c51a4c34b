"""Where batches begin, and the order of rows with the same time."""

from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import driftcup

BERLIN = pd.date_range("2023-01-01", "2023-04-30 23:00", freq="h", tz="Europe/Berlin")


@pytest.fixture
def cut(tmp_path):
    def batches(times, convert=lambda frame: frame, **options):
        frame = pd.DataFrame({"t": times, "n": range(len(times))})
        frame["y"] = frame["n"] % 2
        options = {"time": "t", "step": "batch", "force": True, **options}
        folder = driftcup.prepare(convert(frame), "y", tmp_path / "out", **options)
        return [X for X, _ in driftcup.load(folder)]

    return batches


def sizes(batches):
    return [len(X) for X in batches]


@pytest.mark.parametrize("seed", range(8))
def test_rows_with_the_same_time_stay_in_one_batch(cut, seed):
    rng = np.random.default_rng(seed)
    times = rng.permutation(np.repeat(np.arange(12), rng.choice([2, 30, 200], 12)))
    count = int(rng.integers(2, 13))
    batches = cut(times, batches=count)
    assert (len(batches), sum(sizes(batches))) == (count, len(times))
    assert all(a["t"].max() < b["t"].min() for a, b in zip(batches, batches[1:]))


def test_with_few_times_each_is_a_batch_unless_more_were_asked_for(cut):
    times = np.repeat([1, 2, 3], 20)
    assert sizes(cut(times)) == [20, 20, 20]
    with pytest.raises(driftcup.UsageError, match=r"only 3 different times.*from 2 to 3"):
        cut(times, batches=4)
    with pytest.raises(driftcup.UsageError, match="all rows have the same 't'"):
        cut(np.ones(60))


def test_rows_with_the_same_time_are_shuffled_by_the_seed_and_by_what_a_model_cannot_know(cut):
    times = np.repeat([1, 2, 3], 50)
    first, again, other = (cut(times, seed=seed)[1]["n"].tolist() for seed in (0, 0, 1))
    relabelled = cut(times, lambda frame: frame.assign(y=frame["n"] % 3 // 2))[1]["n"].tolist()
    assert first == again
    assert first not in (other, relabelled, sorted(first))
    assert cut(times, keep_order=True)[1]["n"].tolist() == sorted(first) == [*range(50, 100)]


@pytest.mark.parametrize("form", ["pandas", "polars", "parquet", "offsets", "abbreviations"])
def test_periods_and_the_final_phase_follow_the_local_clock(cut, tmp_path, form):
    def convert(frame):
        if form in ("pandas", "polars"):
            return frame if form == "pandas" else pl.from_pandas(frame)
        path = tmp_path / ("t.parquet" if form == "parquet" else "t.csv")
        style = "%Y-%m-%d %H:%M:%S %Z" if form == "abbreviations" else None
        frame.to_parquet(path) if form == "parquet" else frame.to_csv(path, date_format=style)
        return path

    assert sizes(cut(BERLIN, convert, every="month")) == [744, 672, 743, 720]
    assert sum(sizes(cut(BERLIN, convert, final_from="2023-03-01"))) == 744 + 672
    assert sum(sizes(cut(BERLIN, convert, final_from="2023-03-01T00:00Z"))) == 744 + 673


def test_the_hour_that_comes_twice_is_two_periods(cut):
    night = pd.date_range("2023-10-29", periods=60, freq="6min", tz="Europe/Berlin")
    assert sizes(cut(night, every="hour")) == [10] * 6


def test_rows_from_all_over_the_world_go_by_utc(cut):
    hours = pd.date_range("2023-01-01", periods=96, freq="h", tz="UTC")
    zones = ["Asia/Tokyo", "America/Lima"]
    texts = [str(hour.tz_convert(zones[place % 2])) for place, hour in enumerate(hours)]
    assert sizes(cut(texts, every="day", kinds={"t": "time"})) == [24] * 4


def test_a_scrap_of_a_period_joins_its_neighbour(cut, capsys):
    hours = pd.date_range("2024-01-31 20:00", "2024-05-01 09:00", freq="h")
    assert sizes(cut(hours, every="month")) == [4 + 696, 744, 720 + 10]
    assert "the first period has only 4 rows, and joins its neighbour" in capsys.readouterr().out
    assert sizes(cut(hours[:700], every="month")) == [4, 696]  # or no test batch would be left


@pytest.mark.parametrize("per_second", [1, 10**3, 10**6, 10**9])
@pytest.mark.parametrize("as_text", [False, True])
def test_unix_times_are_read_in_their_own_unit(cut, tmp_path, per_second, as_text):
    def convert(frame):
        frame.to_csv(tmp_path / "t.csv", index=False)
        return tmp_path / "t.csv" if as_text else frame

    seconds = 1_672_531_200 + 86_400 * np.arange(90)
    batches = cut(seconds * per_second, convert, every="month", dates="unix")
    assert sizes(batches) == [31, 28, 31]
    assert batches[0]["t"].tolist() == seconds[:31].tolist()


def test_every_takes_a_length_of_time(cut):
    days = pd.date_range("2023-01-05", periods=90)
    for length in (pd.Timedelta(days=30), timedelta(hours=720), np.timedelta64(30, "D")):
        assert sizes(cut(days, every=length)) == [30, 30, 30]
    with pytest.raises(driftcup.UsageError, match="whole number of minutes"):
        cut(days, every=timedelta(seconds=90))
