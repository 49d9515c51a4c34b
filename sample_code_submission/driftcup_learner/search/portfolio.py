"""A search without auto-sklearn: a fixed few scikit-learn models. It runs on any Python."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..history import Layout, Rows
from ..objectives import task_for
from .ensemble import Member, select_greedily
from .preprocessing import Encoder

CELLS_PER_SECOND = 30_000


class Portfolio:
    """Fits up to `trials` of its candidates, in order, while time lasts."""

    least_seconds = 1.0

    def __init__(self, info: Any, layout: Layout, trials: int) -> None:
        self._info, self._layout, self._searches = info, layout, 0
        self._task = task = task_for(info.n_classes, info.metric)
        trees = {"min_samples_leaf": 3, "n_jobs": info.cores, "random_state": info.seed}
        self._candidates = [
            ("random_forest", task.RandomForest(50, **trees)),
            ("linear", task.Linear(max_iter=200)),
            ("extra_trees", task.ExtraTrees(50, **trees)),
        ][:trials]

    def find(self, train: Rows, validation: Rows, seconds: float, warm: bool) -> list[Member]:
        """Return the fitted candidates, best first."""
        deadline = time.monotonic() + seconds / 2
        affordable = max(1000, CELLS_PER_SECOND * seconds / self._layout.width)
        train, validation = train.thinned(affordable), validation.thinned(affordable / 3)
        if len(np.unique(train.y)) < 2:
            return []
        self._searches += 1
        encoder, loss, losses = Encoder(self._layout, train.X), self._task.loss, {}
        for number, (family, classifier) in enumerate(self._candidates, 1):
            gaps = SimpleImputer(strategy="constant", fill_value=0)
            pipeline = make_pipeline(StandardScaler(), gaps, classifier)
            name = f"s{self._searches}.{number}:{family}"
            unfitted = Member(name, encoder, pipeline, np.empty(0), self._info.n_classes)
            member = self.refit(unfitted, train, deadline)
            losses[member] = loss(validation.y, member.predict(validation.X))
            if time.monotonic() > deadline:
                break
        return sorted(losses, key=losses.__getitem__)

    def refit(self, member: Member, rows: Rows, deadline: float) -> Member:
        """Fit a candidate on other rows."""
        pipeline = clone(member.classifier).fit(member.encoder.transform(rows.X), rows.y)
        size = 50 * len(rows) * (20 + 2 * self._task.width)  # about what a forest's nodes take
        return replace(member, classifier=pipeline, classes=self._task.columns(rows.y), size=size)

    def weigh(self, predictions: Sequence[np.ndarray], y: np.ndarray) -> np.ndarray:
        """Select greedily, on the dataset's own metric."""
        return select_greedily(predictions, y, self._task.loss)
