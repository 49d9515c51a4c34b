"""Each id's own history: what the labels that had arrived said of a customer, a shop or a team."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..layout import Layout
from ..rows import Rows, sample_of
from .tuning import Tuning

Entity = tuple[int, ...]  # the matrix columns that name one
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Horizon:
    """How rows are predicted: so many in a batch, with the labels of `lag` batches outstanding."""

    batch_size: int
    lag: int = 0


class Entities:
    """Finds the columns that name entities, and describes each row by its entities' past labels.

    The `rows` are cut into blocks like the batches to come. A row sees only the labels that a row
    in such a batch would, so the members learn how far those can be trusted at that distance.

    Attributes
    ----------
    chosen
        The entities whose past labels say something.
    train
        The features of the `rows`.
    past_labels
        Which of the features are means of labels. The others are counts and ages.
    """

    def __init__(
        self, layout: Layout, rows: Rows, targets: np.ndarray, horizon: Horizon, tuning: Tuning
    ) -> None:
        self._tuning = tuning
        count = len(rows)
        most = count // (tuning.min_history_blocks + horizon.lag)
        self._block = max(1, min(horizon.batch_size, most))
        later_blocks = (count - 1 - np.arange(count)) // self._block
        cutoffs = (count - (later_blocks + 1 + horizon.lag) * self._block).clip(0)
        # Against the mean of their time, or a drift in the target would pass for an id's effect.
        period = (count - 1 - np.arange(count)) // max(self._block, tuning.min_centring_rows)
        frame = pd.DataFrame(targets, dtype=float)
        centred = (frame - frame.groupby(period).transform("mean")).to_numpy()
        self.chosen = self._choose(layout, rows.X, centred, cutoffs)
        self._clock = _clock_of(layout, rows.X, tuning)
        self._tables = []
        times = None if self._clock is None else rows.X[:, self._clock]
        parts = [np.empty((count, 0), np.float32)]
        for entity in self.chosen:
            ids, codes = np.unique(_ids(rows.X, entity), return_inverse=True)
            past = _Past(codes, np.arange(count), centred, self._block, tuning)
            parts.append(self._aged(rows.X, *past.features(codes, cutoffs, times)))
            latest = past.features(np.arange(len(ids) + 1), np.full(len(ids) + 1, count), times)
            self._tables.append((ids, *latest))  # whose last row is for an id that is new
        self.train = np.hstack(parts)
        n_means = targets.shape[1] * (len(tuning.recent_labels) + 1)
        self._places = np.arange(self.train.shape[1]).reshape(-1, n_means + 2)
        self._n_targets = targets.shape[1]
        self.past_labels = self._places[:, :n_means].ravel()
        self._new_shares = np.isnan(self.train[-self._block :, self._places[:, 0]]).mean(axis=0)

    def come_and_go(self, entity: Entity) -> bool:
        """Tell whether many of the newest rows had an id without a past."""
        return bool(self._new_shares[self.chosen.index(entity)] > self._tuning.max_new_id_share)

    def long_run_of(self, entity: Entity) -> np.ndarray:
        """Return which of the features are a chosen entity's long-run means."""
        return self._places[self.chosen.index(entity), -2 - self._n_targets : -2]

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Describe later rows, by all the labels."""
        parts = [np.empty((len(X), 0), np.float32)]
        for entity, (ids, latest, seen) in zip(self.chosen, self._tables):
            places = positions_in(ids, _ids(X, entity))
            parts.append(self._aged(X, latest[places], seen[places]))
        return np.hstack(parts)

    def _aged(self, X: np.ndarray, features: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Where rows have a time, let the age be that from the id's last label to the row."""
        if self._clock is not None:
            features[:, -1] = np.arcsinh(X[:, self._clock] - seen)
        return features

    def _choose(
        self, layout: Layout, X: np.ndarray, centred: np.ndarray, cutoffs: np.ndarray
    ) -> list[Entity]:
        """Return the entities whose pasts explain most.

        Trees can learn the lasting effect of a number, or of a few categories, by themselves. So
        for those only what the recent labels add counts. A pair must beat both of its columns.
        """
        tuning = self._tuning
        if len(X) < tuning.min_history_rows:
            return []
        some = X[sample_of(len(X), tuning.history_sample_rows)]
        target = centred[sample_of(len(X), tuning.history_sample_rows), 0]
        whole = [column for column in layout.numbers if self._may_be_id(some[:, column], target)]
        levels = {column: pd.Series(some[:, column]).nunique() for column in layout.keys + whole}
        gains: dict[Entity, float] = {}
        explained = {}
        for column in [column for column, count in levels.items() if count > 2]:
            lasting, explained[column] = self._explained(X, (column,), centred, cutoffs)
            is_id = column in layout.keys and levels[column] > tuning.max_one_hot_levels
            gains[(column,)] = explained[column] - (0 if is_id else lasting)
        named = [column for column in explained if column in layout.keys]
        if len(pair := sorted(named, key=levels.__getitem__)[-2:]) == 2:
            lasting, both = self._explained(X, tuple(pair), centred, cutoffs)
            is_id = levels[pair[0]] * levels[pair[1]] > tuning.max_one_hot_pairs
            known = [0 if is_id else lasting, *(explained[column] for column in pair)]
            gains[tuple(pair)] = both - max(known)
        ranked = sorted(gains, key=gains.__getitem__, reverse=True)[: tuning.max_entities]
        return [entity for entity in ranked if gains[entity] > tuning.min_history_gain]

    def _may_be_id(self, values: np.ndarray, target: np.ndarray) -> bool:
        """Tell a number that names things from a quantity, whose effect changes smoothly."""
        if np.nansum(values % 1):
            return False
        groups = pd.Series(target).groupby(values)
        effects = (groups.sum() / np.sqrt(groups.size())).to_numpy()
        is_rough = effects[1:] @ effects[:-1] < self._tuning.max_id_smoothness * (effects @ effects)
        return len(effects) >= self._tuning.min_id_values and bool(is_rough)

    def _explained(
        self, X: np.ndarray, entity: Entity, centred: np.ndarray, cutoffs: np.ndarray
    ) -> tuple[float, float]:
        """Return the share of the variance that the long-run means explain, and that all means do.

        Of many rows, some ids are taken, each with its whole history.
        """
        ids = _ids(X, entity)
        one_in = np.uint64(1 + len(X) // self._tuning.history_sample_rows)
        rows = np.flatnonzero((ids >> np.uint64(40)) % one_in == 0)
        codes = pd.factorize(ids[rows])[0]
        target = centred[rows, :1]
        past = _Past(codes, rows, target, self._block, self._tuning)
        has_past = cutoffs[rows] > 0
        means = np.nan_to_num(past.features(codes, cutoffs[rows])[0][has_past, :-2]).astype(float)
        y = target[has_past, 0]
        if len(y) < self._tuning.min_history_rows or not y.any():
            return 0.0, 0.0
        by_luck = self._tuning.history_luck / len(y)
        return _r2(means[:, -1:], y), _r2(means, y) - by_luck


class _Past:
    """The labels of rows at these `positions`, by each row's code."""

    def __init__(
        self,
        codes: np.ndarray,
        positions: np.ndarray,
        targets: np.ndarray,
        block: int,
        tuning: Tuning,
    ) -> None:
        order = np.argsort(codes, kind="stable")
        self._span = int(positions.max(initial=0)) + 2
        self._keys = codes[order].astype(np.int64) * self._span + positions[order]
        self._sums = np.vstack([np.zeros(targets.shape[1]), targets[order].cumsum(axis=0)])
        self._block = block
        self._tuning = tuning

    def features(
        self, codes: np.ndarray, cutoffs: np.ndarray, times: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Describe the labels that each code had before its cutoff, and give the last one's time.

        The means of the last few come first. Then come the long-run mean, the count, and the age.
        """
        first = codes.astype(np.int64) * self._span
        start = np.searchsorted(self._keys, first)
        end = np.searchsorted(self._keys, first + cutoffs.clip(max=self._span - 1))
        count = end - start
        divisor = np.where(count, count, np.nan)[:, None]
        columns = [
            (self._sums[end] - self._sums[np.maximum(start, end - few)]) / np.minimum(divisor, few)
            for few in self._tuning.recent_labels
        ]
        total = self._sums[end] - self._sums[start]
        columns.append(total / (divisor + self._tuning.history_smoothing))
        newest = np.append(0, self._keys % self._span)[end]
        age = np.where(count, (cutoffs - newest) / self._block, np.nan)
        seen = np.where(count, np.nan if times is None else times[newest], np.nan)
        return np.column_stack([*columns, np.log1p(count), np.log1p(age)]).astype(np.float32), seen


def _clock_of(layout: Layout, X: np.ndarray, tuning: Tuning) -> int | None:
    """Return the Time column by which the rows are in order, if there is one."""
    for column in layout.times:
        steps = np.diff(X[:, column])
        if (steps > 0).any() and (steps >= 0).mean() > tuning.min_ordered_share:
            return column
    return None


def positions_in(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return where each value is among the `ordered` ones, or -1 if it is not."""
    places = np.searchsorted(ordered, values).clip(max=len(ordered) - 1)
    return np.where(ordered[places] == values, places, -1)


def _ids(X: np.ndarray, entity: Entity) -> np.ndarray:
    """Return one well-mixed number for each row's entity. A missing value is an id too."""
    ids = np.zeros(len(X), np.uint64)
    for column in entity:
        bits = np.where(np.isnan(X[:, column]), -0.5, X[:, column] + 0.0).view(np.uint64)
        ids = (ids ^ bits ^ (bits >> np.uint64(32))) * _MIXER
    return ids


def _r2(X: np.ndarray, y: np.ndarray) -> float:
    products = X.T @ y
    return float(products @ np.linalg.lstsq(X.T @ X, products, rcond=None)[0] / (y @ y))
