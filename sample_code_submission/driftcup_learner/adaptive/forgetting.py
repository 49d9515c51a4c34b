"""Gradual forgetting: older rows get less weight."""

from __future__ import annotations

import numpy as np

from .tuning import Tuning


def draw_rows(
    n_rows: int, batch_size: int, half_life: float, room: int, tuning: Tuning
) -> tuple[np.ndarray, np.ndarray]:
    """Return which of `n_rows` rows to learn from, and their weights.

    A row's weight halves every `half_life` batches. If there is `room` for fewer rows, they are
    drawn by weight, so that old ones thin out instead of ending at a cut.
    """
    smallest_batch = min(n_rows // tuning.small_batch_one_in, tuning.small_batch_rows)
    half_life_rows = max(half_life * max(batch_size, smallest_batch), tuning.min_half_life_rows)
    ages = np.arange(int(min(n_rows, tuning.half_lives_kept * half_life_rows)))[::-1]
    weights = 0.5 ** (ages / half_life_rows)
    if len(ages) > room:
        chances = np.minimum(1, weights * room / weights.sum())
        drawn = np.random.default_rng(room).random(len(ages)) < chances
        ages = ages[drawn]
        weights = (weights / chances)[drawn]
    return n_rows - 1 - ages, weights / np.sqrt(weights.mean() * weights.max())
