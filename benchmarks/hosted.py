"""Measure a bundle's ingestion on the stock images' libraries, against one pyarrow parse.

usage: python benchmarks/hosted.py DATASET [--rounds 3]

The model is constant. CPU is that of the whole command, and the median of the rounds.
"""

import argparse
import tempfile
import zipfile
from pathlib import Path
from statistics import median

import driftcup
from driftcup_ingestion.environments.images import IMAGES
from harness import PARSE
from measuring import constant_model, measure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    pythons = {name: image.local_python(print) for name, image in IMAGES.items()}
    with tempfile.TemporaryDirectory() as temporary:
        job = Path(temporary)
        bundle = zipfile.ZipFile(driftcup.bundle(arguments.dataset, job / "b.zip", quiet=True))
        for part in ("ingestion_program", "input_data"):
            zipfile.ZipFile(bundle.open(f"feedback_{part}.zip")).extractall(job / part)
        program, model = job / "ingestion_program", constant_model(job)
        paths = [job / "input_data", job / "output", job / "ref", program, model]
        parses, costs = [], {name: [] for name in pythons}
        for _ in range(arguments.rounds):
            parses.append(measure("-c", PARSE, *arguments.dataset.glob("*.data")).cpu)
            for name, python in pythons.items():
                costs[name].append(measure("-E", program / "ingestion.py", *paths, python=python))
    parse = median(parses)
    print(f"pyarrow parse  {parse:.1f} s CPU")
    for name, found in costs.items():
        _, cpu, peak = map(median, zip(*found))
        print(f"{name:<14} {cpu:.1f} s CPU, {cpu / parse:.2f} times the parse, {peak:.0f} MB")


if __name__ == "__main__":
    main()
