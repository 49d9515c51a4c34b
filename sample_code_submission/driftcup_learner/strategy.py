"""What a strategy is: the part that predicts, and that answers the detector's alarms."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from .history import History
from .info import Info
from .pending import Predictions
from .plan import Plan
from .roster import Roster, Voter
from .search import Search


class Strategy(ABC):
    """Learns from the `history`, with the models of a `search`, at the pace of a `plan`.

    Attributes
    ----------
    delta
        The detector's δ, unless the user sets one.
    stacks_windows
        Whether FHDDM, unless the user sets it up, is the stacked one.
    reads_words
        Whether it learns from the words of free text.
    least_budget_to_search
        The seconds below which auto-sklearn would cost more than it could bring.
    """

    delta: float
    stacks_windows = False
    reads_words = False
    least_budget_to_search = 0.0

    def __init__(self, info: Info, history: History, plan: Plan, search: Search) -> None:
        self.info = info
        self.history = history
        self.plan = plan
        self.search = search

    @abstractmethod
    def start(self) -> None:
        """Learn from the training data."""

    @abstractmethod
    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return each class's probability, or the standardised numeric target, as a matrix."""

    @abstractmethod
    def carry_on(self) -> None:
        """Take in a batch that raised no alarm."""

    @abstractmethod
    def adapt(self) -> None:
        """Take in a batch that raised an alarm."""

    def prepare(self, typical: np.ndarray, batch_size: int) -> Roster:
        """Return the members for a batch that comes in steps. By default `predict` gets each step.

        The batch is not known yet. It is expected to have `batch_size` rows like the `typical`.
        """
        return Roster([Voter(type(self).__name__, 1.0, self.predict)])

    def member_predictions(self) -> Predictions:
        """Return each member's predictions for the last batch, to get them back in `recall`."""
        return {}

    def recall(self, predictions: Predictions) -> None:  # noqa: B027
        """Take back `member_predictions`, for the rows whose labels have just come."""

    def fall_back(self, X: np.ndarray, reason: str) -> np.ndarray:
        """Return the class shares or the target's mean, and say so."""
        self.warn_of_prior(reason)
        return self.history.prior(len(X))

    def warn_of_prior(self, reason: str, who_gets: str = "this batch gets") -> None:
        """Say that rows get the class shares or the target's mean."""
        prior = "class shares" if self.info.n_classes else "target's mean"
        self.info.report("warning", f"{reason}, so {who_gets} the {prior}")

    def correct(self, probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the detector's input: one bit per row."""
        return self.history.objective.correct(probabilities, y, self.history.rows.y)

    def take_expected(self) -> np.ndarray:
        """Hand over the detector's bits from a trial on held-out rows, if there has been one."""
        return np.empty(0, dtype=bool)

    def watched(self, y: np.ndarray) -> np.ndarray:
        """Return the rows whose bits the detector reads."""
        return np.arange(len(y))
