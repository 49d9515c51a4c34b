"""DriftClassifier and DriftRegressor, as people import them."""

import doctest
import pickle
import shutil
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from learner_helpers import small_ensemble
from river import drift
from sklearn.utils.estimator_checks import check_estimator

import driftcup
import driftcup_learner
from driftcup_learner import DriftClassifier, DriftRegressor, history, rows
from helpers import SAMPLE, write_submission


def shop(number, n_rows=400, flipped=False):
    """A batch with every sort of column. The label follows the hour and the town."""
    rng = np.random.default_rng(number)
    when = pd.Timestamp("2024-01-01", tz="Europe/Paris") + pd.to_timedelta(
        rng.random(n_rows) * 9 + 9 * number, "D"
    )
    X = pd.DataFrame(
        {
            "when": when,
            "day": when.strftime("%Y-%m-%d"),
            "town": rng.choice(["Oslo", "Bern", f"new{number}", None], n_rows),
            "floor": pd.Categorical(rng.choice([1, 2, np.nan][: 2 + number % 2], n_rows)),
            "member": pd.array(rng.choice([True, False, None], n_rows), "boolean"),
            "wait": pd.to_timedelta(rng.integers(0, 99, n_rows), "s"),
            "tags": [["a", "b"][: n % 3] for n in range(n_rows)],
            7: np.where(rng.random(n_rows) < 0.1, np.nan, rng.random(n_rows)),
        },
        index=rng.permutation(n_rows),
    )
    return X, np.where(((when.hour >= 12) & (X["town"] != "Oslo")) ^ flipped, "buy", "leave")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [DriftClassifier, DriftRegressor])
@small_ensemble
def test_scikit_learns_checks_pass(kind):
    results = check_estimator(kind(seconds_per_batch=1000), on_fail=None)
    assert len(results) > 40
    assert {r["check_name"] for r in results if r["status"] != "passed"} <= {
        "check_array_api_input"
    }


def test_a_rows_prediction_does_not_depend_on_its_place():
    rng = np.random.default_rng(0)
    X = rng.random((23, 3))
    model = DriftRegressor(1000).fit(X, X[:, 0])
    predictions = model.predict(X)
    for order in (rng.permutation(len(X)) for _ in range(10)):
        np.testing.assert_allclose(model.predict(X[order]), predictions[order], rtol=1e-12)


@small_ensemble
def test_a_large_batch_gets_the_same_answers_in_pieces_and_in_less_memory(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 30))
    model = DriftClassifier(1000).fit(X[:200], X[:200, 0] > 0.5)
    answers = []
    peaks = []
    for cells in (X.size, X.size // 10):
        monkeypatch.setattr(rows, "CELLS_AT_ONCE", cells)
        tracemalloc.start()
        answers.append(model.predict_proba(X))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    np.testing.assert_allclose(*answers, rtol=1e-6)
    assert peaks[1] < 0.75 * peaks[0]


@pytest.mark.parametrize("name", driftcup_learner.__all__)
def test_a_public_names_example_holds(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(driftcup_learner, name)
    example = doctest.DocTestParser().get_doctest(public.__doc__, {name: public}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed


def test_it_follows_a_drift_in_an_ordinary_frame_across_a_pickle():
    model = DriftClassifier(1000).fit(*shop(0))
    assert model.feature_types_ == [
        *["Time"] * 2,
        *["Categorical"] * 2,
        *["Numerical"] * 2,
        "Multi-value",
        "Numerical",
    ]
    scores = []
    for number in range(1, 5):
        X, y = shop(number, flipped=number >= 3)
        probabilities = model.predict_proba(X)
        model = pickle.loads(pickle.dumps(model))
        np.testing.assert_allclose(model.predict_proba(X[::-1])[::-1], probabilities, atol=1e-6)
        scores.append(model.score(X, y))
        model.partial_fit(X, y)
    assert min(scores[1], scores[3]) > 0.9 > 0.1 > scores[2]
    assert [1200 <= row < 1240 for row in model.alarms_] == [True]


@small_ensemble
def test_labels_may_come_late_in_any_pieces_and_with_new_classes():
    model = DriftClassifier(1000).partial_fit(shop(0, 50)[0], ["leave"] * 50)
    late = []
    assert set(model.predict(shop(1)[0])) == {"leave"}
    for number in range(1, 5):
        late.append(shop(number))
        model.predict(late[-1][0])
        if number > 1:
            X, y = late.pop(0)
            y = np.where(X["town"] == "Oslo", "ask", y)
            for piece in np.split(np.arange(len(X))[::-1], [1, 2, 150]):
                model.partial_fit(X.iloc[piece], y[piece])
    X, y = shop(5)
    assert list(model.classes_) == ["ask", "buy", "leave"]
    assert model.score(X, np.where(X["town"] == "Oslo", "ask", y)) > 0.9
    assert model.predict(X[:1]) == model.predict(X)[0]


@small_ensemble
def test_regression_raises_alarms_and_memory_stays_bounded(monkeypatch):
    monkeypatch.setattr(history, "MAX_CELLS", 2000)
    rng = np.random.default_rng(0)
    model = DriftRegressor(1000)
    sizes = []
    for number in range(6):
        X = rng.random((500, 2))
        model.partial_fit(X, 50 * X[:, int(number == 5)] + rng.normal(size=500))
        sizes.append(len(pickle.dumps(model)))
    assert [2500 <= row < 2550 for row in model.alarms_] == [True]
    assert sizes[4] < 1.2 * sizes[3]


@pytest.mark.parametrize(
    "detector", ["auto", drift.ADWIN(), drift.PageHinkley(threshold=40), drift.binary.FHDDM()]
)
@small_ensemble
def test_any_detector_sees_a_flip(detector):
    rng = np.random.default_rng(0)
    X = rng.random((2500, 1))
    y = (X[:, 0] > 0.5) ^ (rng.random(2500) < 0.1) ^ (np.arange(2500) >= 2000)
    model = DriftClassifier(1000, detector=detector).fit(X[:500], y[:500])
    model.partial_fit(X[500:1500], y[500:1500]).partial_fit(X[1500:], y[1500:])
    assert [2000 <= row < 2150 for row in model.alarms_ if row >= 1500] == [True]


@small_ensemble
def test_mistakes_are_named():
    X, y = shop(0, 60)
    X = X.rename(columns=str)
    for wrong, words in {"metric": "metric must be", "detector": "unknown detector"}.items():
        with pytest.raises(ValueError, match=words):
            DriftClassifier(**{wrong: "nope"}).fit(X, y)
    model = DriftClassifier().fit(X, y)
    assert list(model.predict(X[X.columns[::-1]])) == list(model.predict(X))
    with pytest.raises(ValueError, match=r"fit got; add \['town'\]$"):
        model.predict(X.drop(columns="town"))
    with pytest.raises(ValueError, match="column '7' cannot be read as Numerical"):
        model.predict(X.assign(**{"7": "text"}))
    with pytest.raises(ValueError, match=r"fit got; drop \['y'\]$"):
        model.predict(X.assign(y=y))
    with pytest.raises(TypeError, match="list of dicts"):
        model.predict(X.to_dict("records"))
    with pytest.raises(ValueError, match="y is the text 'sold'"):
        model.partial_fit(X, "sold")
    with pytest.raises(ValueError, match="a number for each of the 60 rows"):
        model.partial_fit(X, y, sample_weight="town")
    with pytest.raises(ValueError, match="memory_limit must be a number of megabytes"):
        DriftClassifier(memory_limit="2GB").fit(X, y)


@small_ensemble
def test_evaluate_updates_it_and_tells_it_the_kinds():
    frame = pd.concat(X.assign(y=y) for X, y in map(shop, range(3)))[["when", "town", "y"]]
    result = driftcup.evaluate(DriftClassifier(1000), frame, "y", batches=3)
    assert (result.model.feature_types_, result.model.metric) == (
        ["Time", "Categorical"],
        "auc_metric",
    )
    assert result.score > 0.95


def test_it_works_with_the_old_libraries_of_the_samples_environment(data, tmp_path):
    fit = """
    from driftcup_learner import DriftClassifier
    self.model = DriftClassifier(12, feature_types=self.info.feature_types).fit(X, y)
    """
    shutil.copytree(SAMPLE, tmp_path / "m")
    model = write_submission(
        tmp_path / "m",
        fit=fit,
        update="self.model.partial_fit(X, y)",
        predict="return self.model.predict_proba(X)",
    )
    assert driftcup.run(model, data, tmp_path / "out", time_budget=300, cores=1).scores["toy"] > 0.9


def test_labels_with_missing_values_or_of_another_type_are_refused():
    X = pd.DataFrame({"a": range(40)})
    with pytest.raises(ValueError, match="contains NaN"):
        DriftClassifier().fit(X, ["yes", np.nan] * 20)
    for first, later in ([0, 1], ["no", "yes"]), (["no", "yes"], [0, 1]):
        model = DriftClassifier(seconds_per_batch=1).fit(X, first * 20)
        with pytest.raises(ValueError, match="mixes text and numbers"):
            model.partial_fit(X, later * 20)
        assert list(model.classes_) == first
