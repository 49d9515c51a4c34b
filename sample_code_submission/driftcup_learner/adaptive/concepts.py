"""Where the concept changed, which rows still hold, and whether an old concept is back."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..history import History, Rows
from .experiments import Experiments, clearly_lower
from .learners import Predictor, linear, quick_boosting

MAX_CONCEPTS = 8
LEAST_ROWS = 40
# Forgetting must lower the loss by this share, and by this many standard errors.
LEAST_GAIN, LEAST_EVIDENCE = 0.08, 2.5


@dataclass
class Concept:
    """A past concept: a small model of it, and that model's loss while it held."""

    predict: Predictor
    loss: float


def locate_change(losses: np.ndarray) -> int:
    """Return the row from which the loss is most clearly higher than before (by CUSUM)."""
    deviations, before = np.cumsum(losses - losses.mean())[:-1], np.arange(1.0, len(losses))
    return int(np.argmin(deviations / np.sqrt(before * (len(losses) - before)))) + 1


class Concepts:
    """Knows which concept each row of the history belongs to.

    Attributes
    ----------
    current
        The number of the concept that holds now.
    """

    def __init__(self, history: History) -> None:
        self.current = 1
        self._history = history
        self._starts = {0: 1}  # the row at which each stretch began, with its concept
        self._past: dict[int, Concept] = {}

    def rows(self) -> Rows:
        """Return the rows of every stretch of the current concept."""
        rows = self._history.rows
        numbers = self._history.seen - len(rows) + np.arange(len(rows))
        stretch = np.searchsorted(list(self._starts), numbers, side="right") - 1
        chosen = np.array(list(self._starts.values()))[stretch] == self.current
        first = int(chosen.argmax())
        return rows[first:] if chosen[first:].all() else rows[chosen]  # a slice copies nothing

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
        returned = self._recognise(new.thinned(experiments.rows), experiments)
        self._remember(old, experiments)
        self.current = returned or max(*self._starts.values(), *self._past) + 1
        self._starts = {
            row: c for row, c in self._starts.items() if row < self._history.seen - n_new
        }
        self._starts[self._history.seen - n_new] = self.current
        return f"concept {self.current} is {'back' if returned else 'new'}"

    def _recognise(self, new: Rows, experiments: Experiments) -> int | None:
        """Return a past concept whose model does about as well on `new` as in its own day."""
        excess = {
            number: experiments.losses(concept.predict, new).mean() - 1.15 * concept.loss - 0.01
            for number, concept in self._past.items()
            if number != self.current
        }
        best = min(excess, key=excess.__getitem__, default=None)
        return best if best and excess[best] < 0 else None

    def _remember(self, rows: Rows, experiments: Experiments) -> None:
        cut = len(rows) * 3 // 4
        predict, test = experiments.fit(rows[:cut]), rows[cut:].thinned(experiments.rows)
        self._past.pop(self.current, None)
        self._past[self.current] = Concept(predict, float(experiments.losses(predict, test).mean()))
        if len(self._past) > MAX_CONCEPTS:
            del self._past[next(iter(self._past))]


def _best_losses(experiments: Experiments, train: Rows, test: Rows) -> np.ndarray:
    """Return each test row's loss under the better of a tree model and a linear one."""
    fitted = (experiments.fit(train, learner) for learner in (quick_boosting, linear))
    return min((experiments.losses(predict, test) for predict in fitted), key=np.mean)
