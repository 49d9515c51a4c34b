"""Models in this process: `evaluate` and `rank`."""

import copy
import inspect
import pickle
import random
import re
import runpy
import tempfile
import time
import traceback
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.svm import LinearSVC

import driftcup
from driftcup.data.options import TableOptions
from helpers import ROOT, write_data

FLIGHTS = ROOT / "sample_data/flights"


class Plain:
    def fit(self, X, y):
        pass

    def predict(self, X):
        return X.iloc[:, 0]


class Spy(Plain):
    def __init__(self):
        self.seen = []

    def update(self, X, y):
        self.seen.append((X, y))

    fit = update

    def predict(self, X):
        self.last = X
        return np.zeros(len(X))


def flipping(rows=400):
    x = np.random.default_rng(0).normal(size=rows)
    return pd.DataFrame({"x": x, "y": (x > 0) ^ (np.arange(rows) >= rows / 2)})


@pytest.mark.parametrize("kind", ["clicks", "stagger"])
def test_evaluate_and_run_agree_to_the_last_digit(tmp_path, kind):
    data, folder = driftcup.generate(kind, tmp_path, rows=1500, batches=4), ROOT / "baselines"
    ran = driftcup.run(folder / "refit_last", data, tmp_path / "o", seed=3, cores=1, quiet=True)
    Model = runpy.run_path(str(folder / "refit_last/model.py"))["Model"]
    result = driftcup.evaluate(Model, data, seed=3, cores=1)
    assert result.score == ran.scores[kind]
    assert list(result.batches["score"]) == [b.score for b in ran.details.datasets[0].batches]
    assert list(result.batches["rows"]) == [375] * 3
    assert driftcup.rank({"here": result, "sandbox": ran}).standings[0].mean_rank == 1.5


def test_the_global_seeds_are_those_of_run_and_are_put_back(submission, data, tmp_path):
    folder = submission(top="import random", predict="return np.random.rand(40) + random.random()")
    ran = driftcup.run(folder, data, tmp_path / "out", seed=5, quiet=True)
    before = random.getstate(), np.random.get_state()[1].tolist()
    result = driftcup.evaluate(runpy.run_path(str(folder / "model.py"))["Model"], data, seed=5)
    assert list(result.predictions[1]) == list(
        np.loadtxt(ran.out / "predictions/toy_test2.predict")
    )
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


def test_a_frame_gives_the_batches_of_its_prepared_dataset_without_any_file(tmp_path, monkeypatch):
    frame = flipping(60).assign(
        day=pd.date_range("2024-01-01", periods=60, freq="2D")[::-1],
        city=np.resize(["São Paulo", None, "NaN", '5" 100%', "a\nb"], 60),
    )
    options = {"time": "day", "every": "month", "positive": False}
    *revealed, last = driftcup.load(driftcup.prepare(frame, "y", tmp_path, quiet=True, **options))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "nowhere"))
    monkeypatch.chdir(tmp_path / "table")
    files = list(tmp_path.rglob("*"))
    result = driftcup.evaluate(Spy, frame, target="y", **options)
    assert len(result.model.seen) == len(revealed) == 3
    for (X, y), (expected_X, expected_y) in zip(result.model.seen, revealed):
        pd.testing.assert_frame_equal(X, expected_X)
        np.testing.assert_array_equal(y, expected_y, strict=True)
    pd.testing.assert_frame_equal(result.model.last, last[0])
    assert result.classes == ["true", "false"]
    assert list(tmp_path.rglob("*")) == files


@pytest.mark.parametrize("model", [Plain, Plain(), lambda: Plain(), lambda info: Plain()])
def test_a_model_can_be_a_class_an_object_or_a_function(model, data):
    assert driftcup.evaluate(model, data).score == 1


class Counting(BaseEstimator):
    """Notes how many rows each call had. Its clones share the list."""

    calls = None

    def fit(self, X, y):
        self.calls.append(("fit", len(X)))
        self.classes_ = np.unique(y)

    def partial_fit(self, X, y, classes=None):
        self.calls.append(("partial_fit", len(X)))

    def predict(self, X):
        return np.zeros(len(X))


@pytest.mark.parametrize(
    ("refit", "calls"),
    [
        (None, [("fit", 100), ("fit", 150), ("fit", 200), ("fit", 250)]),
        (2, [("fit", 100), ("fit", 150), ("fit", 100), ("fit", 100)]),
        (0, [("fit", 100)]),
        ("partial_fit", [("fit", 100), *[("partial_fit", 50)] * 3]),
    ],
)
def test_an_estimator_is_cloned_and_refitted_as_asked(monkeypatch, refit, calls):
    monkeypatch.setattr(Counting, "calls", [])
    estimator = Counting()
    driftcup.evaluate(estimator, flipping(300), target="y", batches=6, train_batches=2, refit=refit)
    assert Counting.calls == calls
    assert not hasattr(estimator, "classes_")


@pytest.mark.parametrize(
    ("estimator", "refit"),
    [(LogisticRegression(), 1), (SGDClassifier(loss="log_loss", random_state=0), "partial_fit")],
)
def test_an_estimator_meets_late_classes_and_one_class_batches(estimator, refit):
    y = np.concatenate([np.resize(part, 200) for part in ([0, 2], [2], [0, 1, 2], [0, 1, 2])])
    frame = pd.DataFrame(np.eye(3)[y]).assign(y=y)
    result = driftcup.evaluate(estimator, frame, target="y", batches=4, refit=refit)
    assert list(result.batches["score"]) == pytest.approx([1, 2 / 3, 1], abs=0.01)
    assert ("one class only" in str(result)) == (refit == 1)


def test_an_estimator_without_probabilities_is_still_ranked_by_its_margin():
    frame = flipping().assign(y=lambda f: f["x"] + np.random.default_rng(1).normal(size=400) > 0)
    margins, shares = (
        driftcup.evaluate(estimator, frame, target="y", batches=3)
        for estimator in (LinearSVC(), LogisticRegression())
    )
    assert margins.score == shares.score


def test_lightgbm_as_it_comes_scores_the_same_as_a_class_and_as_an_estimator():
    static = driftcup.evaluate(LGBMClassifier(n_jobs=1), FLIGHTS, refit=0)
    made = driftcup.evaluate(lambda: LGBMClassifier(n_jobs=1), FLIGHTS, seed=np.int64(1))
    assert static.score == made.score > 0.1
    assert ("learnt only once" in str(made), static.warnings) == (True, [])


def test_an_exception_reaches_the_caller_with_its_own_traceback(data):
    class Broken(Plain):
        def update(self, X, y):
            raise KeyError("colour")

    with pytest.raises(KeyError, match="colour") as caught:
        driftcup.evaluate(Broken, data)
    assert traceback.extract_tb(caught.value.__traceback__)[-1].name == "update"
    assert caught.value.__context__ is None


def test_the_clock_counts_down_and_an_overrun_only_warns(data):
    class Slow(Plain):
        def __init__(self, info):
            self.info, self.left = info, []

        def predict(self, X):
            self.left.append(self.info.time_left())
            time.sleep(self.info.time_left() + 0.01)
            return super().predict(X)

    with pytest.warns(UserWarning, match="over its time budget"):
        result = driftcup.evaluate(Slow, data, time_budget=1)
    assert result.score == 1
    assert 1 > result.model.left[0] > result.model.left[1] == 0
    assert len(result.warnings) == 1


def test_copies_of_info_stay_connected_even_across_a_nested_evaluation(data):
    class Nesting(Plain):
        def __init__(self, info):
            self.info = pickle.loads(pickle.dumps(copy.deepcopy(info)))

        def update(self, X, y):
            driftcup.evaluate(Plain, data, time_budget=5)
            self.info.report("alarm", str(self.info.time_left() > 500))

    result = driftcup.evaluate(Nesting, data, time_budget=1000)
    assert [event.message for event in result.record.events] == ["True"] * 2
    assert list(result.batches["alarm"]) == [True, True, False]


def test_results_show_themselves_with_users_text_as_text():
    result = driftcup.evaluate(Plain, flipping(), target="y", batches=4, name="<i>")
    assert repr(result) == "<i>  -0.3333  normalised AUC, mean of 3 batches"
    board = driftcup.rank({"<b>": result})
    for page in (result._repr_html_(), board._repr_html_()):
        assert "&lt;i&gt;" in page
        assert "<i>" not in page
        assert "<svg" in page
    (line,) = result.plot().lines
    assert line.get_xydata().tolist() == [[1, 1], [2, -1], [3, -1]]


def test_rank_tests_the_gaps_and_refuses_unlike_results(tmp_path):
    def score(refit, frame=None, **options):
        frame = flipping(2000)[800:] if frame is None else frame
        return driftcup.evaluate(LogisticRegression(), frame, target="y", refit=refit, **options)

    board = driftcup.rank({"static": score(0), "recent": [score(1), score(1)]})
    recent, static = (line.cells["table"] for line in board.standings)
    assert (recent.rank, recent.spread, static.rank) == (1, 0, 2)
    assert static.p_value < 0.05
    for other, words in [
        (score(0, metric="acc"), "differ in their metric"),
        (score(0, batches=5), "differ in their batches"),
        (score(0, flipping(2010)[800:]), "differ in their test labels"),
        (score(0, name="other"), "has no result on"),
    ]:
        with pytest.raises(driftcup.UsageError, match=words):
            driftcup.rank({"a": score(0), "b": other})


class Silent(Plain):
    def predict(self, X):
        pass


MISTAKES = {
    "driftcup.run(folder, data, debug=True)": lambda d: driftcup.evaluate("baselines/prior", d),
    "the call is driftcup.evaluate(model, data)": lambda d: driftcup.evaluate(flipping(), Plain),
    "needs target=": lambda d: driftcup.evaluate(Plain, flipping()),
    "pandas.DataFrame(X)": lambda d: driftcup.evaluate(Plain, np.ones((9, 2)), target="y"),
    "target must be a column's name": lambda d: driftcup.evaluate(Plain, d, target=flipping()["y"]),
    "every is for a table": lambda d: driftcup.evaluate(Plain, d, every="day"),
    "holds several datasets": lambda d: driftcup.evaluate(Plain, write_data(d.parent, "b").parent),
    "not Series; keep all columns": lambda d: driftcup.evaluate(Plain, flipping(), flipping()["y"]),
    "to its constructor": lambda d: driftcup.evaluate(LinearSVC(), d, params={"C": 2}),
    "is no folder": lambda d: driftcup.evaluate(Plain, "nowhere"),
    "LGBMClassifier(), ...)": lambda d: driftcup.evaluate(LGBMClassifier, d, refit=1),
    "refit must be": lambda d: driftcup.evaluate(LinearSVC(), d, refit=-1),
    "LinearSVC has no partial_fit": lambda d: driftcup.evaluate(
        LinearSVC(), d, refit="partial_fit"
    ),
    "batch 1, predict: predict must return": lambda d: driftcup.evaluate(Silent, d),
    "Model gave None": lambda d: driftcup.evaluate(lambda: None, d),
    "not the class Plain; for a model in Python, call driftcup.evaluate": lambda d: driftcup.run(
        Plain, d
    ),
    "not DataFrame; driftcup.prepare(frame": lambda d: driftcup.run(data=flipping()),
    "path must be a path, not DataFrame": lambda d: driftcup.check(flipping()),
    "call driftcup.rank(": lambda d: driftcup.compare([LinearSVC()], d, d / "out"),
    "results must be a dict": lambda d: driftcup.rank([]),
    "results['a'] must be a result of evaluate": lambda d: driftcup.rank({"a": LinearSVC()}),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_wrong_argument_is_answered_with_the_right_call(data, words):
    with pytest.raises(driftcup.UsageError, match=re.escape(words)):
        MISTAKES[words](data)


@pytest.mark.parametrize("function", ["prepare", "evaluate"])
def test_every_option_of_a_table_is_an_argument(function):
    options = {field.name for field in fields(TableOptions)}
    assert options <= set(inspect.signature(getattr(driftcup, function)).parameters)
