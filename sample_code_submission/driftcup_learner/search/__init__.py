"""What a search is: something that yields a pool of fitted models, and can weigh them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ..rows import Rows
from .ensemble import Member


class Search(Protocol):
    """Finds models.

    Attributes
    ----------
    least_seconds
        The shortest time in which a search is worth starting.
    """

    least_seconds: float

    def find(self, train: Rows, validation: Rows, seconds: float, warm: bool) -> list[Member]:
        """Return models fitted on `train`, best on `validation` first. It may find none.

        A `warm` search starts from what meta-learning suggests; any other starts from scratch.
        """

    def refit(self, member: Member, rows: Rows, deadline: float) -> Member:
        """Return a model like one that `find` gave, fitted on other rows by about `deadline`."""

    def weigh(self, predictions: Sequence[np.ndarray], y: np.ndarray) -> np.ndarray:
        """Return ensemble weights for the models that made these predictions."""
