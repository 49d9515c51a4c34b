"""Where the concept (the rule that links features to labels) changed, and which rows follow it."""

from __future__ import annotations

import numpy as np

from ..history import History
from ..rows import Rows
from .experiments import Experiments
from .learners import boosting, linear
from .tuning import Tuning


def locate_change(losses: np.ndarray) -> int:
    """Return the row from which the loss is most clearly higher than before (by CUSUM)."""
    deviations = np.cumsum(losses - losses.mean())[:-1]
    before = np.arange(1.0, len(losses))
    return int(np.argmin(deviations / np.sqrt(before * (len(losses) - before)))) + 1


class Concepts:
    """Knows which rows of the history belong to the current concept.

    Attributes
    ----------
    current
        The number of the current concept. The first is 1.
    """

    def __init__(self, history: History, tuning: Tuning) -> None:
        self.current = 1
        self._history = history
        self._tuning = tuning
        self._start = 0  # the row at which the current concept began

    def rows(self) -> Rows:
        """Return the rows of the current concept."""
        return self._history.rows[self._start - self._history.seen :]

    def begin(self, number: int, n_rows: int) -> None:
        """Start a concept that consists of the newest `n_rows` rows."""
        self.current = number
        self._start = self._history.seen - n_rows

    def has_changed(self, n_new: int, experiments: Experiments) -> bool:
        """Tell whether the newest `n_new` rows follow another concept than those before.

        They do if their first part predicts the rest better alone than together with the old rows.
        """
        tuning = self._tuning
        rows = self.rows()
        if not tuning.min_concept_rows <= n_new <= len(rows) - tuning.min_concept_rows:
            return False
        old = rows[:-n_new]
        new = rows[-n_new:]
        n_test = n_new // tuning.concept_test_one_in
        train = new[:-n_test].thinned(experiments.n_rows / tuning.concept_train_one_in)
        test = new[-n_test:].thinned(experiments.n_rows)
        alone = _best_losses(experiments, train, test)
        some_old = old.thinned(tuning.old_rows_per_new * len(train))
        together = _best_losses(experiments, some_old + train, test)
        prior = self._history.objective.prior(test.y)
        guessing = experiments.losses(lambda X: np.tile(prior, (len(X), 1)), test)
        if alone.mean() >= guessing.mean():  # a run of one label is no concept
            return False
        if not self._is_clearly_lower(alone, together):
            return False
        # If the features show which period a row is from, the members can learn both rules.
        return not experiments.tells_apart(old, new)

    def _is_clearly_lower(self, losses: np.ndarray, others: np.ndarray) -> bool:
        gains = others - losses
        if len(gains) < self._tuning.min_forgetting_losses:  # under AUC, one for each rare row
            return False
        worthwhile = self._tuning.min_forgetting_gain * others.mean()
        significant = self._tuning.min_forgetting_evidence * gains.std() / len(gains) ** 0.5
        return bool(gains.mean() > max(worthwhile, significant))


def _best_losses(experiments: Experiments, train: Rows, test: Rows) -> np.ndarray:
    """Return each test row's loss under the better of a tree model and a linear one."""
    fitted = (experiments.fit(train, learner) for learner in (boosting, linear))
    return min((experiments.losses(predict, test) for predict in fitted), key=np.mean)
