"""Pickles of the estimators: those of this release, and the stored ones of earlier releases."""

import bz2
import copy
import gzip
import hashlib
import io
import lzma
import pickle
import pickletools
import warnings

import cloudpickle
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
from learner_helpers import SMALL
from river import drift

from driftcup_learner import FHDDM, DriftClassifier, DriftRegressor, load
from driftcup_learner.adaptive import strategy
from driftcup_learner.sklearn_api import state
from helpers import ROOT

STORED = ROOT / "tests/released/pickles"
VISITS = pd.read_csv(STORED / "visits.csv", parse_dates=["day"], dtype={"floor": "category"})
X = VISITS[["day", "town", "floor", "price"]]
OUTCOME = VISITS["outcome"]
SPENT = VISITS["spent"]


@pytest.fixture(autouse=True, scope="module")
def small_members():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(strategy, "Tuning", lambda: SMALL)
        yield


def feed(model, y):
    """Leave a model with an alarm, a fitted ensemble and three pending labels."""
    model.fit(X[:240], y[:240])
    model.partial_fit(X[240:310], y[240:310])
    model.predict(X[310:350])
    return model.partial_fit(X[310:313], y[310:313])


@pytest.fixture(scope="module")
def classifier():
    return feed(DriftClassifier(1000, detector=drift.binary.FHDDM(30)), OUTCOME)


@pytest.fixture(scope="module")
def regressor():
    return feed(DriftRegressor(1000, detector=FHDDM(30)), SPENT)


@pytest.mark.parametrize(
    ("file", "kind", "y", "alarm", "n_in_concept"),
    [
        ("classifier.pkl.xz", DriftClassifier, OUTCOME, 254, 70),
        ("regressor.pkl.xz", DriftRegressor, SPENT, 250, 310),
    ],
)
def test_a_stored_pickle_keeps_its_rows_and_alarms(file, kind, y, alarm, n_in_concept):
    model = load(STORED / file)
    assert type(model) is kind
    assert model.alarms_ == [alarm]
    assert list(model.feature_names_in_) == list(X.columns)
    assert model.feature_types_ == ["Time", "Categorical", "Categorical", "Numerical"]
    kept = model._stream.essentials()
    ((pending_X, pending_y),) = kept.pending
    np.testing.assert_array_equal(np.vstack([kept.X, pending_X]), model._matrix(X[:313]))
    labels = np.concatenate([kept.y, pending_y])
    if kind is DriftClassifier:
        assert list(model.classes_[labels]) == list(y[:313])
    else:
        objective = model._stream.learner.history.objective
        np.testing.assert_allclose(objective.answer(labels[:, None]), y[:313])
    assert (kept.n_learnt, kept.n_latest, kept.n_in_concept) == (310, 70, n_in_concept)


def test_a_stored_classifier_follows_the_newest_rule_and_goes_on_counting():
    model = load(STORED / "classifier.pkl.xz")
    expected = DriftClassifier(5, metric="bac", random_state=7)
    assert model.get_params() == expected.get_params()
    assert model.score(X[313:], OUTCOME[313:]) == 1
    model.partial_fit(X[313:], OUTCOME[313:])
    model.partial_fit(X[:100], OUTCOME[:100])  # the old rule returns
    assert model.alarms_[0] == 254
    assert [400 <= row < 430 for row in model.alarms_[1:]] == [True]


def test_a_stored_regressor_keeps_its_detector_and_its_targets_scale():
    model = load(STORED / "regressor.pkl.xz")
    assert (model.seconds_per_batch, model.metric, model.memory_limit) == (0.06, "mae", 500)
    assert type(model.detector) is FHDDM
    assert (model.detector.window, model.detector.epsilon) == (30, FHDDM(30, 0.001).epsilon)
    assert model.predict(X[313:]).mean() == pytest.approx(SPENT[:310].mean(), abs=10)


def test_a_pickle_of_format_1_keeps_its_rows_and_alarms():
    with pytest.warns(UserWarning, match="from an earlier release"):
        model = load(STORED / "format1.pkl.xz")
    kept = model._stream.essentials()
    np.testing.assert_array_equal(np.vstack([kept.X, kept.pending[0][0]]), model._matrix(X[:313]))
    assert model.alarm_log_["row"].tolist() == model.alarms_ != []
    assert model.score(X[X.columns[::-1]][313:], OUTCOME[313:]) == 1
    assert model.partial_fit(X[313:], OUTCOME[313:]).members_["rows"].max() > 100


def check_nested(loaded):
    prices = X[["price"]][60:].dropna()
    assert loaded["pipeline"].score(prices, prices["price"] > 4) == 1
    assert loaded["unfitted"].get_params() == DriftRegressor(metric="rmse").get_params()


def test_stored_estimators_open_inside_a_pipeline_and_a_dict_from_joblib():
    check_nested(load(STORED / "nested.joblib"))


@pytest.mark.parametrize("file", ["classifier.pkl.xz", "regressor.pkl.xz", "nested.joblib"])
def test_a_stored_pickle_does_not_half_open_without_load(file):
    with pytest.raises(ModuleNotFoundError, match="driftcup_learner"):
        joblib.load(STORED / file)


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")  # the pipeline's own steps
def test_stored_pickles_open_when_the_libraries_cannot_read_their_members(monkeypatch, tmp_path):
    def refuse(self, state):
        raise ValueError("an unknown model format")

    monkeypatch.setattr(lightgbm.Booster, "__setstate__", refuse)
    data = lzma.decompress((STORED / "classifier.pkl.xz").read_bytes())
    assert b"sklearn.tree._tree" in data
    (tmp_path / "model").write_bytes(data.replace(b"sklearn.tree._tree", b"sklearn.tree._gone"))
    monkeypatch.setattr("sklearn.base.__version__", "99.0")
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # there is nothing to say of members that are thrown away
        assert load(tmp_path / "model").alarms_ == [254]
    check_nested(load(STORED / "nested.joblib"))


@pytest.mark.parametrize("name", ["classifier", "regressor"])
def test_a_new_pickle_names_no_inner_module(name, request):
    data = pickle.dumps(request.getfixturevalue(name))
    texts = {value for _, value, _ in pickletools.genops(data) if isinstance(value, str)}
    assert {text for text in texts if "driftcup" in text} == {"driftcup_learner"}
    assert "format_version" in texts
    assert b"driftcup_learner." not in data  # nor does the pickle within it


@pytest.mark.parametrize(("name", "y"), [("classifier", OUTCOME), ("regressor", SPENT)])
def test_a_new_pickle_continues_as_if_never_pickled(name, y, request):
    original = feed(sklearn.clone(request.getfixturevalue(name)), y)
    restored = pickle.loads(pickle.dumps(original))
    seen = []
    for model in (original, restored):
        predict = getattr(model, "predict_proba", model.predict)
        before = predict(X[313:])
        model.partial_fit(X[313:], y[313:])
        seen.append([before, predict(X[:50]), model.alarms_])
    np.testing.assert_equal(*seen)


@pytest.mark.parametrize("compress", [0, "zlib", "gzip", "bz2", "lzma", "xz"])
def test_a_new_joblib_file_opens_with_joblib_and_with_load(classifier, compress, tmp_path):
    joblib.dump([classifier], tmp_path / "model", compress=(compress, 1) if compress else 0)
    for (model,) in (joblib.load(tmp_path / "model"), load(tmp_path / "model")):
        np.testing.assert_array_equal(model.predict_proba(X), classifier.predict_proba(X))


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_load_opens_a_new_pickle(compress, tmp_path):
    (tmp_path / "model").write_bytes(compress(pickle.dumps(DriftRegressor(detector=FHDDM(7)))))
    assert load(str(tmp_path / "model")).detector.window == 7


def test_a_copy_learns_apart_from_its_original(classifier):
    twin = copy.deepcopy(classifier).partial_fit(X[313:], OUTCOME[313:])
    assert twin._stream.essentials().n_learnt == 400
    assert classifier._stream.essentials().n_learnt == 310


def test_a_detector_that_needs_cloudpickle_gets_it():
    class Local(FHDDM):
        pass

    model = DriftClassifier(1, detector=Local(7)).fit(X[:20], OUTCOME[:20])
    assert pickle.loads(cloudpickle.dumps(model))._stream.learner.detector.window == 7


@pytest.mark.parametrize(
    ("target", "value", "words"),
    [
        ("lightgbm.__version__", "99.0", "fitted with scikit-learn .* not .* LightGBM 99.0"),
        (f"{state.__name__}.FORMAT_VERSION", state.FORMAT_VERSION + 1, "from an earlier release"),
    ],
)
def test_after_an_upgrade_the_ensemble_is_fitted_again(
    classifier, monkeypatch, target, value, words
):
    data = pickle.dumps(classifier)
    monkeypatch.setattr(target, value)
    with pytest.warns(UserWarning, match=words):
        model = pickle.loads(data)
    np.testing.assert_equal(vars(model._stream.essentials()), vars(classifier._stream.essentials()))
    assert model.score(X[313:], OUTCOME[313:]) == 1


def test_a_later_format_is_refused(monkeypatch, tmp_path):
    with monkeypatch.context() as later:
        later.setattr(state, "FORMAT_VERSION", 99)
        (tmp_path / "model").write_bytes(pickle.dumps(DriftClassifier()))
    for opener in (load, joblib.load):
        with pytest.raises(pickle.UnpicklingError, match=r"format 99, .* upgrade driftcup"):
            opener(tmp_path / "model")


def test_what_cannot_be_opened_whole_is_refused(classifier, tmp_path):
    files = {
        "holds driftcup_learner.history.History": pickle.dumps(classifier._stream.learner.history),
        "truncated": pickle.dumps(classifier)[:1000],
        "invalid load key": b"# not a pickle",
    }
    for words, data in files.items():
        (tmp_path / "model").write_bytes(data)
        with pytest.raises(pickle.UnpicklingError, match=f"model cannot be opened: .*{words}"):
            load(tmp_path / "model")


def test_the_format_version_changes_with_the_attributes_that_are_pickled(classifier, regressor):
    found = set()

    class Visitor(pickle.Pickler):
        def persistent_id(self, part):
            if type(part).__module__.startswith("driftcup_learner."):
                found.update(f"{type(part).__name__}.{name}" for name in vars(part))

    Visitor(io.BytesIO()).dump([classifier._stream, regressor._stream])
    digest = hashlib.sha256(" ".join(sorted(found)).encode()).hexdigest()[:8]
    assert (state.FORMAT_VERSION, digest) == (3, "444ea58c"), "raise FORMAT_VERSION, and copy both"
