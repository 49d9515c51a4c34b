"""What the words of a text say about its label."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from .. import words
from .tuning import Tuning


class TextEncoder:
    """Gives a text's number of words, and a ridge regression's prediction from their tf-idf.

    Attributes
    ----------
    training
        The encoded rows of `X`, each by a regression that has not seen its fold.
    """

    def __init__(
        self, columns: list[int], X: np.ndarray, targets: np.ndarray, tuning: Tuning
    ) -> None:
        self._columns = columns
        hashes = words.unpack(X[:, columns])
        counts = np.bincount(hashes.ravel(), minlength=words.BUCKETS)
        counts[0] = 0
        known = np.flatnonzero(counts > 1)
        self._places = np.zeros(words.BUCKETS, np.int32)  # any other word has place 0
        self._places[known] = 1 + np.arange(len(known))
        self._rarities = np.append(0, 1 + np.log(len(X) / counts[known]))
        places, values = self._tf_idf(hashes)
        starts = np.arange(len(X) + 1) * hashes.shape[1]
        shape = (len(X), len(self._rarities))
        matrix = sparse.csr_matrix((values.ravel(), places.ravel(), starts), shape)
        matrix.eliminate_zeros()
        folds = np.arange(len(X)) * tuning.encoding_folds // len(X)
        centred = targets.astype(float)
        predictions = np.empty_like(centred)
        for fold in range(tuning.encoding_folds):
            centred[folds == fold] -= centred[folds == fold].mean(axis=0)
        each = []
        for fold in range(tuning.encoding_folds):
            model = Ridge(tuning.word_penalty, fit_intercept=False, solver="lsqr", tol=1e-3)
            model.fit(matrix[folds != fold], centred[folds != fold])
            each.append(model.coef_.reshape(-1, shape[1]).T)
            predictions[folds == fold] = matrix[folds == fold] @ each[-1]
        self._effects = np.mean(each, axis=0)
        self.training = np.column_stack([np.count_nonzero(hashes, axis=1), predictions])

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Encode other rows."""
        hashes = words.unpack(X[:, self._columns])
        places, values = self._tf_idf(hashes)
        predictions = np.einsum("rw,rwt->rt", values, self._effects[places])
        return np.column_stack([np.count_nonzero(hashes, axis=1), predictions])

    def _tf_idf(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = self._places[hashes]
        values = self._rarities[places]
        return places, values / np.linalg.norm(values, axis=1, keepdims=True).clip(1e-9)
