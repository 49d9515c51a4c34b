"""The tables and the figure of docs/paper.md, from a finished comparison."""

import json

import matplotlib.pyplot as plt
import pandas as pd


def facts(comparison):
    """Return a row per run, with what its record and its log say."""
    rows = []
    for run in comparison.runs:
        folder = comparison.folder(run) / "predictions"
        (record,) = json.loads((folder / "run.json").read_text())["datasets"]
        kinds = [event["kind"] for event in record["events"]]
        log = (folder / "logs" / f"{run.dataset}.log").read_text().splitlines()
        trials = [int(line.split()[2]) for line in log if line.startswith("search ")]
        rows.append(
            {
                "strategy": run.entry,
                "dataset": run.dataset,
                "seed": run.seed,
                "score": run.result.score,
                "alarms": kinds.count("alarm"),
                "seconds adapting": sum(batch["update_seconds"] for batch in record["batches"]),
                "searches": len(trials),
                "searches without a model": trials.count(0),
                "successful trials": sum(trials),
                "first predictions": record["batches"][0]["sha256"],
            }
        )
    return pd.DataFrame(rows)


def report(comparison, figure):
    runs = facts(comparison)
    if runs.groupby(["dataset", "seed"])["first predictions"].nunique().max() > 1:
        raise SystemExit("the strategies did not start from the same ensemble")
    for column, digits in (("score", 4), ("alarms", 1), ("seconds adapting", 1)):
        table = runs.pivot_table(column, "strategy", "dataset", sort=False)
        print(f"\n{column}\n{table.round(digits).to_string()}")
    searches = ["searches", "searches without a model", "successful trials"]
    print(f"\n{runs.groupby('dataset')[searches].sum().to_string()}")

    canvas, axes = plt.subplots(2, 3, figsize=(11, 5.5), layout="constrained")
    for dataset, ax in zip(runs["dataset"].unique(), axes.flat):
        scores = comparison.batch_scores(dataset)
        gain = scores.drop(columns="base").sub(scores["base"], axis=0)
        gain.plot(ax=ax, marker="o", markersize=4, title=dataset, legend=False, xticks=gain.index)
        ax.axhline(0, color="grey", linewidth=0.8)
    canvas.supylabel("score minus Base's")
    canvas.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    canvas.savefig(figure, dpi=90)
