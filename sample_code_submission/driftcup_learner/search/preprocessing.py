"""The features that a search's pipelines are given."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..layout import Layout

MAX_LEVELS = 30


class Encoder:
    """Numbers as they are, times from their start, and categories as small codes.

    A column's `MAX_LEVELS` commonest keys get a code each, and all others, unseen ones too, share
    one. A column with more keys than that also gives how often each key occurred.

    Attributes
    ----------
    categorical
        For each output column, whether it holds codes.
    """

    def __init__(self, layout: Layout, X: np.ndarray) -> None:
        self._numbers = layout.numbers
        self._times = layout.times
        self._origins = np.nan_to_num(np.fmin.reduce(X[:, layout.times], axis=0))
        texts = layout.keys + [items[0] for items in layout.lists]
        self._counts = {column: _count(X[:, column]) for column in texts}
        self.categorical = [False] * (len(self._numbers) + len(self._times))
        for counts in self._counts.values():
            self.categorical += [True, False] if len(counts) > MAX_LEVELS else [True]

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Encode rows."""
        blocks = [X[:, self._numbers], X[:, self._times] - self._origins]
        for column, counts in self._counts.items():
            rank = counts.index.get_indexer(np.nan_to_num(X[:, column], nan=-1))
            blocks.append(np.where(rank < 0, MAX_LEVELS, np.minimum(rank, MAX_LEVELS)))
            if len(counts) > MAX_LEVELS:
                blocks.append(np.log(np.where(rank < 0, 1, counts.to_numpy()[rank])))
        return np.column_stack(blocks).astype(np.float32, order="C")


class LastEncoding:
    """Lets models that share an encoder predict the same rows in turn, encoding them only once."""

    def __init__(self) -> None:
        self._encoder: Encoder | None = None
        self._X: np.ndarray | None = None
        self._encoded = np.empty(0)

    def transform(self, encoder: Encoder, X: np.ndarray) -> np.ndarray:
        """Return what the encoder makes of `X`."""
        if encoder is not self._encoder or X is not self._X:
            self._encoder = encoder
            self._X = X
            self._encoded = encoder.transform(X)
        return self._encoded.copy()  # some pipelines scale their input in place


def _count(keys: np.ndarray) -> pd.Series:
    """Count each key, commonest first. A missing key counts as the key -1."""
    values, counts = np.unique(np.nan_to_num(keys, nan=-1), return_counts=True)
    return pd.Series(counts, values).sort_values(ascending=False, kind="stable")
