"""Batches that reach ``predict`` in steps."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import driftcup
from driftcup_ingestion import STABLE_CODES, find_datasets
from helpers import ROOT, write_submission
from workers import CodabenchA, unzip

# Its predictions depend on all that it has been given, and on the size of all that it can see.
SPY = """
import zlib
import numpy as np

class Model:
    seen = 0

    def fit(self, X, y=()):
        parts = [list(X.index), list(y)]
        for _, column in X.items():
            values = np.asarray(column.array.codes if column.dtype == "category" else column)
            parts += [values.tolist(), str(values.dtype)]
            while isinstance(values.base, np.ndarray):
                values = values.base
            parts += [values.nbytes, list(getattr(column.dtype, "categories", ()))]
        self.seen = zlib.crc32(ascii(parts).encode(), self.seen)

    update = fit

    def predict(self, X):
        self.fit(X)
        return np.random.default_rng(self.seen).random(len(X))
"""
FROM_2018 = """
class Model:
    def __init__(self, datainfo, timeinfo):
        self.kept = None

    def fit(self, F, y, datainfo, timeinfo):
        assert self.kept is None or len(self.kept) == len(y)

    def predict(self, F, datainfo, timeinfo):
        self.kept = F["numerical"][:, 1]
        return self.kept.squeeze()
"""
TIMINGS = [{}, {"label_delay": 1}, {"label_time": "known"}]


def table(rows=120, days=24, seed=0):
    rng = np.random.default_rng(seed)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.integers(0, days, rows)), "D")
    x = rng.random(rows)
    who = rng.integers(0, rows, rows).astype(str)
    known = day + pd.to_timedelta(rng.integers(0, 8, rows), "D")
    return pd.DataFrame({"day": day, "x": x, "who": who, "known": known, "y": (x > 0.5) * 1})


@pytest.fixture
def prepare(tmp_path):
    def write(frame, out="stepped", **options):
        options = {"time": "day", "step": "day", "batches": 4, "name": "toy", **options}
        return driftcup.prepare(frame, "y", tmp_path / out, quiet=True, **options)

    return write


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("rows", [120, 6 * STABLE_CODES])
def test_steps_hold_their_batchs_rows_and_labels_stay_by_batch(prepare, rows, timing):
    calls = []

    class Recorder:
        def __init__(self, info):
            self.info = info

        def fit(self, X, y):
            pass

        def predict(self, X):
            calls.append((self.info.stepped, "predict", self.info.batch, X.astype(object)))
            return X["x"].sort_values()

        def update(self, X, y):
            calls.append(
                (self.info.stepped, "update", self.info.batch, X.astype(object).assign(y=y))
            )

    frame = table(rows)
    for step in ("day", "batch"):
        assert driftcup.evaluate(Recorder, prepare(frame, step, step=step, **timing)).score == 1
    steps = [call[1:] for call in calls if call[0]]
    assert all(X["day"].nunique() == 1 for name, _, X in steps if name == "predict")
    for stepped, name, batch, X in calls:
        if not stepped and name == "predict":
            assert pd.concat(one[2] for one in steps if one[:2] == (name, batch)).equals(X)
    updates = [[X for on, name, _, X in calls if name == "update" and on == k] for k in (0, 1)]
    assert len(updates[0]) == len(updates[1]) > 0
    assert all(whole.equals(stepped) for whole, stepped in zip(*updates))


@pytest.mark.parametrize("timing", TIMINGS)
def test_changing_the_future_changes_no_answer(prepare, tmp_path, timing):
    model = write_submission(tmp_path / "spy", files={"model.py": SPY})
    past = table(1200)
    is_later = past["day"] >= "2024-01-16"
    other = past.assign(
        x=past["x"].mask(is_later, -1),
        who=past["who"].mask(is_later, past.index.to_series().map("new{}".format)),
    )
    answers = []
    for name, frame in {"past": past, "other": other}.items():
        data = prepare(frame, name, **timing)
        out = driftcup.run(model, data, tmp_path / f"{name}_run", quiet=True).out
        answers.append(np.concatenate([*map(np.loadtxt, sorted(out.glob("*/*.predict")))]))
    spy = runpy.run_path(model / "model.py")["Model"]
    in_memory = driftcup.evaluate(spy, other, "y", time="day", step="day", batches=4, **timing)
    assert list(np.concatenate(in_memory.predictions)) == list(answers[1])
    assert list(answers[0] != answers[1]) == list(is_later[-len(answers[0]) :])


@pytest.mark.parametrize("debug", [False, True])
def test_a_model_that_pairs_labels_with_its_last_predictions_needs_no_change(prepare, play, debug):
    result = play(
        {"debug": debug},
        on=prepare(table()),
        predict='self.last = X["x"].to_numpy()\nreturn self.last.squeeze()',
        init="self.kept = []",
        update="self.kept.append((self.last, y))\nassert np.hstack(self.kept).ndim == 2",
    )
    assert result.scores == {"toy": 1}
    assert [event.kind for event in result.record.datasets[0].events] == ["whole-batches"]


def test_an_update_that_fails_anyway_is_shown_as_it_failed(prepare, play):
    result = play(on=prepare(table()), update="raise ValueError(f'call {self.batch}')")
    first_steps = len(find_datasets(result.out.parent / "stepped")[0].test[0].steps)
    assert result.record.datasets[0].detail == f"ValueError: call {first_steps}"


@pytest.mark.parametrize("timing", TIMINGS)
def test_a_submission_of_2018_needs_no_change(prepare, play, timing):
    data = prepare(table(60), drop=["known"], **timing)
    assert play(on=data, files={"model.py": FROM_2018}).scores == {"toy": 1}


def test_steps_may_answer_in_different_forms(prepare, play):
    forms = 'x = X["x"].to_numpy()\nreturn x if self.batch % 2 else np.c_[1 - x, x].squeeze()'
    assert play(on=prepare(table(60), metric="acc"), predict=forms).scores == {"toy": 1}


def test_an_estimator_scores_the_same_in_steps():
    options = {"time": "day", "batches": 4, "drop": ["who", "known"], "metric": "f1"}
    whole, stepped = (
        driftcup.evaluate(LogisticRegression(C=0.1), table(), "y", step=step, **options)
        for step in ("batch", "2days")
    )
    assert stepped.score == whole.score > 0


def test_a_model_that_lies_about_its_time_gains_no_more_than_the_allowance(prepare, play):
    result = play(
        on=prepare(table()), top="time.monotonic = lambda: 0.0", predict="time.sleep(0.03)"
    )
    (record,) = result.record.datasets
    assert sum(batch.predict_seconds for batch in record.batches) > 15 * 0.025


def test_a_bundle_plays_the_steps_and_its_kit_and_pages_have_them(prepare, submission, tmp_path):
    data = prepare(table(), label_delay=1)
    model = submission(predict='assert X["day"].nunique() == 1\nreturn X["x"]')
    bundle = driftcup.bundle(data, tmp_path / "b.zip", quiet=True)
    worker = CodabenchA(bundle, tmp_path / "worker", Path(sys.executable))
    assert 1 in worker.run(driftcup.pack(model, tmp_path / "model.zip", quiet=True)).values()
    assert not list(
        unzip(worker.bundle / worker.task["input_data"], tmp_path / "in").rglob("*.steps")
    )
    pages = "".join(page.read_text() for page in worker.bundle.rglob("*.md"))
    assert "called once for each step" in pages
    count = sum(len(batch.steps) for batch in find_datasets(data)[0].test)
    assert f"{count} calls of `predict` in all, by day" in pages
    kit = unzip(worker.bundle / "starting_kit.zip", tmp_path / "kit")
    (practice,) = find_datasets(kit / "sample_data/toy")
    assert all(
        1 in batch.steps and batch.steps.sum() == len(batch.labels) for batch in practice.test
    )


def test_the_trial_of_check_has_steps_if_the_data_has(prepare, submission):
    model = submission(predict='return X["x"].rank().to_numpy() / X["x"].std()')  # NaN for one row
    report = driftcup.check(model, data=prepare(table()), quiet=True)
    assert not report.ok
    assert "in steps, perhaps of one row" in str(report)


def test_compare_plays_the_steps_and_the_baselines_take_them(
    prepare, submission, tmp_path, own_cores
):
    strict = submission(predict='assert X["day"].nunique() == 1\nreturn X["x"]')
    entries = [strict, ROOT / "baselines/refit_last"]
    board = driftcup.compare(entries, prepare(table()), out=tmp_path / "out", quiet=True)
    assert [row.cells["toy"].mean > 0.5 for row in board.standings] == [True, True]


def test_damaged_steps_are_named(prepare, play):
    data = prepare(table())
    steps = data / "toy_test2.steps"
    for text, message in (("1\n2\n", "add up to 3"), ("0\n", "expected a number of rows")):
        steps.write_text(text)
        with pytest.raises(driftcup.UsageError, match=message):
            play(on=data)
    steps.unlink()
    with pytest.raises(driftcup.UsageError, match=r"toy_test2\.steps is missing"):
        play(on=data)
    info = data / "toy_public.info"
    info.write_text(info.read_text().replace("format_version = 3", ""))
    with pytest.raises(driftcup.UsageError, match="step needs the line format_version = 3"):
        play(on=data)
