"""Each id's past labels."""

import numpy as np
import pytest
from learner_helpers import TUNING, small_ensemble

import driftcup
from driftcup_learner import DriftRegressor
from driftcup_learner.adaptive.entities import Entities, Horizon
from driftcup_learner.layout import Layout
from driftcup_learner.rows import Rows
from serving import panel

SHOPS = 100


def entities_of(X, y, kinds, lag=0):
    rows = Rows(X.astype(float), y, np.zeros(len(y), int))
    return Entities(Layout(kinds), rows, y[:, None], Horizon(SHOPS, lag), TUNING)


def test_ids_are_found_among_text_and_numbers_but_quantities_and_noise_are_not():
    rng = np.random.default_rng(0)
    frame = panel(SHOPS)
    season = np.arange(len(frame)) // SHOPS % 12
    noise = rng.integers(0, 50, len(frame))
    X = np.column_stack([frame["shop"], season, noise, frame["offer"]])
    y = frame["sales"].to_numpy() + 5 * season
    for kind in ("Categorical", "Numerical"):
        assert entities_of(X, y, [kind, "Numerical", kind, "Numerical"]).chosen == [(0,)]
    pairs = np.column_stack(np.divmod(frame["shop"], 10))
    assert entities_of(pairs, y, ["Categorical"] * 2).chosen[0] == (0, 1)


@pytest.mark.parametrize("lag", [0, 2])
def test_a_row_sees_only_the_labels_that_would_have_arrived(lag):
    frame = panel(2 * SHOPS, 10)[lambda rows: rows["shop"] < SHOPS]
    X, y = frame[["shop"]].to_numpy(), frame["sales"].to_numpy()
    swapped = y.copy()
    swapped[600:700] = y[600:700][::-1]
    one, other = (entities_of(X, labels, ["Categorical"], lag) for labels in (y, swapped))
    differs = ~np.isclose(one.train, other.train, equal_nan=True, atol=1e-3).all(axis=1)
    assert differs.argmax() == 700 + lag * SHOPS
    last, *_, count, age = one.transform(np.array([[7.0], [1234.0]])).T
    assert last[0] == pytest.approx(y[907] - y[800:].mean())
    assert (np.expm1(count).round().tolist(), np.isnan([last[1], age[1]]).all()) == ([10, 0], True)


def test_with_a_time_column_the_age_runs_from_the_last_label_to_the_row_itself():
    frame = panel(SHOPS, 10)
    week = np.arange(len(frame)) // SHOPS
    X = np.column_stack([frame["shop"], -week, week])
    entities = entities_of(X, frame["sales"].to_numpy(), ["Categorical", "Time", "Time"])
    later = np.array([[7.0, 0, 10], [7, 0, 13], [1234, 0, 10]])
    ages = np.sinh(entities.transform(later)[:, -1])
    np.testing.assert_allclose(ages, [1, 4, np.nan], rtol=1e-5)
    assert np.sinh(entities.train[-1, -1]) == pytest.approx(1)


def test_ids_that_come_and_go_are_told_from_those_that_stay():
    frame = panel(SHOPS, 12)
    week = np.arange(len(frame)) // SHOPS
    replaced = frame["shop"] + SHOPS * ((week + frame["shop"]) // 4)
    for ids, expected in ((frame["shop"], False), (replaced, True)):
        entities = entities_of(ids.to_numpy()[:, None], frame["sales"].to_numpy(), ["Categorical"])
        assert entities.come_and_go((0,)) == expected


@small_ensemble
def test_shops_whose_levels_wander_are_predicted_better_than_by_last_week():
    frame = panel(weeks=20)
    options = {"batches": 20, "train_batches": 15, "metric": "rmse"}
    score = driftcup.evaluate(DriftRegressor(1000), frame, "sales", **options).score
    steps = frame.groupby("shop")["sales"].diff()[-1000:]
    assert score < 0.95 * np.sqrt((steps**2).mean())
