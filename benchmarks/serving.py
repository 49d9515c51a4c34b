"""The estimators in a daily job: one row's latency, intervals under drift, and ids' histories.

usage: python benchmarks/serving.py [TABLE.csv.gz ...]

Each table has a numeric ``target``, and is in time order.
"""

import argparse
import time

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import driftcup
from driftcup_learner import DriftClassifier, DriftRegressor
from uncertainty import wandering


def milliseconds(predict, X):
    rows = [X.iloc[[place]] for place in range(200)]
    times = []
    for row in rows:
        started = time.perf_counter()
        predict(row)
        times.append(time.perf_counter() - started)
    return 1000 * np.median(times)


def latency():
    (X, y), (later, _), *_ = driftcup.load("sample_data/flights")
    X, later = (
        one.assign(departure=pd.to_datetime(one["departure"], unit="s")) for one in (X, later)
    )
    ours = milliseconds(DriftClassifier().fit(X, y).predict_proba, later)
    plain = LGBMClassifier(verbose=-1, n_jobs=1).fit(X.drop(columns="departure"), y)
    theirs = milliseconds(plain.predict_proba, later.drop(columns="departure"))
    print(f"one row of flights: {ours:.1f} ms, {ours / theirs:.1f} times one LightGBM model's")


def coverage(name, frame, batches=20):
    """Print the share of targets in their 90% intervals: overall, and in the worst batch."""
    X, y = frame.drop(columns="target"), frame["target"].to_numpy()
    first, *others = np.array_split(np.arange(len(y)), batches)
    model = DriftRegressor(seconds_per_batch=1.5).fit(X.iloc[first], y[first])
    shares = []
    for rows in others:
        low, high = model.predict_interval(X.iloc[rows]).T
        shares.append(np.mean((low <= y[rows]) & (y[rows] <= high)))
        model.partial_fit(X.iloc[rows], y[rows])
    print(f"{name}: {np.mean(shares):.1%} covered, {min(shares):.0%} in the worst batch")


def drifting(rows=10_000):
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, rows))
    share = np.arange(rows) / rows
    targets = {
        "steady": 2 * a + noise,
        "noise that triples": 2 * a + noise * (1 + 2 * share),
        "a rule that turns": 2 * a * np.cos(3 * share) + 2 * b * np.sin(3 * share) + noise,
        "a rule that flips": 2 * a * np.where(share < 0.5, 1, -1) + noise,
    }
    return {name: pd.DataFrame({"a": a, "b": b, "target": y}) for name, y in targets.items()}


def panel(shops=200, weeks=30, seed=0):
    """Return weekly sales of shops whose levels wander."""
    rng = np.random.default_rng(seed)
    levels = 100 + 30 * wandering(rng, (shops, weeks), 0.97)
    offer = rng.random((shops, weeks)) < 0.2
    sales = levels + 10 * offer + 8 * rng.normal(size=levels.shape)
    week, shop = np.divmod(np.arange(shops * weeks), shops)
    return pd.DataFrame({"shop": shop, "offer": offer[shop, week], "sales": sales[shop, week]})


def histories():
    frame = panel()
    options = {"batches": 30, "train_batches": 20, "metric": "rmse"}
    ours = driftcup.evaluate(DriftRegressor(seconds_per_batch=2), frame, "sales", **options).score
    steps = frame.groupby("shop")["sales"].diff()[-2000:]
    print(f"shops: RMSE {ours:.1f}, and {np.sqrt((steps**2).mean()):.1f} for last week's sales")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*")
    paths = parser.parse_args().tables
    latency()
    histories()
    for name, frame in {**drifting(), **{path: pd.read_csv(path) for path in paths}}.items():
        coverage(name, frame)


if __name__ == "__main__":
    main()
