"""What a strategy is: the part that predicts, and that answers the detector's alarms."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from .history import History
from .plan import Plan
from .search import Search


class Strategy(ABC):
    """Learns from the `history`, with the models of a `search`, at the pace of a `plan`.

    Attributes
    ----------
    delta
        The detector's δ, unless the user sets one.
    """

    delta: float

    def __init__(self, info: Any, history: History, plan: Plan, search: Search) -> None:
        self.info, self.history, self.plan, self.search = info, history, plan, search

    @abstractmethod
    def start(self) -> None:
        """Learn from the training data."""

    @abstractmethod
    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return each class's probability."""

    @abstractmethod
    def carry_on(self) -> None:
        """Take in a batch that raised no alarm."""

    @abstractmethod
    def adapt(self) -> None:
        """Take in a batch that raised an alarm."""

    def fall_back(self, X: np.ndarray, reason: str) -> np.ndarray:
        """Return the class shares, and say so."""
        self.info.report("warning", f"{reason}, so this batch gets the class shares")
        return self.history.prior(len(X))

    def correct(self, probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the detector's input: one bit per row."""
        return probabilities.argmax(axis=1) == y
