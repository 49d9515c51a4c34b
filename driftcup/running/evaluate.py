"""``driftcup.evaluate``: the protocol on a model in this process, with no sandbox and no files."""

from __future__ import annotations

import os
import warnings
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from driftcup_ingestion import (
    BatchRecord,
    DatasetRecord,
    Echo,
    Progress,
    UsageError,
    progress_printer,
)
from driftcup_scoring import STANDARD, BatchScore, Scorer, read_dataset

from .._util.arguments import wrong_kind
from .._util.keywords import spelt_out
from ..data.options import TableKeywords, TableOptions
from ..data.tables.arrow_tables import Table
from ..kit import PathLike
from .estimators.refitting import (
    Refit,
    Refitting,
    as_estimator,
    check_refit,
    default_refit,
)
from .estimators.structure import comes_from, is_estimator
from .in_process import InProcess
from .limits import make_settings
from .results import Evaluation
from .stream import open_stream

if TYPE_CHECKING:
    from typing_extensions import Unpack


@spelt_out(TableKeywords, TableOptions)
def evaluate(
    model: object,
    data: Table,
    target: str | None = None,
    *,
    refit: Refit | None = None,
    time_feature: bool | None = None,
    metric: PathLike | None = None,
    label_delay: int | None = None,
    time_budget: float | None = None,
    seed: int = 0,
    params: dict[str, Any] | None = None,
    cores: int | None = None,
    trusted: bool = False,
    quiet: bool = True,
    **options: Unpack[TableKeywords],
) -> Evaluation:
    """Take a model through a stream in this process, and score it as `run` would.

    Parameters
    ----------
    model
        A ``Model`` class, a function that returns a model, an object with a model's methods, or an
        estimator, which is cloned: any with scikit-learn's methods, or one of river's. What it
        raises reaches the caller.
    data
        One dataset's folder. With `target`, a table instead: a file, a pandas or polars DataFrame,
        or an Arrow table. It is cut into batches as in `prepare`. With `final_from`, it is the
        feedback phase that is played.
    target
        A table's column of labels.
    refit
        For an estimator: fit it again after each batch on so many of the last batches, on
        ``"all"`` (the default) or never (0); or update it with ``"partial_fit"``, which is the
        default for those of `driftcup_learner` and river.
    time_feature
        For an estimator: whether the `time` column is one of its features. Default: only if it is
        a pipeline that names the column.
    metric, label_delay, time_budget
        Default: the dataset's own. ``info.time_left()`` counts down, but an overrun only warns.
        A table's task is regression if the metric, or else the estimator, is for regression.
    seed, params, cores
        Given to the model in its ``info``.
    trusted
        Run a dataset's own metric even where it cannot be confined.
    quiet
        With False, print each column's kind and a line for each batch.
    **options
        How to read a table and cut it into batches: see `prepare`.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import LogisticRegression
    >>> frame = pd.DataFrame({"x": [0, 1] * 200, "y": [0, 1] * 100 + [1, 0] * 100})
    >>> result = driftcup.evaluate(LogisticRegression(), frame, target="y", batches=4, refit=1)
    >>> result.batches["score"].tolist()
    [1.0, -1.0, 1.0]
    """
    echo = progress_printer(quiet)
    settings = make_settings(
        time_budget=time_budget, seed=seed, params=params, cores=cores, trusted=trusted
    )
    estimator = as_estimator(model)
    _check_arguments(model, estimator, refit, time_feature, params)
    chosen = TableOptions.of(
        target=target,
        metric=metric,
        label_delay=label_delay,
        seed=seed,
        time_budget=time_budget,
        **options,
    )
    stream = open_stream(data, chosen, trusted, estimator, echo)
    maker = model
    if estimator is not None:
        how = default_refit(estimator) if refit is None else refit
        inputs = stream.inputs
        maker = partial(
            Refitting, estimator=estimator, refit=how, inputs=inputs, time_feature=time_feature
        )
    record = stream.record(settings)
    player = InProcess(lambda: maker)
    keeper = _ScoreKeeper(stream.scorer, record, player, echo)
    stream.play(player, settings, record, keeper)
    played = player.model
    if record.seconds > (budget := record.time_budget):
        overrun = f"the model took {record.seconds:.1f} s, over its time budget of {budget:.4g} s"
        warnings.warn(f"{overrun}; `driftcup run` would have stopped it", stacklevel=3)
    notes = stream.notes
    if is_estimator(played) and not any(event.kind == "no-update" for event in record.events):
        name = type(played).__name__
        notes.append(f"{name} has no update, so it learnt only once; an instance would be refitted")
    details = stream.scorer.average(keeper.scores, read_dataset(asdict(record)), notes)
    for line in details.failures()[:5]:
        warnings.warn(line, stacklevel=3)
    return Evaluation(
        record=record,
        details=details,
        predictions=keeper.predictions,
        labels=[y.astype(stream.scorer.task.label_type) for y in stream.scorer.labels],
        classes=stream.classes,
        model=played if estimator is None else played.fitted,
        decisions=keeper.decisions,
        origin=stream.origin,
    )


def _check_arguments(
    model: object, estimator: Any, refit: Refit | None, time_feature: bool | None, params: object
) -> None:
    if isinstance(model, (str, os.PathLike)):
        remedy = "for a submission's folder, call driftcup.run(folder, data, debug=True)"
        raise wrong_kind("model", model, "a model in Python", remedy)
    if not (callable(model) or hasattr(model, "fit") or estimator is not None):
        remedy = "the call is driftcup.evaluate(model, data)"
        raise wrong_kind("model", model, "a class, a function or an object with fit", remedy)
    if estimator is not None and params:
        raise UsageError("params is for a Model's info; give an estimator's to its constructor")
    if estimator is not None and refit is not None:
        check_refit(estimator, refit)
    if estimator is None and refit is not None:
        raise UsageError(
            "refit is for a scikit-learn estimator, made as in evaluate(LGBMClassifier(), ...); "
            "any other model learns in its own update method"
        )
    if time_feature is False and (estimator is None or comes_from("driftcup_learner", estimator)):
        raise UsageError("this model always gets the time column; to hide it, name it in drop")


@dataclass
class _ScoreKeeper:
    """The sink: scores each batch, and keeps its predictions."""

    scorer: Scorer
    record: DatasetRecord
    player: InProcess
    echo: Echo
    scores: list[BatchScore] = field(default_factory=list)
    predictions: list[np.ndarray] = field(default_factory=list)
    decisions: list[np.ndarray | None] = field(default_factory=list)

    def __post_init__(self) -> None:
        scores = self.scores  # a cycle through self would keep a confined metric's process alive
        self._progress = Progress(self.echo, score_batch=lambda *_: scores[-1].outcome())

    def answered(self, batch: BatchRecord, values: np.ndarray) -> None:
        model = self.player.model
        decisions = model.take_decisions() if isinstance(model, Refitting) else None
        self.scores.append(self._score(batch.batch, values, decisions))
        self.decisions.append(decisions)
        self.predictions.append(values)
        self._progress.answered(self.record, batch.batch, values)

    def finished(self, batch: int) -> None:
        self._progress.step(self.record, batch)

    def _score(self, number: int, values: np.ndarray, decisions: np.ndarray | None) -> BatchScore:
        """Score an estimator's own `decisions` under each metric of decisions, else its scores."""
        scored = self.scorer.score(number, values)
        if decisions is None:
            return scored
        decided = self.scorer.score(number, decisions)
        own = {name: value for name, value in decided.others.items() if STANDARD[name].decides}
        main = decided if self.scorer.metric.decides else scored
        return replace(main, others={**scored.others, **own})
