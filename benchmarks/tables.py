"""The sample submission beside LightGBM and extra trees, on a folder of tables in time order.

Each table is a ``NAME.csv.gz`` whose label is ``target``. It is cut into ten batches, and scored
by 2·AUC - 1 if it has two classes, by R² if it has over 30 values, and otherwise by accuracy.
The same command resumes.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import driftcup
from driftcup import Entry
from variants import SUBMISSIONS, frozen_sample

PEERS = [
    Entry(f"{learner}, {keep}", SUBMISSIONS / "peers", {"learner": learner, "keep": keep})
    for learner in ("lightgbm", "trees")
    for keep in (3, "all")
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--label-delay", type=int, default=0)
    parser.add_argument("--time-budget", type=float, default=120)
    parser.add_argument("--peers", action="store_true", help="run the peers too")
    parser.add_argument("--searches", action="store_true", help="run two other searches too")
    parser.add_argument("--without", nargs="+", metavar="PART", help="run only these ablations")
    arguments = parser.parse_args()
    out, delay, budget = arguments.out, arguments.label_delay, arguments.time_budget
    data = out / f"data-{delay}"
    for path in sorted(arguments.tables.glob("*.csv.gz")):
        if not (data / path.name.removesuffix(".csv.gz")).exists():
            count = pd.read_csv(path, usecols=["target"])["target"].nunique()
            metric = "auc" if count == 2 else "r2" if count > 30 else "acc"
            driftcup.prepare(path, "target", data, metric=metric, label_delay=delay, quiet=True)
    entries = [Entry("adaptive", frozen_sample(out / "sample")), *PEERS * arguments.peers]
    if arguments.searches:
        ablated = frozen_sample(out / "ablated", "ablated.py")
        entries.append(Entry("no search", ablated, {"without": "search"}))
        entries.append(Entry("richer search", frozen_sample(out / "richer", "richer_search.py")))
    if arguments.without:
        ablated = frozen_sample(out / "ablated", "ablated.py")
        entries = [Entry(f"no {part}", ablated, {"without": part}) for part in arguments.without]
    ranking = driftcup.compare(entries, data, out / f"{delay}-{budget:g}", time_budget=budget)
    scores = pd.DataFrame((run.dataset, run.entry, run.result.score) for run in ranking.runs)
    print(scores.pivot(index=0, columns=1, values=2).round(3).to_string())
    for line in ranking.standings:
        runs = [run for run in ranking.runs if run.entry == line.entry]
        records = ((ranking.folder(run) / "predictions/run.json").read_text() for run in runs)
        fallen = sum(record.count("so this batch gets the") for record in records)
        print(
            f"{line.entry}: mean {np.mean([run.result.score for run in runs]):.3f} in "
            f"{line.seconds:.0f} s, {line.failures} failures, {fallen} batches without a model"
        )


if __name__ == "__main__":
    main()
