"""``driftcup.evaluate``: the protocol on a model in this process, with no sandbox and no files."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from driftcup.data.in_memory import hold_in_memory
from driftcup.data.writer import DEFAULT_TIME_BUDGET
from driftcup_ingestion import (
    BatchReader,
    BatchRecord,
    BatchSource,
    DatasetRecord,
    Echo,
    Progress,
    Referee,
    SubmissionError,
    UsageError,
    blank_record,
    progress_printer,
)
from driftcup_scoring import BatchScore, Scorer, read_dataset

from .._util.arguments import wrong_kind
from .._util.keywords import spelt_out
from ..data.from_table import table_datasets
from ..data.opening import open_one
from ..data.options import TableKeywords, TableOptions
from ..data.overrides import dataset_path, with_overrides
from ..kit import PathLike
from .estimators import Refit, Refitting, check_refit, default_refit, is_estimator, is_regressor
from .in_process import InProcess, begin_record
from .limits import make_settings
from .results import Evaluation

if TYPE_CHECKING:
    from typing_extensions import Unpack


@spelt_out(TableKeywords, TableOptions)
def evaluate(
    model: object,
    data: PathLike | pd.DataFrame,
    target: str | None = None,
    *,
    refit: Refit | None = None,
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
        A ``Model`` class, a function that returns a model, an object with a model's methods, or a
        scikit-learn estimator, which is cloned. What it raises reaches the caller.
    data
        One dataset's folder. With `target`, a DataFrame or a table's file instead, which is cut
        into batches by `name` and the options after it, as in `prepare`. With `final_from`, it
        is the feedback phase that is played.
    refit
        For an estimator: fit it again after each batch on so many of the last batches, on
        ``"all"`` (the default) or never (0); or update it with ``"partial_fit"``, which is the
        default for those of `driftcup_learner`.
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
    load = _loader(model, refit, params)
    if not metric and target is not None and is_regressor(model):
        metric = "r2"
    chosen = TableOptions.of(
        target=target,
        metric=metric,
        label_delay=label_delay,
        seed=seed,
        time_budget=time_budget,
        **options,
    )
    source, scorer, classes, notes = _open(data, chosen, trusted, echo)
    budget = settings.time_budget or source.header.time_budget or DEFAULT_TIME_BUDGET
    record = blank_record(source.header, source.n_test, replace(settings, time_budget=budget))
    referee = Referee(source, record, begin_record("", settings, [record]))
    sink = _ScoreKeeper(scorer, record, echo)
    with closing(InProcess(load)) as player:
        try:
            referee.play(player, player.clock, sink)
        except SubmissionError as failure:
            raise UsageError(f"{referee.place}: {failure}") from None
        except Exception as error:
            if hasattr(error, "add_note"):  # Python 3.11 on
                error.add_note(f"driftcup.evaluate was in {referee.place}")
            raise
    if record.seconds > budget:
        overrun = f"the model took {record.seconds:.1f} s, over its time budget of {budget:.4g} s"
        warnings.warn(f"{overrun}; `driftcup run` would have stopped it", stacklevel=3)
    if is_estimator(player.model) and not any(e.kind == "no-update" for e in record.events):
        name = type(player.model).__name__
        notes.append(f"{name} has no update, so it learnt only once; an instance would be refitted")
    details = scorer.average(sink.scores, read_dataset(asdict(record)), notes)
    for line in details.failures()[:5]:
        warnings.warn(line, stacklevel=3)
    labels = [y.astype(scorer.task.label_type) for y in scorer.labels]
    final = player.model.fitted if is_estimator(model) else player.model
    return Evaluation(record, details, sink.predictions, labels, classes, final)


def _loader(model: object, refit: Refit | None, params: object) -> Callable[[], Any]:
    """Return what gives the driver its ``Model``."""
    if isinstance(model, (str, os.PathLike)):
        remedy = "for a submission's folder, call driftcup.run(folder, data, debug=True)"
        raise wrong_kind("model", model, "a model in Python", remedy)
    if not callable(model) and not hasattr(model, "fit"):
        remedy = "the call is driftcup.evaluate(model, data)"
        raise wrong_kind("model", model, "a class, a function or an object with fit", remedy)
    if is_estimator(model):
        if params:
            raise UsageError("params is for a Model's info; give an estimator's to its constructor")
        how = default_refit(model) if refit is None else refit
        check_refit(model, how)
        return lambda: lambda info: Refitting(info, model, how)
    if refit is not None:
        raise UsageError(
            "refit is for a scikit-learn estimator, made as in evaluate(LGBMClassifier(), ...); "
            "any other model learns in its own update method"
        )
    return lambda: model


def _open(
    data: object, options: TableOptions, trusted: bool, echo: Echo
) -> tuple[BatchSource, Scorer, list[str], list[str]]:
    """Return the batches, their scorer, the classes' names, and notes on how a table was read."""
    if not (path := dataset_path(data, options)):
        # Nothing is published, and the same call must give the same aliases.
        built = table_datasets(data, options, echo, secret="evaluate")[0]
        source = hold_in_memory(built.description, built.batches(echo))
        return source, built.scorer(), list(built.description.classes), built.notes
    dataset, scorer, notes = with_overrides(open_one(path, trusted), options)
    return BatchReader([dataset]).take(dataset), scorer, dataset.class_names(), notes


@dataclass
class _ScoreKeeper:
    """The sink: scores each batch, and keeps its predictions."""

    scorer: Scorer
    record: DatasetRecord
    echo: Echo
    scores: list[BatchScore] = field(default_factory=list)
    predictions: list[np.ndarray] = field(default_factory=list)

    def __post_init__(self) -> None:
        scores = self.scores  # a cycle through self would keep a confined metric's process alive
        self._progress = Progress(self.echo, score_batch=lambda *_: scores[-1].outcome())

    def answered(self, batch: BatchRecord, values: np.ndarray) -> None:
        self.scores.append(self.scorer.score(batch.batch, values))
        self.predictions.append(values)
        self._progress.answered(self.record, batch.batch, values)

    def finished(self, batch: int) -> None:
        self._progress.step(self.record, batch)
