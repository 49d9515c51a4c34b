"""The parts of a column's texts: the items of lists, and the words of free text."""

from __future__ import annotations

import re

import pandas as pd

LEAST_TEXTS = 30  # a column with fewer distinct ones has names, not free text
MOST_WORDS = 200  # of one text
WORD = re.compile(r"\w+")


def items(column: pd.Series) -> pd.Series:
    """Return each row's list. That of a missing value is empty."""
    return _for_each_row([text.split(",") for text in column.cat.categories], column)


def is_free_text(column: pd.Series) -> bool:
    """Tell whether a text column has many values, of which most have several words."""
    texts = column.cat.categories
    return len(texts) >= LEAST_TEXTS and 2 * sum(" " in text for text in texts) > len(texts)


def words(column: pd.Series) -> pd.Series:
    """Return each row's distinct words, in lower case."""
    found = (WORD.findall(text.lower())[:MOST_WORDS] for text in column.cat.categories)
    return _for_each_row([list(dict.fromkeys(own)) for own in found], column)


def _for_each_row(lists: list[list[str]], column: pd.Series) -> pd.Series:
    return pd.Series([*lists, []], dtype=object).take(column.cat.codes).set_axis(column.index)
