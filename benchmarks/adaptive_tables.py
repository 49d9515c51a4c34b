"""Run the comparisons behind the adaptive strategy's tables in docs/benchmarks.md.

usage: python benchmarks/adaptive_tables.py STREAMS OUT {adaptive,peers,generated,ablation}

STREAMS holds the seven streams. Every run has 300 s and one core. The same command resumes.
"""

import argparse
from pathlib import Path

import driftcup
from driftcup import Entry
from driftcup.kit import ROOT
from variants import SUBMISSIONS, frozen_sample, gather

STREAMS = ["chess", "electricity", "flights", "poker", "rl", "stagger", "weather"]
RIVER = Entry("river's forest", SUBMISSIONS / "river_forest")
LIGHTGBM = [
    Entry(f"LightGBM, {keep}", SUBMISSIONS / "lightgbm", {"keep": keep}) for keep in ("last", "all")
]
GENERATED = {
    "sea": ("sea", "abrupt"),
    "hyperplane": ("hyperplane", "gradual"),
    "sea-no-drift": ("sea", "none"),
    "clicks": ("clicks", "recurring"),
}
# Each part is taken away on the datasets where it can act.
ABLATIONS = {
    "electricity": "search half-lives weights constructed",
    "sea": "search alarms fhddm half-lives weights",
    "clicks": "search alarms fhddm recognition half-lives weights class-shares",
    "hyperplane": "search half-lives weights",
}


def generated(folder, names):
    for name in names:
        if not (folder / name).exists():  # seed 0 is the one that the strategy was tuned on
            kind, drift = GENERATED[name]
            driftcup.generate(kind, folder, name=name, drift=drift, seed=1)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("table", choices=["adaptive", "peers", "generated", "ablation"])
    parser.add_argument("--seeds", type=int)
    arguments = parser.parse_args()
    out, table = arguments.out, arguments.table
    adaptive = Entry("adaptive", frozen_sample(out / "sample"))
    data = gather(arguments.streams, STREAMS, out / "streams")
    if table == "adaptive":
        entries = [adaptive]
    elif table == "peers":
        baselines = sorted((ROOT / "baselines").iterdir())
        entries = [RIVER, Entry("FLAML", SUBMISSIONS / "flaml"), *baselines]
    elif table == "generated":
        data = generated(out / "synthetic", GENERATED)
        entries = [adaptive, RIVER, *LIGHTGBM, ROOT / "baselines" / "refit_all"]
    else:
        few = generated(gather(arguments.streams, ["electricity"], out / "few"), GENERATED)
        ablated = frozen_sample(out / "ablated", "ablated.py")
        for name, parts in ABLATIONS.items():
            entries = [Entry(f"no {part}", ablated, {"without": part}) for part in parts.split()]
            print(driftcup.compare(entries, few / name, out / table / name, time_budget=300))
        return
    seeds = arguments.seeds or (3 if table == "adaptive" else 1)
    print(driftcup.compare(entries, data, out / table, seeds=seeds, time_budget=300))


if __name__ == "__main__":
    main()
