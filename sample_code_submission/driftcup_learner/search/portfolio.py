"""A search without auto-sklearn: a fixed few scikit-learn models. It runs on any Python."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..info import Info
from ..layout import Layout
from ..objectives import objective_for
from ..rows import Rows
from .ensemble import Member, select_greedily
from .preprocessing import Encoder

CELLS_PER_SECOND = 30_000


class Portfolio:
    """Fits up to `trials` of its candidates, in order, while time lasts."""

    least_seconds = 1.0

    def __init__(self, info: Info, layout: Layout, trials: int) -> None:
        self._info = info
        self._layout = layout
        self._searches = 0
        self._objective = objective_for(info.n_classes, info.metric)
        trees = {"min_samples_leaf": 3, "n_jobs": info.cores, "random_state": info.seed}
        self._candidates = [
            ("random_forest", self._objective.RandomForest(50, **trees)),
            ("linear", self._objective.Linear(max_iter=200)),
            ("extra_trees", self._objective.ExtraTrees(50, **trees)),
        ][:trials]

    def find(self, train: Rows, validation: Rows, seconds: float, warm: bool) -> list[Member]:
        """Return the fitted candidates, best first."""
        deadline = time.monotonic() + seconds / 2
        affordable = max(1000, CELLS_PER_SECOND * seconds / self._layout.width)
        train = train.thinned(affordable)
        validation = validation.thinned(affordable / 3)
        if len(np.unique(train.y)) < 2:
            return []
        self._searches += 1
        encoder = Encoder(self._layout, train.X)
        losses = {}
        for number, (family, estimator) in enumerate(self._candidates, 1):
            imputer = SimpleImputer(strategy="constant", fill_value=0)
            pipeline = make_pipeline(StandardScaler(), imputer, estimator)
            name = f"s{self._searches}.{number}:{family}"
            unfitted = Member(name, encoder, pipeline, np.empty(0), self._info.n_classes)
            member = self.refit(unfitted, train, deadline)
            losses[member] = self._objective.loss(validation.y, member.predict(validation.X))
            if time.monotonic() > deadline:
                break
        return sorted(losses, key=losses.__getitem__)

    def refit(self, member: Member, rows: Rows, deadline: float) -> Member:
        """Fit a candidate on other rows."""
        pipeline = clone(member.classifier).fit(member.encoder.transform(rows.X), rows.y)
        size = 50 * len(rows) * (20 + 2 * self._objective.width)  # about a forest's bytes
        classes = self._objective.columns(rows.y)
        return replace(member, classifier=pipeline, classes=classes, size=size)

    def weigh(self, predictions: Sequence[np.ndarray], y: np.ndarray) -> np.ndarray:
        """Select greedily, on the dataset's own metric."""
        return select_greedily(predictions, y, self._objective.loss)
