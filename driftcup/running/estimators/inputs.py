"""The rows and labels that an estimator gets: its owner's own, as far as it can take them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from driftcup_ingestion import TEXT_KINDS, FrameBuilder

from ...data.dataset import TableDataset
from ...data.tables.column import Column

OWN = "own"


@dataclass(frozen=True)
class Form:
    """How the columns are handed over.

    Attributes
    ----------
    text
        The dtype of the text columns, or `OWN` for the table's.
    all_numbers
        Whether dates, durations and decimals become floats, as they do for a ``Model``.
    with_time
        Whether the column that orders the rows is among them.
    """

    text: str = OWN
    all_numbers: bool = False
    with_time: bool = True


class Inputs(Protocol):
    """Where an estimator's rows come from.

    Attributes
    ----------
    labels
        Each class as the owner wrote it, by its index; None if the indexes are all there is.
    text, time
        The names of the text columns whose dtype is ours to choose, and of the time column.
    """

    labels: np.ndarray | None
    text: list[Hashable]
    time: Hashable | None

    def piece(self, X: pd.DataFrame, batch: int | None) -> Any:
        """Return what stands for the rows of the protocol's `X`. Those of ``fit`` have no batch."""

    def frame(self, pieces: Sequence[Any], form: Form) -> pd.DataFrame:
        """Return these rows."""


class BatchInputs:
    """The protocol's own frames, in which text is ``category`` and every time is a number."""

    labels: np.ndarray | None = None
    time: Hashable | None = None

    def __init__(self, kinds: Sequence[str], names: Sequence[Hashable]) -> None:
        self._builder = FrameBuilder(kinds, list(names), False)  # type: ignore[arg-type]
        self.text = [name for name, kind in zip(names, kinds) if kind in TEXT_KINDS]

    def piece(self, X: pd.DataFrame, batch: int | None) -> pd.DataFrame:
        return X

    def frame(self, pieces: Sequence[pd.DataFrame], form: Form) -> pd.DataFrame:
        X = self._builder.join(pieces).reset_index(drop=True)
        return X if form.text == OWN else X.astype(dict.fromkeys(self.text, form.text))


class TableInputs:
    """A table's columns under their own names, and with their own dtypes where it has any.

    With `masked`, values that were named as missing are so here too.
    """

    def __init__(self, dataset: TableDataset, masked: bool) -> None:
        about = dataset.description
        self._columns = {_name(column): column for column in dataset.features}
        self._masked = masked
        self._frames: dict[Form, pd.DataFrame] = {}
        training = np.concatenate(dataset.cuts[: about.train_batches])
        self._batches = [training, *dataset.cuts[about.train_batches :]]
        self._for_fit = training
        if about.arrivals:
            self._for_fit = training[np.concatenate(about.arrivals[: about.train_batches]) == 0]
        self.labels = dataset.own_classes() if about.classes else None
        self.time = next((n for n, c in self._columns.items() if c.name == dataset.time), None)
        self.text = [
            name
            for name, column in self._columns.items()
            if column.kind in TEXT_KINDS and getattr(column.original, "dtype", "") != "category"
        ]

    def piece(self, X: pd.DataFrame, batch: int | None) -> np.ndarray:
        return self._for_fit if batch is None else self._batches[batch][X.index]

    def frame(self, pieces: Sequence[np.ndarray], form: Form) -> pd.DataFrame:
        if form not in self._frames:
            self._frames = {form: self._whole(form)}
        return self._frames[form].take(np.concatenate(pieces))

    def _whole(self, form: Form) -> pd.DataFrame:
        """Convert whole columns, so that a category has the same code in every batch."""
        names = [name for name in self._columns if form.with_time or name != self.time]
        arrays = [self._values(name, form) for name in names]
        originals = (column.original for column in self._columns.values())
        index = next((series.index for series in originals if series is not None), None)
        whole = pd.DataFrame(dict(enumerate(arrays)), copy=False)
        whole.columns = pd.Index(names)
        if index is not None:
            whole.index = index
        return whole

    def _values(self, name: Hashable, form: Form) -> pd.Series:
        column = self._columns[name]
        own = column.original
        if column.kind not in TEXT_KINDS:
            if own is None or (form.all_numbers and not is_numeric_dtype(own)):
                return pd.Series(column.numbers())
        elif own is None or form.text == "category":
            own = _categorical(column)
        if self._masked:
            own = own.mask(column.missing())
        own = own.reset_index(drop=True)
        return own.astype(form.text) if form.text != OWN and name in self.text else own


def _name(column: Column) -> Hashable:
    return column.name if column.original is None else column.original.name


def _categorical(column: Column) -> pd.Series:
    """Return a text column with its declared categories, or else with sorted ones."""
    texts = column.values.dictionary_decode().to_pandas()
    declared = column.declared() if column.categories is not None else None
    return texts.astype(pd.CategoricalDtype(declared, column.is_ordered))
