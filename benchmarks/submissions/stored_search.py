"""The sample submission, with its first search done once and shared by every strategy.

Run as a script, in the submission's environment, it performs and stores one first search:
``model.py INGESTION_PROGRAM DATASET SEED BUDGET OUT``.
"""

import copy
import pickle
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import sample


class Model(sample.Model):
    def __init__(self, info):
        self.stored = Path(info.params["searches"]) / f"{info.name}-{info.seed}.pickle"
        self.charge = 0.0
        own = copy.copy(info)
        own.params = {key: value for key, value in info.params.items() if key != "searches"}
        own.time_left = lambda: info.time_left() - self.charge  # as if it had searched itself
        super().__init__(own)

    def fit(self, X, y):
        self.history.add(self.read(X), y)
        strategy = self.strategy
        state, strategy.pool, strategy.ensemble, self.charge = pickle.loads(
            self.stored.read_bytes()
        )
        vars(strategy.search).update(state)
        self.info.report("ensemble", str(strategy.ensemble))


def store_first_search(ingestion_program, folder, seed, budget, out):
    sys.path.append(ingestion_program)
    from driftcup_ingestion.child.frames import FrameBuilder
    from driftcup_ingestion.data.dataset import find_datasets
    from driftcup_ingestion.data.reader import read_batches

    (dataset,) = find_datasets(Path(folder))
    (batch,) = dataset.train
    frames = FrameBuilder(dataset.feature_types, dataset.feature_names, dataset.escaped)
    X = frames.build(next(read_batches(dataset)).buffers)
    deadline = time.monotonic() + float(budget)
    info = SimpleNamespace(
        **{key: getattr(dataset, key) for key in ("metric", "n_classes", "feature_types")},
        n_test_batches=len(dataset.test),
        time_budget=float(budget),
        memory_limit=8000,
        seed=int(seed),
        params={"strategy": "base"},
        time_left=lambda: deadline - time.monotonic(),
        report=print,
    )
    model = sample.Model(info)
    started = time.monotonic()
    model.fit(X, batch.labels.astype(int))
    strategy = model.strategy
    state = {key: getattr(strategy.search, key) for key in ("_searches", "_best")}
    stored = (state, strategy.pool, strategy.ensemble, time.monotonic() - started)
    Path(out).write_bytes(pickle.dumps(stored))


if __name__ == "__main__":
    store_first_search(*sys.argv[1:])
