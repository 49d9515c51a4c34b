"""Measure ingestion and scoring against one pyarrow parse of the same files.

usage: python benchmarks/harness.py DATASET [--repeat 10]

With --repeat, the dataset's test batches are also run that many times over, through links, to
show how time and memory grow. Memory is the sum of the resident sizes of the harness, the keeper
and the child, sampled every 20 ms.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import driftcup
from driftcup.kit import ROOT
from driftcup_ingestion.data.dataset import find_datasets

CONSTANT = """
import numpy as np
class Model:
    def fit(self, X, y): pass
    def predict(self, X): return np.full(len(X), 0.5)
    def update(self, X, y): pass
"""
PARSE = """
import sys
from pyarrow import csv
spaces = csv.ParseOptions(delimiter=" ")
for path in sys.argv[1:]:
    csv.read_csv(path, csv.ReadOptions(autogenerate_column_names=True), spaces)
"""


def measure(*command):
    """Run Python. Return the CPU seconds and peak megabytes of it and all its descendants."""
    before, peak = os.times(), 0
    process = psutil.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            tree = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in tree))
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"{command} failed")
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4]), peak / 2**20


def ingest(data, model, out):
    program = ROOT / "ingestion_program"
    cost = measure(program / "ingestion.py", data, out, data, program, model)
    if json.loads((out / "run.json").read_text())["status"] != "ok":
        sys.exit(f"the run in {out} failed")
    return cost


def repeated(dataset, times, folder):
    folder.mkdir()
    train = [path for batch in dataset.train for path in (batch.path, batch.label_path)]
    for path in dataset.descriptions() + train:
        (folder / path.name).symlink_to(path.resolve())
    for number in range(1, times * len(dataset.batches) - len(dataset.train) + 1):
        batch = dataset.test[number % len(dataset.test)]
        for path in (batch.path, batch.label_path):
            (folder / f"{dataset.name}_test{number}{path.suffix}").symlink_to(path.resolve())
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--repeat", type=int)
    arguments = parser.parse_args()
    (dataset,) = find_datasets(arguments.dataset)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        model, out = scratch / "constant", scratch / "out"
        model.mkdir()
        (model / "model.py").write_text(CONSTANT)

        parse, _ = measure("-c", PARSE, *(batch.path for batch in dataset.batches))
        cpu, peak = ingest(dataset.folder, model, out)
        print(f"pyarrow parse  {parse:.1f} s CPU")
        print(f"ingestion      {cpu:.1f} s CPU, {cpu / parse:.2f} times the parse, {peak:.0f} MB")
        scoring, _ = measure(ROOT / "scoring_program/score.py", dataset.folder, out, scratch)
        print(f"scoring        {scoring:.2f} s CPU", flush=True)
        if arguments.repeat:
            longer = repeated(dataset, arguments.repeat, scratch / "longer")
            long_cpu, long_peak = ingest(longer, model, out)
            print(
                f"{arguments.repeat} times the batches: {long_cpu / cpu:.1f} times the CPU, "
                f"{long_peak / peak:.2f} times the memory"
            )
        tiny = driftcup.generate("sea", scratch, rows=200)
        started = time.perf_counter()
        measure("-m", "driftcup", "run", model, "--data", tiny, "--out", scratch / "tiny")
        print(f"tiny run       {time.perf_counter() - started:.2f} s from start to end")


if __name__ == "__main__":
    main()
