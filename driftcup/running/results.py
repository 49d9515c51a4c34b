"""What `driftcup.evaluate` returns."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from driftcup_ingestion import DatasetRecord, printable
from driftcup_scoring import STANDARD, DatasetScore, Scorer, form_for, fragment, headline, section

from .._util.arguments import wrong_kind
from .._util.plotting import new_figure
from .origins import Origin
from .segments import segment_scores

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """One model on one dataset. In Jupyter it shows itself as a report.

    Attributes
    ----------
    record, details
        What the protocol and the scorer noted, as in ``run.json`` and ``batches.json``.
    predictions, labels
        For each test batch, what the model answered and the truth.
    classes
        The name of each class index, if the dataset has them.
    model
        The model, or the estimator's last clone, as it predicted the last batch.
    decisions
        For each test batch, the class indexes that an estimator's own ``predict`` chose; or None.
    origin
        Where the test rows came from, for `to_frame` and `by`.
    """

    record: DatasetRecord
    details: DatasetScore
    predictions: list[np.ndarray]
    labels: list[np.ndarray]
    classes: list[str]
    model: Any
    decisions: list[np.ndarray | None]
    origin: Origin

    @property
    def score(self) -> float:
        """The metric's mean over the test batches, as `driftcup.run` gives it."""
        return self.details.score

    @property
    def metric(self) -> str:
        """The metric's name."""
        return self.details.metric

    @property
    def warnings(self) -> list[str]:
        """What to bear in mind about the data, the scores and the model's run."""
        reported = [event for event in self.record.events if event.kind == "warning"]
        places = [f"batch {event.batch}" if event.batch else "training" for event in reported]
        own = [f"{place}: {event.message}" for place, event in zip(places, reported)]
        return self.details.failures() + self.details.warnings + own

    @property
    def batches(self) -> pd.DataFrame:
        """A row per test batch, with the task's other metrics too. NaN is an undefined score."""
        batches = self.record.batches
        scores = self.details.batches
        alarms = self._alarms()
        costs = ("rows", "seconds", "predict_seconds", "update_seconds")
        columns = {
            "score": np.array([batch.score for batch in scores], float),
            **{name: [getattr(batch, name) for batch in batches] for name in costs},
            "alarm": [batch.batch in alarms for batch in batches],
        }
        if self.details.failed:
            columns["cause"] = [batch.outcome()[1] for batch in scores]
        if dates := self.details.dates:
            columns["first"], columns["last"] = (
                pd.to_datetime(ends, errors="coerce") for ends in zip(*dates)
            )
        for name in STANDARD:
            if any(name in batch.others for batch in scores):
                columns[name.removesuffix("_metric")] = [b.others.get(name, np.nan) for b in scores]
        return pd.DataFrame(columns, pd.RangeIndex(1, len(batches) + 1, name="batch"))

    def to_frame(self) -> pd.DataFrame:
        """Return a row per test row, under the table's own index: batch, label and prediction.

        Classes are given as the table has them. Of two, `probability` is the model's score for
        class 1, and of more, for the class that it predicted.
        """
        sizes = list(map(len, self.labels))
        columns = {"batch": np.repeat(np.arange(1, len(sizes) + 1), sizes)}
        labels = np.concatenate(self.labels)
        classes = self.origin.classes
        form = form_for(len(classes))
        scores = [form.scores(own.reshape(len(own), -1), len(own)) for own in self.predictions]
        if not len(classes):
            columns.update(label=labels, prediction=np.concatenate(scores))
            return pd.DataFrame(columns, self.origin.index)
        chosen = np.concatenate(list(map(chosen_classes, scores, self.decisions)))
        shown = 1 if len(classes) == 2 else chosen
        columns.update(label=classes[labels], prediction=classes[chosen])
        columns["probability"] = np.vstack(scores)[np.arange(len(labels)), shown]
        return pd.DataFrame(columns, self.origin.index)

    def by(self, column: Hashable) -> pd.DataFrame:
        """Return the `score` and the `rows` of each value of a column, batch by batch.

        It can be any of the table's, even a dropped one. Fractional numbers are cut into five
        ranges. NaN is an undefined score, as AUC's is where a segment has one class.
        """
        if not isinstance(column, Hashable):
            raise wrong_kind("column", column, "one column's name", "group to_frame() by several")
        scorer = self.origin.scorer()
        answers = [to_score(scorer, *pair) for pair in zip(self.predictions, self.decisions)]
        return segment_scores(column, self.origin.column(column), scorer, answers)

    def plot(self, ax: Axes | None = None, label: str | None = None) -> Axes:
        """Draw the score of each batch, on `ax` if it is given, and shade those with an alarm."""
        ax = ax or new_figure(8, 3).subplots()
        scores = self.batches["score"]
        (line,) = ax.plot(scores, marker="o", label=label)
        for batch in self._alarms():
            ax.axvspan(batch - 0.45, batch + 0.45, color=line.get_color(), alpha=0.1, linewidth=0)
        ax.set(xlabel="test batch", ylabel=self.details.caption, title=self.record.name)
        ax.locator_params(axis="x", integer=True)
        if label:
            ax.legend()
        return ax

    def __repr__(self) -> str:
        return printable(
            "\n".join([headline(self.details), *(f"  warning: {w}" for w in self.warnings[:8])]),
            4000,
        )

    def _repr_html_(self) -> str:
        return fragment(section(self.details))

    def _alarms(self) -> set[int]:
        return {e.batch for e in self.record.events if e.kind == "alarm" and e.batch}


def chosen_classes(scores: np.ndarray, decisions: np.ndarray | None) -> np.ndarray:
    """Return an estimator's own decisions, or else the class with the highest score."""
    return scores.argmax(axis=1) if decisions is None else decisions


def to_score(scorer: Scorer, values: np.ndarray, decisions: np.ndarray | None) -> np.ndarray:
    """Return an estimator's own decisions if the metric judges those, or else its `values`."""
    return decisions if scorer.metric.decides and decisions is not None else values
