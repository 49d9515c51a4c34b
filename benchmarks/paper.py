"""Run the paper's five strategies on its streams, and print the tables of docs/paper.md.

usage: python benchmarks/paper.py STREAMS OUT [--seeds 2] [--workers 1]

STREAMS holds electricity, poker, chess, stagger and rl. The same command resumes.
"""

import argparse
import os
import subprocess
from pathlib import Path

import driftcup
from driftcup import kit
from driftcup_ingestion.environments.choosing import choose_interpreter
from driftcup_ingestion.isolation.cores import claim_cores
from driftcup_ingestion.settings import Settings
from paper_report import report
from variants import frozen_sample, gather

STRATEGIES = ["base", "replacement", "wu-all", "wu-latest", "add-new"]
GIVEN = ["electricity", "poker", "chess", "stagger", "rl"]
BUDGET = 300


def store_first_searches(submission, data, folder, seeds):
    folder.mkdir(exist_ok=True)
    python = choose_interpreter(submission, Settings(), (), print).executable
    for seed in range(seeds):
        for dataset in sorted(data.iterdir()):
            stored = folder / f"{dataset.name}-{seed}.pickle"
            if not stored.exists():
                print(f"first search on {dataset.name}, seed {seed}", flush=True)
                arguments = [kit.ROOT / "ingestion_program", dataset, seed, BUDGET, stored]
                with claim_cores(1, wait=True):
                    subprocess.run(
                        [python, "-B", submission / "model.py", *map(str, arguments)],
                        env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                        check=True,
                    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    data, searches = gather(arguments.streams, GIVEN, out / "data"), out / "searches"
    if not (data / "stagger-inverted").exists():
        driftcup.generate("stagger-inverted", data, rows=70_000)
    submission = frozen_sample(out / "submission", "stored_search.py")
    store_first_searches(submission, data, searches, arguments.seeds)
    comparison = driftcup.compare(
        [driftcup.Entry(name, submission, {"strategy": name}) for name in STRATEGIES],
        data,
        out / "comparison",
        seeds=arguments.seeds,
        workers=arguments.workers,
        time_budget=BUDGET,
        memory_limit=8000,
        params={"searches": str(searches)},
        allow_read=[str(searches)],
    )
    print(comparison)
    report(comparison, out / "gain_over_base.png")


if __name__ == "__main__":
    main()
