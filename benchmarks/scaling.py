"""How time and memory grow with ten times the rows, in ten batches and in batches of 100.

usage: python benchmarks/scaling.py
"""

import os
import tempfile
from pathlib import Path

from driftcup.kit import ROOT
from measuring import constant_model, measure
from prepare_large import write_table

SIZES = {
    "ten batches": ((100_000, 10), (1_000_000, 10)),
    "small batches": ((20_000, 200), (200_000, 2000)),
}


def costs(rows, batches):
    with tempfile.TemporaryDirectory() as temporary:
        here = Path(temporary)
        os.environ["DRIFTCUP_CACHE"] = str(here / "cache")
        write_table(here / "t.csv", rows)
        columns = ["--target", "label", "--time", "date", "--batches", batches]
        verbs = {
            "prepare": [here / "t.csv", *columns, "--out", here],
            "run": [constant_model(here), "--data", here / "t", "--out", here / "out"],
            "check": [here / "t"],
            "bundle": ["--data", here / "t", "--out", here / "cup.zip"],
        }
        found = {verb: measure("-m", "driftcup", verb, *rest) for verb, rest in verbs.items()}
        folders = here / "t", here / "out/predictions", here / "scores"
        return {**found, "report": measure(ROOT / "scoring_program/score.py", *folders)}


if __name__ == "__main__":
    for name, sizes in SIZES.items():
        small, large = (costs(*size) for size in sizes)
        for verb, cost in large.items():
            cpu, memory = cost.cpu / small[verb].cpu, cost.megabytes / small[verb].megabytes
            print(f"{name}, {verb}: {cpu:.1f} times the CPU, {memory:.1f} the memory ({cost})")
