"""How this folder was made, with the code of commit b65bae9. No test runs it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import driftcup


def write_table():
    rng = np.random.default_rng(2)
    rows = 60
    applied = pd.date_range("2024-01-01", periods=rows, freq="2D")
    sector = rng.choice(["corner shop", "café", "health"], rows)
    risk = np.where(sector == "café", 0.8, 0.2)
    table = pd.DataFrame(
        {
            "applied": applied,
            "amount": 100 * rng.integers(10, 200, rows),
            "age": rng.integers(200, 700, rows) / 10,
            "sector": sector,
            "tags": rng.choice(["new", "new,web", "web,100%"], rows),
            "known": applied + pd.to_timedelta(rng.integers(1, 45, rows), "D"),
            "outcome": np.where(rng.random(rows) < risk, "default", "repaid"),
            "grade": rng.choice(["A", "B", "C"], rows),
            "loss": (50 * risk + rng.normal(0, 8, rows)).round(2),
        }
    )
    for column, row in {"age": 7, "sector": 20, "tags": 33, "known": 25}.items():
        table.loc[row, column] = None
    table.to_csv("loans.csv", index=False)


def describe(X, y):
    """Put all that a model can see of a batch into JSON."""
    columns = []
    for name, column in X.items():
        values = [None if pd.isna(value) else value for value in column]
        codes = column.cat.codes.tolist() if column.dtype == "category" else None
        columns.append([name, str(column.dtype), values, codes])
    return {"index": X.index.tolist(), "columns": columns, "y": [str(y.dtype), y.tolist()]}


write_table()
for recipe in json.loads(Path("recipes.json").read_text()):
    driftcup.prepare("loans.csv", **recipe)
driftcup.generate("friedman", "data", rows=32, batches=4, drift_at=[20], time_budget=60)

Path("frames").mkdir()
for info in sorted(Path().rglob("*_public.info")):
    lines = [json.dumps(describe(X, y)) + "\n" for X, y in driftcup.load(info.parent)]
    name = "-".join(info.parent.parts)
    Path("frames", f"{name}.jsonl").write_text("".join(lines))

limits = {"cores": 1, "memory_limit": 2000}
driftcup.run("sector_mean", "data", "run", **limits)
driftcup.run("sector_mean", "data", "failed_run", params={"fail_at": 3}, **limits)
driftcup.run("sector_mean", "phases/final", "final_run", **limits)
entries = ["sector_mean", driftcup.Entry("smooth", "sector_mean", {"smoothing": 50})]
driftcup.compare(entries, "data/regression", "ranking", workers=1, disk_limit=500, no_network=True)
driftcup.inspect("data/delayed", out="inspection")
driftcup.pack("sector_mean", "sector_mean.zip")
driftcup.bundle("data/profit", "cup.zip", settings="cup.settings.yaml")
