"""scikit-learn's fitted models, as plain functions of rows that have no missing values.

Their own ``predict`` checks its input. That takes longer than predicting a row does, and swaps the
warning filters, which is not safe from several threads.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit, softmax

FEW_ROWS = 30  # up to here, a call of each tree costs more than walking all of them at once


class Layers:
    """A network with rectifiers between its layers. A linear model is one layer."""

    def __init__(
        self, slopes: Sequence[np.ndarray], levels: Sequence[np.ndarray], has_classes: bool
    ) -> None:
        self._layers = [(one.astype(float), level) for one, level in zip(slopes, levels)]
        self._has_classes = has_classes

    def __call__(self, X: np.ndarray) -> np.ndarray:
        values = X.astype(float)  # in single precision, a row's result depends on where it stands
        for depth, (slopes, level) in enumerate(self._layers):
            values = (values.clip(0) if depth else values) @ slopes + level
        if not self._has_classes:
            return values
        return expit(np.hstack([-values, values])) if values.shape[1] == 1 else softmax(values, 1)


class Forest:
    """The mean of a forest's trees."""

    def __init__(self, model: Any, has_classes: bool) -> None:
        self._estimators = model.estimators_
        trees = [estimator.tree_ for estimator in model.estimators_]
        self._roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = []
        for root, tree in zip(self._roots, trees):
            pairs = np.column_stack([tree.children_left, tree.children_right])
            itself = np.arange(tree.node_count)[:, None]  # where a leaf leads
            children.append((root + np.where(pairs < 0, itself, pairs)).astype(np.int32))
        self._children = np.vstack(children)
        self._features = np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32)
        self._thresholds = np.concatenate([tree.threshold for tree in trees])
        self._values = np.vstack([tree.value[:, 0].astype(np.float32) for tree in trees])
        if has_classes:  # older versions keep counts
            self._values /= self._values.sum(axis=1, keepdims=True)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if len(X) > FEW_ROWS:
            X = np.ascontiguousarray(X, np.float32)
            total = np.zeros((len(X), self._values.shape[1]))
            for root, estimator in zip(self._roots, self._estimators):
                total += self._values[root + estimator.apply(X, check_input=False)]
            return total / len(self._roots)
        rows = np.arange(len(X))[:, None]
        nodes = np.tile(self._roots, (len(X), 1))
        while True:
            goes_right = X[rows, self._features[nodes]] > self._thresholds[nodes]
            following = self._children[nodes, goes_right.view(np.int8)]
            if (following == nodes).all():
                return self._values[nodes].mean(axis=1, dtype=float)
            nodes = following
