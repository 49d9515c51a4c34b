"""A table or a dataset, opened for a model in this process."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from driftcup_ingestion import (
    BatchReader,
    BatchSource,
    DatasetRecord,
    Echo,
    Referee,
    Settings,
    Sink,
    SubmissionError,
    UsageError,
    blank_record,
)
from driftcup_scoring import Scorer

from ..data.from_table import table_datasets
from ..data.in_memory import hold_in_memory
from ..data.opening import open_one
from ..data.options import TableOptions
from ..data.overrides import dataset_path, with_overrides
from ..data.tables.converter import ROUNDED
from ..data.writer import DEFAULT_TIME_BUDGET
from .estimators.inputs import TableInputs
from .estimators.structure import comes_from, is_a
from .in_process import InProcess, begin_record
from .origins import DatasetOrigin, Origin, TableOrigin


@dataclass(frozen=True)
class Stream:
    """Batches that can be played once. `inputs` has a table's own rows, for a plain estimator."""

    source: BatchSource
    scorer: Scorer
    classes: list[str]
    notes: list[str]
    origin: Origin
    inputs: TableInputs | None = None

    def record(self, settings: Settings) -> DatasetRecord:
        """Return a blank record for a play, with its time budget."""
        header = self.source.header
        budget = settings.time_budget or header.time_budget or DEFAULT_TIME_BUDGET
        return blank_record(header, self.source.n_test, replace(settings, time_budget=budget))

    def play(
        self, player: InProcess, settings: Settings, record: DatasetRecord, sink: Sink
    ) -> None:
        """Take a model through the protocol, and close its `player`."""
        referee = Referee(self.source, record, begin_record("", settings, [record]))
        with closing(player):
            try:
                referee.play(player, player.clock, sink)
            except SubmissionError as failure:
                raise UsageError(f"{referee.place}: {failure}") from None
            except Exception as error:
                note_place(error, f"driftcup.evaluate was in {referee.place}")
                raise


def open_stream(
    data: object,
    options: TableOptions,
    trusted: bool,
    estimator: Any,
    echo: Echo,
    by_row: bool = False,
) -> Stream:
    """Open data for an `estimator`, or for any other model if that is None.

    A model that takes each row alone, as a plain estimator or one that is `by_row` does, cannot
    read ahead, so a table needs no audit for it.
    """
    if path := dataset_path(data, options):
        stored = open_one(path.absolute(), trusted)
        dataset, scorer, notes = with_overrides(stored, options)
        source = BatchReader([dataset]).take(dataset)
        return Stream(source, scorer, dataset.class_names(), notes, DatasetOrigin(stored, options))
    if not options.metric and estimator is not None and is_a("regressor", estimator):
        options = replace(options, metric="r2")
    is_plain = estimator is not None and not comes_from("driftcup_learner", estimator)
    audit = bool(options.time) and not (is_plain or by_row)
    # Nothing is published, and the same call must give the same aliases.
    table = table_datasets(
        data, options, echo, "evaluate", is_plain, audit, for_estimator=estimator is not None
    )[0]
    notes = [*table.notes, *table.open_leaks]
    if not is_plain:
        notes += [f"{one.name!r} is {ROUNDED}" for one in table.features if one.note == ROUNDED]
    return Stream(
        hold_in_memory(table),
        table.scorer(),
        list(table.description.classes),
        notes,
        TableOrigin(data, options, table),
        TableInputs(table, masked=bool(options.missing)) if is_plain else None,
    )


def note_place(error: Exception, place: str) -> None:
    """Say under a model's own traceback where it was."""
    if hasattr(error, "add_note"):  # Python 3.11 on
        error.add_note(place)
