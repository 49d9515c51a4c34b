"""Run the paper's five strategies on its streams, and print the tables of docs/paper.md.

usage: python benchmarks/paper/tables.py STREAMS OUT [--seeds 2] [--workers 1]

STREAMS holds electricity, poker, chess, stagger and rl. The same command resumes.
"""

import argparse
import os
import shutil
import subprocess
from pathlib import Path

import driftcup
from driftcup import kit
from driftcup_ingestion.cores import claim_cores
from driftcup_ingestion.ingest import choose_interpreter
from driftcup_ingestion.settings import Settings

STRATEGIES = ["base", "replacement", "wu-all", "wu-latest", "add-new"]
GIVEN = ["electricity", "poker", "chess", "stagger", "rl"]
BUDGET = 300


def gather_data(streams, folder):
    for name in GIVEN:
        if not (folder / name).exists():
            shutil.copytree(streams / name, folder / name)
    if not (folder / "stagger-inverted").exists():
        driftcup.generate("stagger-inverted", folder, rows=70_000)


def copy_submission(folder):
    """Freeze the submission in OUT, so that a resumed benchmark measures the same code."""
    if not folder.exists():
        shutil.copytree(kit.ROOT / "sample_code_submission", folder)
        (folder / "model.py").rename(folder / "sample.py")
        shutil.copy(Path(__file__).with_name("stored_search.py"), folder / "model.py")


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
    data, submission, searches = out / "data", out / "submission", out / "searches"
    gather_data(arguments.streams, data)
    copy_submission(submission)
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
    from findings import report

    report(comparison, searches)


if __name__ == "__main__":
    main()
