"""Measure the look-ahead audit's verdicts and cost, and what the harness takes for a step.

usage: python benchmarks/steps.py {verdicts,audit,harness} [--check]

verdicts  How often `prepare` chooses steps, on generated tables with and without a leak.
audit     The CPU time of `driftcup prepare` on a million rows, with the audit against without it.
harness   The wall time of a run in steps of one row, against the same run in whole batches.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import driftcup
from audit_tables import FAIR, LEAKY, earlier, options_for, panel

SEEDS = 20
MOST_FALSE, MOST_ADDED, MOST_STEP_MS = 0.05, 0.5, 2.0
PREPARE = """
import sys, driftcup
from driftcup.data import from_table
if sys.argv[1] == "without":
    arrange = from_table.arrange
    from_table.arrange = lambda table, cuts, options, audit: arrange(table, cuts, options, False)
driftcup.prepare("t.csv", "y", "out", time="t", metric="r2", force=True, quiet=True)
"""
IDLE = """
class Model:
    def fit(self, X, y): pass
    def predict(self, X): return [0.0] * len(X)
"""


def gets_steps(table, folder):
    data = driftcup.prepare(table, out=folder, force=True, quiet=True, **options_for(table))
    return any(data.glob("*.steps"))


def verdicts(folder):
    counts = {}
    for make in [*FAIR, *LEAKY]:
        tables = (make(np.random.default_rng(seed)) for seed in range(SEEDS))
        counts[make] = sum(gets_steps(table, folder) for table in tables)
        kind = "fair" if make in FAIR else "leaky"
        print(f"{make.__name__} ({kind}): steps for {counts[make]} of {SEEDS}", flush=True)
    return sum(counts[make] for make in FAIR) <= MOST_FALSE * SEEDS * len(FAIR)


def cpu_seconds(folder, mode):
    before = os.times()
    subprocess.run([sys.executable, "-c", PREPARE, mode], cwd=folder, check=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def audit(folder):
    rng = np.random.default_rng(0)
    y = rng.normal(size=(1000, 1000)).round(3)
    met = True
    copy = earlier(y, 1)
    noise = rng.normal(size=y.shape).round(3)
    leaks = {"no leak": noise, "a copy": copy, "a noisy copy": (copy + noise).round(3)}
    for width, (leak, column) in itertools.product((6, 20), leaks.items()):
        more = {f"x{n}": rng.normal(size=y.shape).round(3) for n in range(width - 6)}
        more["before"] = column
        panel(rng, y, **more).round({"noise": 3}).to_csv(folder / "t.csv", index=False)
        plain, audited = (cpu_seconds(folder, mode) for mode in ("without", "with"))
        print(
            f"{width} columns, {leak}: {plain:.1f} s without the audit, "
            f"{audited:.1f} s with it; it adds {audited / plain - 1:.2f} (limit {MOST_ADDED})"
        )
        met &= audited <= (1 + MOST_ADDED) * plain
    return met


def harness(folder):
    rng = np.random.default_rng(0)
    table = panel(rng, rng.normal(size=(1, 20_000)), "h")
    (folder / "idle").mkdir()
    (folder / "idle/model.py").write_text(IDLE)
    walls, charges = [], []
    for step in ("batch", "time"):
        data = driftcup.prepare(
            table, out=folder / step, step=step, quiet=True, **options_for(table)
        )
        started = time.monotonic()
        result = driftcup.run(folder / "idle", data, folder / "out", quiet=True)
        walls.append(time.monotonic() - started)
        charges.append(result.record.datasets[0].seconds)
    wall, charged = (1000 * (both[1] - both[0]) / 18_000 for both in (walls, charges))
    print(f"a step takes {wall:.2f} ms (limit {MOST_STEP_MS}), of which {charged:.3f} are charged")
    return wall <= MOST_STEP_MS


def main():
    parts = {part.__name__: part for part in (verdicts, audit, harness)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--check", action="store_true", help="exit 1 if a limit is passed")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        met = parts[arguments.part](Path(folder))
    raise SystemExit(arguments.check and not met)


if __name__ == "__main__":
    main()
