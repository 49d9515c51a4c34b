"""What limits the adaptive strategy on a dataset: its score when it is allowed to cheat.

It runs in this process, with the portfolio search, at the pace of a 300 s budget.
"""

import argparse
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

import driftcup
from driftcup.kit import ROOT
from driftcup_ingestion.data.dataset import find_datasets
from driftcup_scoring.metrics import METRICS

sys.path.insert(0, str(ROOT / "sample_code_submission"))
from driftcup_learner.losses import loss_for
from driftcup_learner.search.ensemble import select_greedily
from model import Model

PARAMS = {"search": "portfolio", "trials": 1}


def build(dataset, n_test_batches, seconds):
    deadline = time.monotonic() + seconds
    info = SimpleNamespace(
        feature_types=dataset.feature_types,
        metric=dataset.metric,
        n_classes=dataset.n_classes,
        n_test_batches=n_test_batches,
        label_delay=0,
        params=PARAMS,
        time_budget=seconds,
        memory_limit=8000,
        cores=1,
        seed=0,
        time_left=lambda: deadline - time.monotonic(),
        report=lambda *_, **__: None,
    )
    return Model(info)


def with_best_weights(dataset):
    """Yield each batch's predictions, as made and with weights chosen on its own labels."""
    members = []

    class Watched(Model):
        def predict(self, X):
            probabilities = super().predict(X)
            members.append(list(self.strategy.predictions.values()))
            return probabilities

    result = driftcup.evaluate(Watched, dataset.folder, params=PARAMS, time_budget=300, cores=1)
    for honest, own, y in zip(result.predictions, members, result.labels):
        weights = select_greedily(own, y, loss_for(dataset.metric))
        yield honest, np.average(own, axis=0, weights=weights)


def with_the_future(dataset, batches):
    """Yield each batch's predictions after learning from all others, the nearest ones last."""
    for number, (X, _) in enumerate(batches[1:], 1):
        order = sorted(range(len(batches)), key=lambda other: -abs(other - number))[:-1]
        frames, labels = zip(*(batches[other] for other in order))
        texts = dict.fromkeys(X.select_dtypes("category"), "category")
        model = build(dataset, 1, 45)
        model.fit(pd.concat(frames).astype(texts), np.concatenate(labels))
        yield model.predict(X)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    folder = parser.parse_args().dataset
    (dataset,) = find_datasets(folder)
    batches = driftcup.load(folder)
    with redirect_stdout(sys.stderr):
        honest, weighed = zip(*with_best_weights(dataset))
        informed = list(with_the_future(dataset, batches))
    score = METRICS[dataset.metric].function
    rows = {"no cheating": honest, "best weights": weighed, "later batches too": informed}
    for name, predictions in rows.items():
        scores = [score(y, values) for (_, y), values in zip(batches[1:], predictions)]
        print(f"{name:20}{np.mean(scores):.4f}  {np.round(scores, 3)}")


if __name__ == "__main__":
    main()
