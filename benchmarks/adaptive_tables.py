"""Run the comparisons behind the tables of docs/adaptive.md.

STREAMS holds the real streams. Every run has one core, and 300 s. The same command resumes.
"""

import argparse
from pathlib import Path

import driftcup
from driftcup import Entry
from driftcup.kit import ROOT
from generated import generate_all
from variants import SUBMISSIONS, frozen_sample, gather

STREAMS = ["chess", "electricity", "flights", "poker", "rl", "stagger", "weather"]
FURTHER = ["luxembourg", "outdoor", "phishing"]
RIVER = Entry("river's forest", SUBMISSIONS / "river_forest")
FLAML = Entry("FLAML", SUBMISSIONS / "flaml")
LIGHTGBM = Entry("LightGBM, last batch", SUBMISSIONS / "lightgbm", {"keep": "last"})
BASELINES = sorted((ROOT / "baselines").iterdir())
REFIT_ALL = ROOT / "baselines" / "refit_all"
# Each part is taken away on the datasets where it can act.
ABLATIONS = {
    "electricity": "search alarms fhddm half-lives weights steadiness constructed",
    "poker": "search shift-test steadiness",
    "sea": "search alarms fhddm half-lives weights",
    "hyperplane": "search alarms fhddm half-lives weights",
    "clicks": "search alarms fhddm half-lives weights steadiness class-shares",
    "tiny-stagger": "search alarms fhddm half-lives weights",
}


def ablate(real, synthetic, out):
    ablated = frozen_sample(out / "ablated", "ablated.py")
    for name, parts in ABLATIONS.items():
        entries = [Entry(f"no {part}", ablated, {"without": part}) for part in parts.split()]
        data = (real if name in STREAMS else synthetic) / name
        print(driftcup.compare(entries, data, out / "ablation" / name, time_budget=300))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("table", choices=["real", "further", "generated", "ablation"])
    parser.add_argument("--peers", action="store_true", help="run the peers in adaptive's place")
    arguments = parser.parse_args()
    out, table = arguments.out, arguments.table
    if table == "generated":
        data = generate_all(out / "synthetic")
    else:
        names = FURTHER if table == "further" else STREAMS
        data = gather(arguments.streams, names, out / table / "data")
    if table == "ablation":
        ablate(data, generate_all(out / "synthetic"), out)
        return
    if not arguments.peers:
        entries = [Entry("adaptive", frozen_sample(out / "sample"))]
    elif table == "real":
        entries = [RIVER, FLAML, *BASELINES]
    else:
        entries = [RIVER, FLAML, LIGHTGBM, REFIT_ALL]
    results = out / table / ("peers" if arguments.peers else "adaptive")
    print(driftcup.compare(entries, data, results, time_budget=300))


if __name__ == "__main__":
    main()
