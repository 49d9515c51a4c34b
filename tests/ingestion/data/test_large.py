"""Large batches, many batches, and input past the limits."""

import json
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import driftcup
from driftcup_ingestion._util.text_files import MAX_LINE_BYTES
from driftcup_ingestion.child import spill
from driftcup_ingestion.data import header
from driftcup_ingestion.errors import UsageError
from driftcup_ingestion.recording.output import Output
from helpers import write_data


def test_a_batch_that_waits_on_disk_comes_back_as_it_was(tmp_path, monkeypatch):
    data = driftcup.generate("clicks", tmp_path, rows=2000, batches=4)
    monkeypatch.setattr(spill, "MOST_CELLS_IN_MEMORY", 0)
    updates = []

    class Spoiler:
        def fit(self, X, y):
            pass

        def predict(self, X):
            X.iloc[:, 1] = 0.0
            X["device"].array[:] = "phone"
            return X["position"]

        def update(self, X, y):
            updates.append(X)

    driftcup.evaluate(Spoiler, data)
    assert len(updates) == 2
    for X, (expected, _) in zip(updates, driftcup.load(data)[1:]):
        pd.testing.assert_frame_equal(X, expected, check_exact=True)


def test_small_and_large_files_continue_one_numbering(tmp_path):
    sizes = [5, 9000, 3, 4000, 5, 5]
    ids = [f"u{n * 7919 % 12_000}" for n in range(sum(sizes))]
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(pd.Index(range(6)).repeat(sizes), "D")
    table = pd.DataFrame({"id": ids, "day": days, "y": [n % 2 for n in range(len(ids))]})
    options = {"time": "day", "batches": 6, "keep_order": True, "step": "batch"}
    batches = driftcup.load(driftcup.prepare(table, "y", tmp_path, **options))
    assert [value for X, _ in batches for value in X["id"]] == ids
    first = {value: code for code, value in enumerate(dict.fromkeys(ids))}
    for X, _ in batches:
        expected = [min(first[value], 10_000) for value in X["id"]]
        assert list(X["id"].cat.codes.astype(int).clip(upper=10_000)) == expected


def test_a_long_record_is_not_rewritten_for_every_batch(tmp_path, play, monkeypatch):
    data = driftcup.generate("sea", tmp_path, rows=4000, batches=400)
    saves, save = [], Output.save_record
    monkeypatch.setattr(Output, "save_record", lambda *given: saves.append(save(*given)))
    result = play(on=data, predict="if self.batch == 390: os._exit(3)")
    (stored,) = json.loads((result.out / "predictions/run.json").read_text())["datasets"]
    assert [batch["status"] for batch in stored["batches"][388:391]] == ["ok", "exited", "not_run"]
    assert len(saves) < 390


@pytest.mark.parametrize("file", ["toy_test2.data", "toy_test2.solution", "toy_feat.type"])
def test_an_endless_line_is_refused_before_it_is_read(data, play, file):
    with (data / file).open("ab") as stream:
        stream.write(b"1" * 100)
        stream.truncate(12 * MAX_LINE_BYTES)
    tracemalloc.start()
    try:
        with pytest.raises(UsageError, match=f"{file}.* the limit of 16 MB"):
            play()
        assert tracemalloc.get_traced_memory()[1] < 5 * MAX_LINE_BYTES
    finally:
        tracemalloc.stop()


def test_too_many_columns_are_refused(data):
    (data / "toy_feat.type").write_text("Numerical\n" * (header.MAX_COLUMNS + 1))
    with pytest.raises(UsageError, match="100,001 columns, over the limit of 100,000"):
        driftcup.load(data)


def test_too_many_batches_are_refused(tmp_path):
    data = write_data(tmp_path / "data")
    for number in range(4, header.MAX_BATCHES + 2):
        (data / f"toy_test{number}.data").touch()
    with pytest.raises(UsageError, match=re.escape("over the limit of 20,000 test batches")):
        driftcup.load(data)
    with pytest.raises(UsageError, match="over the limit of 20,000"):
        driftcup.generate("sea", tmp_path, rows=50_000, batches=20_001)


def ids_in_small_files(folder, seed=0):
    """Sixty files with far more ids than keep their codes, some gaps, and a column of few."""
    rng = np.random.default_rng(seed)
    ids = (
        pd.Series(rng.integers(0, 40_000, 24_000)).map("u{}".format).mask(rng.random(24_000) < 0.1)
    )
    table = pd.DataFrame({"id": ids, "few": rng.integers(0, 200, len(ids)).astype(str)})
    table = table.assign(few="k" + table["few"], x=rng.random(len(ids)), y=ids.isna())
    return driftcup.prepare(table, "y", folder, batches=60, quiet=True), table


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r", 1) + b"\n",
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.rstrip(),
        lambda text: text + b"\n",
        lambda text: text.replace(b" ", b"\t"),
    ],
)
def test_a_small_files_spacing_changes_no_frame(tmp_path, respell):
    data, _ = ids_in_small_files(tmp_path)
    clean = driftcup.load(data)
    path = data / "table_test7.data"
    path.write_bytes(respell(path.read_bytes()))
    for (X, _), (expected, _) in zip(driftcup.load(data), clean):
        pd.testing.assert_frame_equal(X, expected, check_exact=True)
        pd.testing.assert_series_equal(X["id"].cat.codes, expected["id"].cat.codes)


def test_a_fault_among_small_files_is_named_by_its_own_line(tmp_path):
    data, _ = ids_in_small_files(tmp_path)
    with (data / "table_test30.data").open("a") as file:
        file.write("u1 k1 much\n")
    with pytest.raises(UsageError, match=r"test30\.data, line 401: expected a number"):
        driftcup.load(data)


def test_whatever_a_model_keeps_of_a_batch_stays_as_it_was(tmp_path):
    (data, table), kept, seen = ids_in_small_files(tmp_path), [], []

    class Hoarder:
        def fit(self, X, y):
            pass

        def predict(self, X):
            seen.extend(X["id"].astype(object).fillna(""))
            if len(seen) % 2800 == 0:
                names = X["id"].cat.categories
                kept.append((np.asarray(names)[-50:], list(names[-50:])))
            return X["x"]

        def update(self, X, y):
            pass

    driftcup.evaluate(Hoarder, data)
    assert seen == list(table["id"].fillna("")[400:])
    assert len(kept) == 8
    assert all(list(view) == copy for view, copy in kept)
