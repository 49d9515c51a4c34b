"""How often `inspect` is right on generated streams, where the truth is known.

usage: python benchmarks/inspection.py [--seeds 20] [--rows 10000] [--correlation 0.95]
"""

import argparse
import tempfile

import numpy as np
import pandas as pd

import driftcup
from driftcup.data.streams import STREAMS
from uncertainty import wandering

STEADY = ["sea", "stagger", "friedman"]


def stream(kind, seed, rows, drift="none"):
    with tempfile.TemporaryDirectory() as folder:
        batches = driftcup.load(driftcup.generate(kind, folder, rows=rows, seed=seed, drift=drift))
    return pd.concat([X.assign(y=y) for X, y in batches], ignore_index=True)


def inspect(frame, kind):
    options = {"metric": STREAMS[kind].metric, "out": None, "quiet": True}
    return driftcup.inspect(frame, "y", **options).datasets[0]


def trials(seed, rows):
    """Yield each question with whether inspect's answer is yes."""
    rng, late = np.random.default_rng(seed), np.arange(rows) > 0.55 * rows
    for kind in STEADY:
        found = inspect(stream(kind, seed, rows), kind)
        yield f"steady {kind}: learnable", found.learnable
        yield f"steady {kind}: a column moved (wrong)", bool(found.moved)
        yield f"steady {kind}: updating pays (wrong)", found.updating_pays
        yield f"steady {kind}: the rule moves (wrong)", found.rule_moves
    for kind in ("sea", "clicks", "friedman"):
        frame = stream(kind, seed, rows, "abrupt")
        found = inspect(frame, kind)
        yield f"drifting {kind}: updating pays", found.updating_pays
        yield f"drifting {kind}: the rule moves", found.rule_moves
        frame["y"] = rng.permutation(frame["y"])
        yield f"shuffled {kind}: learnable (wrong)", inspect(frame, kind).learnable
    wide = pd.DataFrame(rng.normal(size=(rows // 5, 100))).add_prefix("x")
    wide["y"] = wide["x8"] + wide["x9"] > 0
    yield "100 steady columns: the rule moves (wrong)", inspect(wide, "sea").rule_moves
    x = rng.normal(size=(5, rows))
    x[1] += 0.4 * late
    x[2] *= 1 + 0.6 * np.arange(rows) / rows
    x[3, late & (rng.random(rows) < 0.15)] = np.nan
    frame = pd.DataFrame(x.T, columns=["steady", "shifted", "widened", "gaps", "other"])
    frame["shop"] = rng.choice(list("abcdef"), rows)
    frame["new shop"] = np.where(
        late & (rng.random(rows) < 0.15), "g", frame["shop"].sample(frac=1)
    )
    frame["y"] = rng.random(rows) < 1 / (1 + np.exp(-x[0] - x[1]))
    found = inspect(frame, "sea")
    planted = {"shifted", "widened", "gaps", "new shop"}
    yield "four planted columns: just those moved", set(found.moved) == planted
    yield "four planted columns: the rule moves (wrong)", found.rule_moves


def wandering_trials(seed, rows, correlation):
    """The same, on streams without drift whose neighbouring rows hang together."""
    a, b, noise = wandering(np.random.default_rng(seed), (3, rows), correlation)
    columns = pd.DataFrame({"a": a, "b": b, "kind": pd.cut(b, [-9, -1, 0, 1, 9], labels=[*"wxyz"])})
    targets = {"noise": noise > 0, "noisy level": noise, "rule": a + noise > 0, "level": a + noise}
    for name, y in targets.items():
        options = {"metric": "auc" if y.dtype == bool else "r2", "out": None, "quiet": True}
        found = driftcup.inspect(columns.assign(y=y), "y", **options).datasets[0]
        yield f"wandering {name}: learnable{' (wrong)' * ('nois' in name)}", found.learnable
        yield f"wandering {name}: a column moved (wrong)", bool(found.moved)
        yield f"wandering {name}: the label moved (wrong)", found.label.moved
        yield f"wandering {name}: updating pays (wrong)", found.updating_pays
        yield f"wandering {name}: the rule moves (wrong)", found.rule_moves


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--correlation", type=float, default=0.95, help="of neighbouring rows")
    arguments = parser.parse_args()
    rows = arguments.rows
    answers = pd.DataFrame(
        dict([*trials(seed, rows), *wandering_trials(seed, rows, arguments.correlation)])
        for seed in range(arguments.seeds)
    )
    print(f"Times yes, of {arguments.seeds}:\n{answers.sum().to_string()}")


if __name__ == "__main__":
    main()
