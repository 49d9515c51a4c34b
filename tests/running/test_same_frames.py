"""`evaluate` writes no files, yet a model gets what `prepare` and `run` would give it."""

import runpy

import numpy as np
import pandas as pd
import pytest

import driftcup
from driftcup.data.from_table import table_datasets
from driftcup.data.in_memory import hold_in_memory
from driftcup.data.options import TableOptions
from driftcup_ingestion import STABLE_CODES, find_datasets

# Its predictions depend on every value, code and dtype that it has been given so far.
MODEL = """
import zlib
import numpy as np

class Model:
    seen = 0

    def fit(self, X, y=()):
        parts = [list(X.index), list(X), list(y)]
        for _, column in X.items():
            if column.dtype == "category":
                text = column.cat
                parts += [text.codes.tolist(), list(text.categories), text.ordered]
            else:
                parts += [column.tolist(), str(column.dtype)]
        self.seen = zlib.crc32(ascii(parts).encode(), self.seen)

    update = fit

    def predict(self, X):
        self.fit(X)
        return np.random.default_rng(self.seen).random(len(X))
"""
WORDS = ["São Paulo", "NaN", '5" 100%', "a\nb", " padded ", "", "007", "%41", None]
TIMINGS = [{}, {"label_delay": 1}, {"label_time": "known"}]


def table(rng, rows):
    day = (
        pd.Timestamp("2024-01-01", tz="Europe/Berlin") + pd.to_timedelta(rng.random(rows), "D") * 99
    )
    columns = {
        "float": np.where(
            rng.random(rows) < 0.1,
            np.nan,
            rng.normal(size=rows) * 10.0 ** rng.integers(-30, 30, rows),
        ),
        "single": rng.normal(size=rows).astype("float32"),
        "long": rng.integers(-(2**63), 2**63, rows),
        "small": pd.array(rng.choice([1, 200, None], rows), "UInt8"),
        "words": rng.choice(WORDS, rows),
        "ids": rng.integers(0, 10 * rows, rows).astype(str),
        "grade": pd.Categorical(rng.choice([*"ACB", None], rows), [*"DCBA"], ordered=True),
        "tags": [list(rng.choice([*"abc"], size)) for size in rng.integers(0, 3, rows)],
        "wait": pd.to_timedelta(rng.integers(0, 10**12, rows)),
    }
    frame = pd.DataFrame({name: columns[name] for name in rng.permutation(list(columns))})
    known = day + pd.to_timedelta(rng.integers(0, 30, rows), "D")
    return frame.assign(day=day, known=known, y=rng.integers(0, 2, rows))


@pytest.mark.parametrize("seed", range(6))
def test_both_give_the_same_frames_and_the_same_score(tmp_path, seed):
    rng = np.random.default_rng(seed)
    frame = table(rng, 2 * STABLE_CODES if seed == 2 else 300)
    options = {
        "time": "day",
        "batches": 6,
        "train_batches": int(rng.integers(1, 3)),
        "shuffle": bool(rng.integers(2)),
        "metric": str(rng.choice(["auc", "rmse"])),
        "step": ["auto", "week"][seed % 2],
        **TIMINGS[seed % 3],
    }
    (tmp_path / "model").mkdir()
    (tmp_path / "model/model.py").write_text(MODEL)
    data = driftcup.prepare(frame, "y", tmp_path / "data", quiet=True, **options)
    ran = driftcup.run(tmp_path / "model", data, tmp_path / "out", quiet=True)
    result = driftcup.evaluate(
        runpy.run_path(tmp_path / "model/model.py")["Model"], frame, "y", **options
    )
    (built,) = table_datasets(frame, TableOptions.of(target="y", **options), print)
    assert vars(hold_in_memory(built).header).items() <= vars(find_datasets(data)[0]).items()
    assert ran.ok
    assert result.score == ran.scores["table"]
    last = np.loadtxt(ran.out / f"predictions/table_test{len(result.predictions)}.predict")
    assert list(result.predictions[-1]) == list(last)
