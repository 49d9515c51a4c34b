"""Giving later rows' categories the spellings that a dataset has for them.

A spreadsheet saves 007 as 7 and True as TRUE, and pandas writes 7 as 7.0 beside a missing value.
Left so, these would be new categories to every model, and to the organiser's metric.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from driftcup_ingestion import Coded, Dataset, progress_printer

from .arrays import read_arrays
from .roles import ReadTable
from .scorers import scorer_of
from .tables.column import Column

# Some of a column's categories, with its position among the features and then the score columns.
Categories = Iterable[tuple[int, Iterable[str]]]


def categories_in(dataset: Dataset, table: ReadTable) -> Categories:
    """Yield those of each batch, for the columns that `table` has too."""
    for batch in read_arrays(dataset, progress_printer(quiet=True)):
        for position, column in enumerate(batch.columns):
            if isinstance(column, Coded):
                yield position, column.values
    if table.for_the_metric:
        for columns in map(scorer_of(dataset).rows, range(1, len(dataset.test) + 1)):
            for position, name in enumerate(table.for_the_metric, len(table.features)):
                yield position, set(columns[name])


def categories_in_key(key: Mapping[str, Any]) -> Categories:
    """Yield those that an anonymised dataset had before it got its aliases."""
    for position, entry in enumerate([*key["columns"].values(), *key["score_columns"].values()]):
        yield position, entry.get("categories", {}).values()


def respell(table: ReadTable, earlier: Categories) -> ReadTable:
    """Return the table with the `earlier` spellings, and note each column that changes."""
    columns = [*table.features, *table.for_the_metric.values()]
    gists = {
        position: _gists(column.values.dictionary)
        for position, column in enumerate(columns)
        if column.kind == "Categorical"
    }
    alike: dict[int, set[str]] = defaultdict(set)
    for position, categories in earlier if gists else ():
        if position in gists:
            texts = pa.array(list(categories), pa.string())
            alike[position].update(texts.filter(pc.is_in(_gists(texts), gists[position])).tolist())
    for position, known in alike.items():
        column = columns[position]
        if twins := _twins(set(column.values.dictionary.tolist()), known):
            columns[position] = _renamed(column, twins)
            new, old = min(twins.items())
            more = f", and {len(twins) - 1:,} more likewise" * (len(twins) > 1)
            note = f"column {column.name!r}: {new!r:.60} is read as the dataset's {old!r:.60}{more}"
            if note not in table.notes:
                table.notes.append(note)
    count = len(table.features)
    for_the_metric = dict(zip(table.for_the_metric, columns[count:]))
    return replace(table, features=columns[:count], for_the_metric=for_the_metric)


def _gists(texts: pa.Array) -> pa.Array:
    """Drop what saving a file can change: the case, and a whole number's idle zeros."""
    return pc.replace_substring_regex(pc.utf8_lower(texts), r"^(-?)0*(\d+)(\.0+)?$", r"\1\2")


def _twins(own: set[str], known: set[str]) -> dict[str, str]:
    """Pair each new spelling with the one `known` spelling that it has taken the place of."""
    spellings = defaultdict(list)
    texts = [*known, *(own - known)]
    for text, gist in zip(texts, _gists(pa.array(texts, pa.string())).tolist()):
        spellings[gist].append(text)
    twins = {
        new: old
        for old, *others in spellings.values()
        if old in known and old not in own and known.isdisjoint(others)
        for new in others
    }
    by_case = {new for new, old in twins.items() if new.lower() == old.lower()}
    # Among many that are spelt as before, a few in another case were typed that way.
    is_typed = len(by_case) < len(own & known)
    return {new: old for new, old in twins.items() if not (is_typed and new in by_case)}


def _renamed(column: Column, names: Mapping[str, str]) -> Column:
    texts = [names.get(text, text) for text in column.values.dictionary.tolist()]
    merged = pa.array(texts, column.values.dictionary.type).dictionary_encode()
    indices = merged.indices.take(column.values.indices)
    return replace(column, values=pa.DictionaryArray.from_arrays(indices, merged.dictionary))
