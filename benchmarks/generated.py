"""The generated streams of the adaptive strategy's tables. It was not tuned on these seeds."""

import pandas as pd
from river.datasets.synth import RandomRBFDrift

import driftcup

RECIPES = {
    "sea": {"kind": "sea", "drift": "abrupt"},
    "hyperplane": {"kind": "hyperplane", "drift": "gradual"},
    "sea-no-drift": {"kind": "sea", "drift": "none"},
    "clicks": {"kind": "clicks", "drift": "abrupt"},
    "tiny-hyperplane": {"kind": "hyperplane", "drift": "gradual", "rows": 600},
    "tiny-stagger": {
        "kind": "stagger",
        "drift": "recurring",
        "rows": 1000,
        "drift_at": [250, 550, 750],
    },
}


def generate_all(folder):
    """Write the streams that `folder` does not have yet."""
    for name, recipe in RECIPES.items():
        if not (folder / name).exists():
            driftcup.generate(out=folder, name=name, seed=1, **recipe)
    if not (folder / "many-classes").exists():
        moving_clusters(folder, "many-classes")
    return folder


def moving_clusters(folder, name):
    """Write 6,000 rows from 120 Gaussian clusters that move, with labels out of 48."""
    stream = RandomRBFDrift(
        seed_model=1,
        seed_sample=1,
        n_classes=48,
        n_centroids=120,
        n_drift_centroids=120,
        change_speed=0.0005,
    )
    table = pd.DataFrame([{**row, "label": label} for row, label in stream.take(6000)])
    driftcup.prepare(table, target="label", out=folder, name=name)
