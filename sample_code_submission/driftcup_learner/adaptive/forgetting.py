"""The adaptive strategy's fast members: each is a learner, and a rate of forgetting."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .learners import (
    Fitting,
    Predictor,
    boosting,
    forest,
    level_boosting,
    linear,
    long_boosting,
    network,
    plain_boosting,
    random_boosting,
    shallow_boosting,
)

HALF_LIVES_KEPT = 5
LEAST_HALF_LIFE = 10  # in rows
SMALL_BATCH = 500  # a smaller batch counts as a tenth of the history, up to this many rows


@dataclass(frozen=True)
class Recipe:
    """A learner and how fast it forgets: a row's weight halves every `half_life` batches.

    It serves only tasks whose predictions have at most `widest` columns: 1 for amounts.
    """

    learner: Callable[[Fitting], Predictor]
    half_life: float = np.inf
    widest: float = np.inf

    def draw(self, n_rows: int, batch_size: int, room: int) -> tuple[np.ndarray, np.ndarray]:
        """Choose which rows to learn from, and their weights.

        If there is `room` for fewer, rows are drawn by weight, so that old ones thin out instead
        of ending at a cut.
        """
        batch_size = max(batch_size, min(n_rows // 10, SMALL_BATCH))
        half_life = max(self.half_life * batch_size, LEAST_HALF_LIFE)
        ages = np.arange(int(min(n_rows, HALF_LIVES_KEPT * half_life)))[::-1]
        weights = 0.5 ** (ages / half_life)
        if len(ages) > room:
            chances = np.minimum(1, weights * room / weights.sum())
            drawn = np.random.default_rng(room).random(len(ages)) < chances
            ages, weights = ages[drawn], (weights / chances)[drawn]
        return n_rows - 1 - ages, weights / np.sqrt(weights.mean() * weights.max())


# Where time is short and no vote has been cast, the first ones are served first.
RECIPES = {
    "random-boosting:4": Recipe(random_boosting, 4),
    "long-boosting:6": Recipe(long_boosting, 6, widest=1),
    "linear:all": Recipe(linear),
    "shallow-boosting:all": Recipe(shallow_boosting),
    "boosting:2": Recipe(boosting, 2),
    "forest:2": Recipe(forest, 2),
    "level-boosting:all": Recipe(level_boosting, widest=2),
    "linear:0.4": Recipe(linear, 0.4),
    "plain-boosting:all": Recipe(plain_boosting),
    "boosting:0.3": Recipe(boosting, 0.3),
    "linear:0.1": Recipe(linear, 0.1),
    "random-boosting:0.7": Recipe(random_boosting, 0.7),
    "network:4": Recipe(network, 4),
}
