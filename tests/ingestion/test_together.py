"""Label timings, growing categories, missing values, tasks and the cache, drawn together."""

import hashlib
import inspect
import json
import textwrap

import numpy as np
import pandas as pd
import pytest

import driftcup
from driftcup.hosting.hidden_files import write_parsed
from driftcup_ingestion.data import batch_cache, reader
from driftcup_ingestion.data.dataset import find_datasets
from driftcup_ingestion.ingest import run_in_sandbox
from driftcup_ingestion.settings import Settings
from helpers import log_of

BATCHES = 8
TIMINGS = [{}, {"label_delay": 1}, {"label_delay": 3}, {"label_time": "known"}]
METRICS = ["auc", "acc", "mae"]
TEXTS = ["slow", "fast", "tags"]


def digest(X):
    """Sum up a frame's values, whatever their dtypes."""
    columns = [X[name].astype(object).where(X[name].notna(), None).tolist() for name in sorted(X)]
    return hashlib.sha256(repr(columns).encode()).hexdigest()


class Model:
    """Prints what it is shown, and holds `update` to the dtypes and codes of `predict`."""

    def __init__(self, info):
        self.info, self.predicted = info, {}

    def show(self, call, X, y):
        print("SHOWN", json.dumps([call, X["id"].tolist(), digest(X), y]))

    def fit(self, X, y):
        self.show("fit", X, y.tolist())

    def predict(self, X):
        self.show("predict", X, None)
        self.predicted[self.info.batch] = X.copy()
        X.iloc[:, -1] = X.iloc[0, -1]  # what a model does to its frame must not come back
        return np.zeros(len(X))

    def update(self, X, y):
        self.show("update", X, y.tolist())
        if self.info.batch:
            before = self.predicted[self.info.batch].loc[X.index]
            assert [str(kind) for kind in X.dtypes] == [str(kind) for kind in before.dtypes]
            assert digest(X) == digest(before)
            for name in X.select_dtypes("category"):
                assert X[name].cat.codes.tolist() == before[name].cat.codes.tolist()


def draw_table(rng, metric):
    """Return rows whose categories outgrow one byte, the lasting codes and two bytes, in turn."""
    sizes = rng.integers(30, 90, BATCHES)
    sizes[np.sort(rng.choice(np.arange(2, BATCHES - 1), 2, replace=False))] = 11_000, 27_000
    day = np.arange(BATCHES).repeat(sizes)
    rows = len(day)
    slow = rng.integers(0, 1 + np.minimum(np.arange(rows), rng.choice([126, 127, 128, 129, 300])))
    table = pd.DataFrame(
        {
            "id": np.arange(rows, dtype=float),
            "slow": [f"shop {n}%" for n in slow],
            "fast": [
                f"é{n}" for n in np.arange(rows) - rng.choice([0, 0, 0, 0, 0, 0, 0, 40], rows)
            ],
            "tags": rng.choice(["a", "a,b", "NaN,c"], rows),
            "x": rng.normal(size=rows),
        }
    )
    for name in [*TEXTS, "x"]:
        table[name] = table[name].mask(rng.random(rows) < rng.choice([0, 0.02]))
        table.loc[day == rng.integers(1, 2 * BATCHES), name] = None  # perhaps a whole batch
    y = {"auc": rng.integers(0, 2, rows), "acc": rng.integers(0, 3, rows), "mae": rng.random(rows)}
    time = pd.Timestamp("2025-01-01") + pd.to_timedelta(day, "D")
    wait = pd.to_timedelta(rng.choice([0, 0, 2, 4, np.nan], rows), "D")
    return table, table.assign(y=y[metric], time=time, known=time + wait)


def shown(text):
    return [json.loads(line[6:]) for line in text.splitlines() if line.startswith("SHOWN ")]


# Each timing comes with and without the cache, and with two of the tasks.
@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 5, 6, 11])
def test_every_row_reaches_update_as_it_reached_predict(tmp_path, monkeypatch, capsys, seed):
    rng = np.random.default_rng(seed)
    timing, metric = TIMINGS[seed % len(TIMINGS)], METRICS[seed % len(METRICS)]
    features, table = draw_table(rng, metric)
    kinds = {"tags": "multi-value", "id": "numerical"}
    how = {"time": "time", "batches": BATCHES, "drop": ["time", "known"], "kinds": kinds, **timing}
    monkeypatch.setenv("DRIFTCUP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(batch_cache, "SMALL_BYTES", 0)
    monkeypatch.setattr(reader, "PRELOAD_BYTES", rng.choice([0, reader.PRELOAD_BYTES]))

    driftcup.evaluate(Model, table, "y", metric=metric, **how)
    calls = shown(capsys.readouterr().out)
    assert sum(call == "update" for call, *_ in calls) >= 3
    for _, ids, found, y in calls:
        assert found == digest(features.loc[ids])
        assert y is None or y == table["y"][ids].tolist()

    data = driftcup.prepare(table, "y", tmp_path / "data", metric=metric, quiet=True, **how)
    driftcup.evaluate(Model, data)
    assert shown(capsys.readouterr().out) == calls
    (tmp_path / "model").mkdir()
    parts = ["import hashlib, json, numpy as np", *map(inspect.getsource, (digest, Model))]
    (tmp_path / "model/model.py").write_text("\n".join(map(textwrap.dedent, parts)))
    (dataset,) = find_datasets(data)  # as a bundle has it, parsed ahead of time
    batches, kinds = reader.read_batches(dataset), dataset.feature_types
    write_parsed(tmp_path / "table.batches", batches, kinds, len(dataset.train))
    run_in_sandbox(
        tmp_path / "model", find_datasets(data, tmp_path), tmp_path / "parsed", Settings(), print
    )
    assert shown((tmp_path / "parsed/logs/table.log").read_text()) == calls
    for no_cache in [True] if seed < len(TIMINGS) else [False, False]:  # which fill it, and use it
        result = driftcup.run(
            tmp_path / "model", data, tmp_path / "o", no_cache=no_cache, quiet=True
        )
        assert result.ok, result
        assert shown(log_of(result, "table")) == calls
        assert (tmp_path / "cache/batches").exists() != no_cache
