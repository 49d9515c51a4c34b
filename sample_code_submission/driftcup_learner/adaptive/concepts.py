"""Where the concept changed, and which rows still hold."""

from __future__ import annotations

import numpy as np

from ..history import History, Rows
from .experiments import Experiments, clearly_lower
from .learners import linear, quick_boosting

LEAST_ROWS = 40
# Forgetting must lower the loss by this share, and by this many standard errors.
LEAST_GAIN, LEAST_EVIDENCE = 0.08, 2.5


def locate_change(losses: np.ndarray) -> int:
    """Return the row from which the loss is most clearly higher than before (by CUSUM)."""
    deviations, before = np.cumsum(losses - losses.mean())[:-1], np.arange(1.0, len(losses))
    return int(np.argmin(deviations / np.sqrt(before * (len(losses) - before)))) + 1


class Concepts:
    """Knows which rows of the history belong to the current concept.

    Attributes
    ----------
    current
        The number of the concept that holds now.
    """

    def __init__(self, history: History) -> None:
        self.current = 1
        self._history = history
        self._start = 0  # the row at which it began

    def rows(self) -> Rows:
        """Return the rows of the current concept."""
        return self._history.rows[self._start - self._history.seen :]

    def examine(self, n_new: int, experiments: Experiments) -> str:
        """Decide whether the newest `n_new` rows follow another concept than those before.

        They do if half of them teach the other half better alone than together with the old rows.
        Return what was decided, or an empty text if the concept stands.
        """
        rows = self.rows()
        if not LEAST_ROWS <= n_new <= len(rows) - LEAST_ROWS:
            return ""
        old, new, half = rows[:-n_new], rows[-n_new:], n_new // 2
        train, test = (
            new[:-half].thinned(experiments.rows / 3),
            new[-half:].thinned(experiments.rows),
        )
        # The old rows get no more than two thirds of the say. They must contradict the new ones,
        # not merely drown them, as they would if only the features had moved.
        alone = _best_losses(experiments, train, test)
        together = _best_losses(experiments, old.thinned(2 * len(train)) + train, test)
        shares = self._history.task.prior(test.y)
        guessing = experiments.losses(lambda X: np.tile(shares, (len(X), 1)), test)
        if alone.mean() >= guessing.mean():  # a run of one label is no concept
            return ""
        if not clearly_lower(alone, together, LEAST_GAIN, LEAST_EVIDENCE):
            return ""
        if experiments.tells_apart(old, new):  # then the members can learn both rules side by side
            return ""
        self.current, self._start = self.current + 1, self._history.seen - n_new
        return f"concept {self.current} is new"


def _best_losses(experiments: Experiments, train: Rows, test: Rows) -> np.ndarray:
    """Return each test row's loss under the better of a tree model and a linear one."""
    fitted = (experiments.fit(train, learner) for learner in (quick_boosting, linear))
    return min((experiments.losses(predict, test) for predict in fitted), key=np.mean)
