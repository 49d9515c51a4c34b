"""Run in a copy of this folder. It prints what it found as JSON."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np

import driftcup
from driftcup.cli import main
from driftcup.kit import ROOT
from driftcup_ingestion.settings import Settings
from driftcup_scoring import metrics

LIMITS = {"time_budget": 60, "memory_limit": 2000, "cores": 1, "params": {"sign": 1}}
ACCESS = {"python": sys.executable, "require_isolation": False, "allow_read": []}


def datasets():
    folder = driftcup.prepare(
        file="files/sales.csv",
        target="sold",
        out="new",
        name="sales",
        time="day",
        batches=None,
        every="month",
        train_batches=1,
        metric="auc",
        positive="yes",
        kinds={"shop": "categorical"},
        drop=["note"],
        missing=["?"],
        drop_incomplete=True,
        encoding="utf-8-sig",
        delimiter=",",
        decimal=".",
        dates="day-first",
        anonymise=False,
        shuffle=False,
        seed=0,
        time_budget=60,
        force=True,
        quiet=True,
    )
    drift = {"drift": "abrupt", "drift_at": [50], "noise": 0.1}
    stream = driftcup.generate("sea", "new", rows=90, batches=3, seed=1, name="s", **drift)
    report = driftcup.check(path=folder, quiet=True)
    return {
        "rows": [[len(X), int(y.sum())] for X, y in driftcup.load(folder=stream)],
        "check": [report.ok, report.subject[:4], [(f.level, f.rule) for f in report.findings]],
    }


def run():
    result = driftcup.run("mean_rule", "files/data", "new/run", seed=1, **LIMITS, **ACCESS)
    (record,), (scored,) = result.record.datasets, result.details.datasets
    return {
        "result": [result.ok, result.scores, result.out.name, result.record.seed],
        "record": [record.status, [batch.rows for batch in record.batches], record.events],
        "isolation": sorted(result.record.isolation),
        "versions": result.record.versions["submission"]["python"][0],
        "scored": [scored.metric, scored.failed, [batch.score for batch in scored.batches]],
        "scored record": [scored.record["batches"][0]["rows"], scored.record.get("status")],
        "scored run": [result.details.run.record["params"], result.details.run.hosted],
        "row": sorted(result.details.leaderboard_row()),
    }


def compare():
    entries = ["mean_rule", driftcup.Entry("opposite", "mean_rule", {"sign": -1})]
    ranking = driftcup.compare(entries, "files/data", "files/ranking", seeds=1, workers=1)
    first, best = ranking.runs[0], ranking.standings[0]
    return {
        "ranking": [ranking.ok, ranking.out.name, ranking.batch_scores("sales").shape],
        "first": [first.entry, first.dataset, first.seed, first.key, first.result.score],
        "kept": [first.result.seconds, (ranking.folder(first) / "result.json").exists()],
        "best": [best.entry, best.mean_rank, best.failures, best.cells["sales"].mean],
    }


def extend():
    folder = Path(shutil.copytree(ROOT / "sample_code_submission", "new/extended"))
    (folder / "model.py").rename(folder / "sample.py")
    shutil.copy("plugin/plugin.py", folder / "model.py")
    params = {"detector": "nervous", "strategy": "restart", "search": "stump"}
    result = driftcup.run(folder, "files/data", "new/out", params=params, python=sys.executable)
    return [result.scores, [event.kind for event in result.record.datasets[0].events]]


def host():
    bundle = driftcup.bundle(
        "files/data", "new/cup.zip", platform="codalab", settings="files/cup.settings.yaml"
    )
    packed, kit = driftcup.pack("mean_rule", "new/m.zip", force=True), driftcup.init("new/kit")
    sys.path.append(str(kit / "sample_code_submission"))
    from detectors import DETECTORS

    alarm = DETECTORS["fhddm"](100, 1e-6).first_alarm(np.arange(1000) < 500)
    return [bundle.name, driftcup.check(packed, data="files/data", **LIMITS).ok, alarm]


def others():
    try:
        Settings(time_budget=-1)
    except driftcup.UsageError as error:
        refusal = str(error)
    y = np.array([0, 1, 1])
    accuracy = metrics.METRICS["acc_metric"].function(y, np.eye(2)[[0, 1, 0]])
    return [refusal, accuracy, main(["check", "files/data"]), bool(driftcup.__version__)]


if __name__ == "__main__":
    steps = (datasets, run, compare, extend, host, others)
    print(json.dumps({step.__name__: step() for step in steps}))
