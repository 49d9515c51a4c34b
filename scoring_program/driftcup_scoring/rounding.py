"""How much of a score a platform shows. Every further digit could spell out labels."""

from __future__ import annotations

import math

DIGITS = 4
BATCH_DIGITS = 3
LARGEST = 9_999_999_999.0  # that Codabench can store


def decimals(score: float, chance: float, digits: int) -> int:
    """Return `digits`, less one for each place by which the score passes 10.

    Where even the score of `chance` is under 0.01, as with tiny targets, a small score gets more.
    It never has over `digits` + 1 significant ones.
    """
    unit = min(1.0, 100 * abs(chance)) if abs(chance) > 1e-9 else 1.0
    return digits - math.floor(math.log10(max(abs(score), unit)))


def rounded(score: float, chance: float, digits: int) -> float:
    """Round a score to its `decimals`, within what a leaderboard stores. Zero has no sign."""
    return max(-LARGEST, min(round(score, decimals(score, chance, digits)), LARGEST)) + 0.0
