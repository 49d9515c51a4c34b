"""Free text as numbers: each word is a small hash, and three of those share a float64."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

BITS = 17
BUCKETS = 2**BITS
PER_SLOT = 3
MOST_SLOTS = 40  # so the first 120 distinct words of a text count
LEAST_TEXTS = 30  # a column with fewer distinct values holds names, not free text
LEAST_WORDS = 3  # in a typical text
WORD = re.compile(r"\w+")
_SHIFTS = BITS * np.arange(PER_SLOT)


def slots_for(texts: np.ndarray) -> int:
    """Return how many columns the words of these distinct values need; 0 if they are no prose."""
    some = texts[:: 1 + len(texts) // 1000]
    if len(texts) < LEAST_TEXTS or np.median([len(text.split()) for text in some]) < LEAST_WORDS:
        return 0
    longest = np.quantile([len(_words(text)) for text in some], 0.98)
    return int(np.clip(np.ceil(longest / PER_SLOT), 1, MOST_SLOTS))


def pack(texts: np.ndarray, slots: int) -> np.ndarray:
    """Return a row of `slots` numbers for each text."""
    words = [_words(text)[: slots * PER_SLOT] for text in texts]
    flat = np.array([word for own in words for word in own], dtype=object)
    hashes = np.zeros((len(texts), slots * PER_SLOT), np.int64)
    is_word = np.arange(slots * PER_SLOT) < np.array([*map(len, words)], int)[:, None]
    hashes[is_word] = 1 + pd.util.hash_array(flat, categorize=False) % np.uint64(BUCKETS - 1)
    return (hashes.reshape(len(texts), slots, PER_SLOT) << _SHIFTS).sum(axis=2).astype(float)


def unpack(packed: np.ndarray) -> np.ndarray:
    """Return each row's hashes, with 0 where there is no word."""
    hashes = np.nan_to_num(packed).astype(np.int64)[:, :, None] >> _SHIFTS
    return (hashes % BUCKETS).reshape(len(packed), packed.shape[1] * PER_SLOT)


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(WORD.findall(text.lower())))
