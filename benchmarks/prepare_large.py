"""Measure `driftcup prepare` on a CSV of 80 columns: 40 of numbers, 38 of text, a date, a label.

usage: python benchmarks/prepare_large.py [ROWS=2000000]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from measuring import measure

PIECE = 100_000


def write_table(path, rows):
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, PIECE):
            size = min(PIECE, rows - start)
            columns = {f"n{i}": rng.normal(size=size).round(4) for i in range(40)}
            for i, levels in enumerate(np.geomspace(3, 1e6, 38).astype(int)):
                ids = pa.array(rng.integers(0, levels, size)).cast(pa.string())
                columns[f"c{i}"] = pc.binary_join_element_wise("id", ids, "")
            columns["date"] = (1_700_000_000 + rng.integers(0, 10**7, size)).astype("datetime64[s]")
            columns["label"] = rng.integers(0, 2, size)
            csv.write_csv(pa.table(columns), file, csv.WriteOptions(include_header=not start))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch) / "large.csv"
        write_table(table, int(sys.argv[1]) if sys.argv[1:] else 2_000_000)
        options = ["--target", "label", "--time", "date", "--out", scratch]
        cost = measure("-m", "driftcup", "prepare", table, *options)
        print(f"{table.stat().st_size / 2**20:.0f} MB of CSV: {cost}")
