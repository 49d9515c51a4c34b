"""Labels that come late: what a model is shown when, against a naive version of the rule."""

import json
import shutil
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import driftcup
from driftcup_ingestion.child.wire import STABLE_CODES
from driftcup_ingestion.data import reader
from driftcup_ingestion.data.dataset import find_datasets
from driftcup_ingestion.errors import DataError
from driftcup_ingestion.ingest import run_in_sandbox
from driftcup_ingestion.settings import Settings
from helpers import ROOT, told, write_batches, write_data

TELL = "tell([{!r}, self.info.batch, X.index.tolist(), X['id'].tolist(), {}])"
SPY = {
    "fit": TELL.format("fit", "y.tolist()"),
    "predict": TELL.format("predict", "None"),
    "update": TELL.format("update", "y.tolist()"),
}


class Spy:
    def __init__(self, info):
        self.info, self.calls = info, []

    def note(self, call, X, y):
        assert list(X["name"]) == [f"row {n:g}" for n in X["id"]]
        self.calls.append([call, self.info.batch, X.index.tolist(), X["id"].tolist(), y])

    def fit(self, X, y):
        self.note("fit", X, y.tolist())

    def update(self, X, y):
        self.note("update", X, y.tolist())

    def predict(self, X):
        self.note("predict", X, None)
        return X["id"]


def table(seed, rows):
    """Rows with labels that are known early, late, very late or never."""
    rng = np.random.default_rng(seed)
    time = np.cumsum(rng.integers(1, 3, rows))
    wait = rng.choice([-rows, 0, 1, rows // 5, rows // 2, np.nan], rows)
    wait[:2] = -rows  # so that fit has two classes
    ids = np.arange(rows)
    y = np.r_[0, 1, rng.integers(0, 2, rows - 2)]
    return pd.DataFrame(
        {"id": ids, "name": [f"row {n}" for n in ids], "t": time, "known": time + wait, "y": y}
    )


def naive_calls(frame, n_batches, n_train, delay):
    """Before each test batch, look at every earlier row and ask whether its label is due."""
    cuts = np.array_split(frame["id"].to_numpy(), n_batches)
    batches, shown, calls = [np.concatenate(cuts[:n_train]), *cuts[n_train:]], set(), []
    for number, batch in enumerate(batches[1:], 1):
        start = min(frame["t"][row] for row in batch)
        for earlier, rows in enumerate(batches[:number]):
            if delay is None:
                due = [frame["known"][row] <= start for row in rows]
            else:
                due = [earlier == 0 or earlier + delay < number] * len(rows)
            places = [place for place, row in enumerate(rows) if due[place] and row not in shown]
            ids = rows[places].tolist()
            shown.update(ids)
            if number == 1:
                calls.append(["fit", 0, list(range(len(ids))), ids, frame["y"][ids].tolist()])
            elif ids:
                calls.append(["update", earlier, places, ids, frame["y"][ids].tolist()])
        calls.append(["predict", number, list(range(len(batch))), batch.tolist(), None])
    return calls


def options(n_batches, n_train, delay):
    late = {"label_time": "known"} if delay is None else {"label_delay": delay, "drop": ["known"]}
    return {"time": "t", "batches": n_batches, "train_batches": n_train, **late}


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 1000),
    n_train=st.integers(1, 3),
    n_test=st.integers(1, 6),
    delay=st.none() | st.integers(0, 6),
    metric=st.sampled_from(["acc", "mae"]),
)
def test_labels_come_exactly_when_the_rule_says(
    tmp_path_factory, seed, n_train, n_test, delay, metric
):
    frame, shape = table(seed, 45), (n_train + n_test, n_train, delay)
    how = {"metric": metric, "quiet": True, **options(*shape)}
    folder = driftcup.prepare(frame, "y", tmp_path_factory.mktemp("late"), **how)
    for result in (driftcup.evaluate(Spy, frame, "y", **how), driftcup.evaluate(Spy, folder)):
        assert result.model.calls == naive_calls(frame, *shape)
        assert result.model.info.label_delay == delay
    assert "known" not in driftcup.load(folder)[0][0]


@pytest.mark.parametrize("delay", [2, None])
@pytest.mark.parametrize("preload", [0, reader.PRELOAD_BYTES])
def test_the_sandbox_keeps_the_rule_too(play, tmp_path, monkeypatch, delay, preload):
    monkeypatch.setattr(reader, "PRELOAD_BYTES", preload)
    frame = table(1, 80)
    folder = driftcup.prepare(frame, "y", tmp_path, quiet=True, **options(8, 2, delay))
    assert told(play(on=folder, **SPY), "table") == naive_calls(frame, 8, 2, delay)


@pytest.mark.parametrize("delay", [2, None])
def test_a_bundle_gives_ingestion_only_the_labels_that_it_will_reveal(submission, tmp_path, delay):
    frame = table(2, 80).assign(y=lambda f: f["id"] + 0.5)  # each label names its row
    folder = driftcup.prepare(
        frame, "y", tmp_path, metric="mae", quiet=True, **options(8, 2, delay)
    )
    calls = naive_calls(frame, 8, 2, delay)
    with zipfile.ZipFile(driftcup.bundle(folder, tmp_path / "b.zip", quiet=True)) as bundle:
        for part in ("ingestion_program", "input_data"):
            zipfile.ZipFile(bundle.open(f"feedback_{part}.zip")).extractall(tmp_path / part)
    program, public = tmp_path / "ingestion_program", tmp_path / "input_data"

    def labels(*folders):
        paths = [path for folder in folders for path in folder.rglob("*.solution")]
        return {float(word) for path in paths for word in path.read_text().split() if word != "NaN"}

    assert labels(program, public) == {y for *_, ys in calls for y in ys or ()}
    assert labels(public) <= set(calls[0][-1])
    assert not list(public.rglob("*.arrival"))
    datasets = find_datasets(public, program / "vault")  # as a job has them, but with a log
    run_in_sandbox(submission(**SPY), datasets, tmp_path / "res", Settings(), print)
    lines = (tmp_path / "res/logs/table.log").read_text().splitlines()
    assert [json.loads(line[5:]) for line in lines] == calls


def test_the_scratch_folder_holds_nothing_of_a_dataset_that_lies_beside_the_model(
    submission, tmp_path
):
    look = "tell([n for *_, names in os.walk('..') for n in names if n.startswith('table_t')])"
    model = submission(predict=look)
    folder = driftcup.prepare(table(3, 40), "y", tmp_path, quiet=True, **options(4, 1, None))
    shutil.copytree(folder, model, dirs_exist_ok=True)
    assert told(driftcup.run(model, model, tmp_path / "out", quiet=True), "table") == [[]] * 3


def test_a_2018_model_gets_late_labels_through_fit(play, tmp_path):
    source = """
    import json
    class Model:
        def __init__(self, datainfo, timeinfo): pass
        def fit(self, F, y, datainfo, timeinfo):
            assert len(F["CAT"]) == len(y) > 0
            print("TOLD", json.dumps([F["numerical"][:, 1].tolist(), y.ravel().tolist()]))
        def predict(self, F, datainfo, timeinfo): return F["numerical"][:, 1]
    """
    frame = table(4, 60)
    folder = driftcup.prepare(frame, "y", tmp_path, quiet=True, **options(6, 1, None))
    expected = [call[3:] for call in naive_calls(frame, 6, 1, None) if call[0] != "predict"]
    assert told(play(on=folder, files={"model.py": source}), "table") == expected


def test_a_batch_read_again_has_the_same_text_and_lasting_codes(tmp_path):
    class Keeper:
        def __init__(self, info):
            self.info, self.seen, self.compared = info, {}, 0

        def fit(self, X, y):
            pass

        def predict(self, X):
            self.seen[self.info.batch] = X[0]
            return np.zeros(len(X))

        def update(self, X, y):
            before, self.compared = self.seen[self.info.batch], self.compared + 1
            assert list(X[0]) == list(before)
            codes = [list(c.cat.codes.clip(upper=STABLE_CODES)) for c in (X[0], before)]
            assert codes[0] == codes[1]

    size = STABLE_CODES // 3
    batches = [
        ("".join(f"id{k * size + n}\n" for n in range(size + 9)), [0] * (size + 9))
        for k in range(8)
    ]
    late = {"label_delay": 2, "format_version": 2}
    folder = write_batches(tmp_path, "d", ["Categorical"], batches[:1], batches[1:], **late)
    assert driftcup.evaluate(Keeper, folder).model.compared == 4


def test_memory_does_not_grow_with_the_delay(tmp_path, monkeypatch):
    class Idle:
        fit = update = staticmethod(lambda X, y: None)
        predict = staticmethod(lambda X: X["x1"])

    def peak(delay):
        tracemalloc.start()
        driftcup.evaluate(Idle, folder, label_delay=delay)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    monkeypatch.setattr(reader, "PRELOAD_BYTES", 0)
    folder = driftcup.generate("hyperplane", tmp_path, rows=120_000, batches=24)
    # The trace covers the whole process, so whatever else allocates can only add to a peak.
    short, long = (min(peak(delay) for _ in range(3)) for delay in (1, 20))
    one_batch = 5000 * 10 * 8
    assert long < short + one_batch


def test_a_late_dataset_says_that_it_is_not_for_the_first_release(tmp_path):
    with pytest.raises(DataError, match="needs the line format_version = 2"):
        driftcup.load(write_data(tmp_path, label_delay=1))
    for delay, version in ((0, 1), (1, 2), (None, 2)):
        how = {"quiet": True, "force": True, **options(4, 1, delay)}
        info = driftcup.prepare(table(0, 40), "y", tmp_path, **how) / "table_public.info"
        assert f"format_version = {version}\n" in info.read_text()


@pytest.mark.parametrize(
    ("file", "first_line", "words"),
    [
        ("table_test2.arrival", "1\n", "row 1: expected a test batch from 2 to 2, or -1"),
        ("table_test1.arrival", "", "does not match table_test1.solution"),
        ("table_train1.solution", "NaN\n", "does not match table_train1.solution"),
    ],
)
def test_arrivals_that_break_the_rule_are_refused(tmp_path, file, first_line, words):
    folder = driftcup.prepare(table(0, 40), "y", tmp_path, quiet=True, **options(4, 1, None))
    (folder / file).write_text(first_line + (folder / file).read_text().partition("\n")[2])
    with pytest.raises(DataError, match=words):
        driftcup.load(folder)


def test_check_finds_a_model_that_pairs_labels_with_the_wrong_rows(submission, tmp_path):
    careless = submission(predict="self.X = X", update="assert len(self.X) == len(y)")
    (careless / "model.py").write_text(
        (careless / "model.py").read_text().replace(".to_numpy()", ".fillna(0)")
    )
    for delay in (1, None):
        how = {"quiet": True, "force": True, "metric": "r2", **options(4, 1, delay)}
        data = driftcup.prepare(table(0, 40), "y", tmp_path, **how)
        assert [f.rule for f in driftcup.check(careless, data=data).findings] == ["late labels"]
    assert not driftcup.check(ROOT / "baselines/refit_last", data=data).findings
