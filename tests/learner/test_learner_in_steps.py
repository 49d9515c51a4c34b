"""The sample submission and the estimators on batches that come in steps."""

import numpy as np
import pandas as pd
import pytest
from learner_helpers import KINDS, small_ensemble

import driftcup
from driftcup_learner import DriftClassifier
from driftcup_learner.layout import FEW_ROWS, Layout
from driftcup_learner.options import STRATEGIES
from driftcup_learner.pending import ANSWER
from model import Model

ROWS = 1500
BATCH_ROWS = 300
TURN = 700  # row 100 of the second test batch
LABELS = {"prompt": {}, "delayed": {"label_delay": 1}, "timed": {"label_time": "known"}}


def table(rows_per_day=20):
    """Return rows whose rule turns into its opposite at `TURN`."""
    rng = np.random.default_rng(0)
    row = np.arange(ROWS)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(row // rows_per_day, "D")
    known = day + pd.to_timedelta(rng.integers(0, 8, ROWS), "D")
    x = rng.random(ROWS)
    shop = rng.choice(["north", "south"], ROWS)
    y = (x > 0.5) ^ (row >= TURN)
    return pd.DataFrame({"x": x, "shop": shop, "day": day, "known": known, "y": y})


def in_steps(model, frame, strategy="adaptive", **how):
    params = {"search": "portfolio", "trials": 2, "strategy": strategy}
    usual = {"metric": "acc", "time_budget": 3000, "params": params, "drop": ["known"]}
    how = {**usual, **how}
    return driftcup.evaluate(model, frame, "y", time="day", step="day", batches=5, cores=1, **how)


def kinds_of(result):
    return [event.kind for event in result.record.events]


class Watched(Model):
    """Keeps the labels that it learns from, and each answer by its row's x."""

    def __init__(self, info):
        super().__init__(info)
        self.answers = {}
        self.learnt = []

    def predict(self, X):
        answer = super().predict(X)
        self.answers.update(zip(X["x"], answer))
        return answer

    def learn(self, labels):
        self.learnt.append(labels)
        return super().learn(labels)


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("strategy", STRATEGIES)
@small_ensemble
def test_labels_meet_the_answers_of_their_own_steps(strategy, labels):
    result = in_steps(Watched, table(rows_per_day=50), strategy, **LABELS[labels])
    model = result.model
    of_test_rows = [learnt for learnt in model.learnt if learnt.rows.batch.any()]
    assert of_test_rows
    for learnt in of_test_rows:
        answers = [model.answers[x] for x in learnt.rows.X[:, model.history.layout.numbers[0]]]
        np.testing.assert_array_equal(learnt.predictions[ANSWER], answers)
    kinds = kinds_of(result)
    assert "alarm" in kinds
    assert "whole-batches" not in kinds
    assert kinds.count("ensemble") == (4 if strategy == "adaptive" else 1)
    assert result.batches["score"].iloc[0] > 0.9
    if strategy == "adaptive":
        assert result.batches["score"].iloc[-1] > 0.9


@small_ensemble
def test_members_too_light_to_answer_are_still_judged():
    model = in_steps(Watched, table(rows_per_day=50)).model
    for learnt in model.learnt:
        assert len(learnt.predictions) > 10
        assert {len(values) for values in learnt.predictions.values()} == {BATCH_ROWS}


@pytest.mark.parametrize(("metric", "least"), [("bac", 0.6), ("f1", 0.4)])
@small_ensemble
def test_a_rare_class_is_found_in_steps_of_one_row(metric, least):
    frame = table(rows_per_day=1)[:750]
    is_lucky = np.random.default_rng(1).random(len(frame)) < 0.4
    frame = frame.assign(y=is_lucky & (frame["x"] > 0.7))
    assert in_steps(Model, frame, metric=metric).score > least


@small_ensemble
def test_a_numeric_target_is_predicted_in_steps():
    frame = table()
    assert in_steps(Model, frame.assign(y=1e6 * frame["x"]), metric="r2").score > 0.9


class Hurried(Model):
    """Finds its time gone from the middle of the second batch on."""

    def predict(self, X):
        if self.info.batch == 2 and X.index[0] >= BATCH_ROWS / 2:
            self.info.time_left = lambda: 0.0
        return super().predict(X)


@pytest.mark.parametrize("strategy", ["adaptive", "wu-latest"])
@small_ensemble
def test_without_time_steps_get_the_prior_and_each_batch_one_warning(strategy):
    result = in_steps(Hurried, table(), strategy)
    second = result.predictions[1]
    assert len(np.unique(second[:100], axis=0)) > 1
    assert len(np.unique(second[-100:], axis=0)) == 1
    assert len(np.unique(result.predictions[-1], axis=0)) == 1
    assert kinds_of(result).count("warning") == 3
    assert result.model.history.seen >= ROWS - BATCH_ROWS


def test_a_few_rows_become_the_same_numbers_as_in_a_whole_batch():
    rng = np.random.default_rng(0)
    numbers = rng.choice([1.5, -1e300, np.inf, np.nan], (500, 2))
    texts = rng.choice([None, "", "a", "a,b", *(f"{n},b,c,d" for n in range(20))], (500, 2))
    texts[200:, :] = np.arange(600).astype(str).reshape(-1, 2)
    columns = [*numbers.T, *map(pd.Categorical, texts.T)]
    frame = pd.DataFrame(dict(enumerate(columns * 2)))
    layout = Layout(KINDS * 2)
    whole = layout.matrix(frame)
    for size in (1, FEW_ROWS, FEW_ROWS + 1):
        steps = [layout.matrix(frame[start : start + size]) for start in range(0, 500, size)]
        np.testing.assert_array_equal(np.concatenate(steps), whole)


@small_ensemble
def test_an_estimator_fits_once_a_batch_and_sees_the_drift():
    how = {"time": "day", "step": "day", "batches": 5, "metric": "acc", "drop": ["known"]}
    result = driftcup.evaluate(DriftClassifier(), table(), "y", time_budget=3000, **how)
    estimator = result.model
    assert estimator._stream.essentials().n_rounds == 3
    assert TURN <= estimator.alarms_[0] < TURN + 50
    assert result.batches["score"].iloc[-1] > 0.9
