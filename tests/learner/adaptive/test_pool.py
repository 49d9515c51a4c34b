"""Sharing memory among the ensemble's members."""

import numpy as np
from learner_helpers import build

from driftcup_learner.adaptive import pool
from driftcup_learner.adaptive.entities import Horizon
from driftcup_learner.adaptive.learners import learn, linear


def test_members_get_no_more_rows_than_the_memory_holds(monkeypatch):
    model, _ = build(["Categorical"] * 5, 1)
    model.info.memory_limit = 4
    X = np.random.default_rng(0).integers(0, 12, (3000, 5)).astype(float)
    model.history.add(X, (X[:, 0] > 5).astype(int))
    sizes = []
    monkeypatch.setattr(
        pool,
        "learn",
        lambda _, fitting: sizes.append(fitting.X.size) or learn(linear, fitting),
    )
    model.strategy.pool.predict(model.history.rows, X[:10], Horizon(3000), 1000)
    assert 30_000 < max(sizes) < 60_000  # of 180,000 after one-hot encoding
