"""Measure `driftcup run` with a constant model, against one pyarrow parse of the same files.

usage: python benchmarks/harness.py DATASET [--rounds 3] [--check]

CPU is that of the whole command less the scorer's, and the median of the rounds. Memory is the sum
of the resident sizes of the harness, the supervisor and the child.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path
from statistics import median

import driftcup
from driftcup.kit import ROOT
from measuring import constant_model, measure

PARSE = """
import sys
from pyarrow import csv
options = csv.ReadOptions(autogenerate_column_names=True, use_threads=False)
for path in sys.argv[1:]:
    csv.read_csv(path, options, csv.ParseOptions(delimiter=" "))
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--check", action="store_true", help="measure `driftcup check` too")
    arguments = parser.parse_args()
    data, costs = arguments.dataset, {"first run": [], "later run": [], "--no-cache": []}
    with tempfile.TemporaryDirectory() as temporary:
        scratch, parses, scorings = Path(temporary), [], []
        os.environ["DRIFTCUP_CACHE"], out = str(scratch / "cache"), scratch / "out"
        run = ["-m", "driftcup", "run", constant_model(scratch), "--out", out, "--data"]
        for _ in range(arguments.rounds):
            shutil.rmtree(scratch / "cache", ignore_errors=True)
            parses.append(measure("-c", PARSE, *data.glob("*.data")).cpu)
            for name, found in costs.items():
                found.append(measure(*run, data, *[name] * name.startswith("--")))
            scorer = ROOT / "scoring_program/score.py"
            scorings.append(measure(scorer, data, out / "predictions", scratch / "scores").cpu)
        parse, scoring = median(parses), median(scorings)
        print(f"pyarrow parse  {parse:.1f} s CPU\nscoring        {scoring:.1f} s CPU")
        for name, found in costs.items():
            seconds, cpu, peak = map(median, zip(*found))
            print(
                f"{name:<14} {cpu - scoring:.1f} s CPU, {(cpu - scoring) / parse:.2f} times the "
                f"parse, {peak:.0f} MB, {seconds:.1f} s from start to end"
            )
        if arguments.check:
            print(f"check          {measure('-m', 'driftcup', 'check', data)}")
        print(f"tiny run       {measure(*run, driftcup.generate('sea', scratch, rows=200))}")


if __name__ == "__main__":
    main()
