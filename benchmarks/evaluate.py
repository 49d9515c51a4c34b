"""Measure `driftcup.evaluate` with an idle model, against one LightGBM fit on the same table.

usage: python benchmarks/evaluate.py [--rows 500000] [--check]

Both run on one thread, and the times are CPU seconds. Memory is how far the process's peak rises
during the call, in copies of the table. Each table is measured in a process of its own.
"""

import argparse
import multiprocessing
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import driftcup

COLUMNS = 20
MOST_FITS, MOST_COPIES = 0.25, 1.0


class Idle:
    def fit(self, X, y):
        pass

    def predict(self, X):
        return np.zeros(len(X))

    def update(self, X, y):
        pass


def resident(key):
    return 1024 * int(re.search(rf"{key}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def seconds(call):
    started = time.process_time()
    call()
    return time.process_time() - started


def measure(kind, rows):
    rng = np.random.default_rng(0)
    draw = rng.normal if kind == "floats" else lambda size: rng.integers(0, 10**6, size)
    X = pd.DataFrame({f"x{number}": draw(size=rows) for number in range(COLUMNS)})
    table = X.assign(y=(X["x0"] + X["x1"] > draw(size=rows) * 2).astype(int))
    driftcup.evaluate(Idle, table[:1000], "y")  # which imports all that it needs
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident("VmRSS")
    ours = seconds(lambda: driftcup.evaluate(Idle, table, "y"))
    copies = (resident("VmHWM") - before) / table.memory_usage().sum()
    fit = seconds(lambda: LGBMClassifier(n_jobs=1, verbose=-1).fit(X, table["y"]))
    return ours, fit, copies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--check", action="store_true", help="exit 1 if a limit is passed")
    arguments = parser.parse_args()
    missed = False
    for kind in ("floats", "integers"):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            ours, fit, copies = pool.apply(measure, (kind, arguments.rows))
        print(
            f"{kind}: evaluate {ours:.2f} s, one fit {fit:.2f} s, ratio {ours / fit:.2f} "
            f"(limit {MOST_FITS}); {copies:.2f} copies (limit {MOST_COPIES})"
        )
        missed |= ours > MOST_FITS * fit or copies > MOST_COPIES
    raise SystemExit(arguments.check and missed)


if __name__ == "__main__":
    main()
