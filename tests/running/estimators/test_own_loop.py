"""An estimator scores under `evaluate` what it scores in a loop that its owner writes."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier
from river import compose, linear_model, preprocessing, tree
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier, XGBRegressor

import driftcup
from driftcup_scoring import STANDARD

ROWS, SIZE = 600, 200
RARE = 1  # of the labels 1 and 2; so it is driftcup's class 1 too
BY_HAND = {
    "auc": lambda y, scores: 2 * metrics.roc_auc_score(y == RARE, scores) - 1,
    "ap": lambda y, scores: metrics.average_precision_score(y == RARE, scores),
    "logloss": lambda y, scores: metrics.log_loss(y == RARE, scores),
    "acc": metrics.accuracy_score,
    "bac": lambda y, chosen: metrics.balanced_accuracy_score(y, chosen, adjusted=True),
    "f1": lambda y, chosen: metrics.f1_score(y, chosen, pos_label=RARE),
    "r2": metrics.r2_score,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "rmsle": lambda y, values: metrics.root_mean_squared_log_error(y, values.clip(0)),
    "wape": lambda y, values: abs(y - values).sum() / abs(y).sum(),
}


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def shops():
    """Only the city and x matter. A city opens late, and both columns have missing values."""
    rng = np.random.default_rng(0)
    city = rng.choice(["north", "south", "west", None], ROWS)
    city[-20:] = "east"
    x = rng.normal(size=ROWS)
    signal = x + 3 * (city == "west") + rng.normal(size=ROWS) / 2
    return pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=ROWS),
            "x  (m)": x,
            "city": pd.Series(city, dtype=object),
            "holes": np.where(rng.random(ROWS) < 0.2, np.nan, rng.random(ROWS)),
            "y": np.where(signal > 2, 1, 2),
            "sold": np.exp(signal / 2).round(),
        }
    )


def by_hand(estimator, X, y, metric):
    scores = []
    for start in range(SIZE, ROWS, SIZE):
        fitted = clone(estimator).fit(X[:start], y[:start])
        rows = X[start : start + SIZE]
        if metric not in ("auc", "ap", "logloss"):
            answer = fitted.predict(rows)
        elif hasattr(fitted, "predict_proba"):
            answer = fitted.predict_proba(rows)[:, 0]
        else:
            answer = -fitted.decision_function(rows)
        scores.append(BY_HAND[metric](y[start : start + SIZE], answer))
    return scores


def evaluate(estimator, frame, target="y", **options):
    others = {"y", "sold"}.intersection(frame.columns) - {target}
    options = {"time": "day", "batches": ROWS // SIZE, "drop": list(others), **options}
    return driftcup.evaluate(estimator, frame, target, **options)


def encoded(text, last):
    numbers = make_column_selector(pattern=r"x  \(m\)")
    steps = (OneHotEncoder(handle_unknown="ignore"), text), ("passthrough", numbers)
    return make_pipeline(make_column_transformer(*steps), last)


def filled(X):
    """It takes the frame's own dtypes: a category would refuse the new value."""
    return pd.DataFrame({"west": X["city"].fillna("none") == "west", "month": X["day"].dt.month})


CLASSIFIERS = {
    "weighted": encoded(["city"], LogisticRegression(class_weight={1: 10})),
    "by dtype": encoded(make_column_selector(dtype_include=object), LogisticRegression()),
    "tuned": encoded(["city"], TunedThresholdClassifierCV(LogisticRegression(), cv=2)),
    "ties": encoded(["city"], RandomForestClassifier(2, random_state=0)),
    "margins": encoded(["city"], LinearSVC(random_state=0)),
    "own code": make_pipeline(FunctionTransformer(filled), LogisticRegression()),
    "search": GridSearchCV(encoded(["city"], LogisticRegression()), {}, cv=2),
}


def test_every_metric_is_tried_here():
    assert {f"{name}_metric" for name in BY_HAND} == set(STANDARD)


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize("main", ["auc", "bac"])
def test_a_classifier_scores_the_same_under_every_metric(shops, name, main):
    estimator = CLASSIFIERS[name]
    batches = evaluate(estimator, shops, metric=main).batches.rename(columns={"score": main})
    for metric in ["auc", "ap", "acc", "bac", "f1"] + ["logloss"] * (name != "margins"):
        expected = by_hand(estimator, shops.drop(columns=["y", "sold"]), shops["y"], metric)
        assert list(batches[metric]) == pytest.approx(expected, abs=1e-9), metric


@pytest.mark.parametrize("metric", list(BY_HAND)[6:])
@pytest.mark.parametrize("last", [Ridge(), PoissonRegressor()])
def test_a_regressor_scores_the_same_under_every_metric(shops, last, metric):
    estimator = encoded(["city"], last)
    result = evaluate(estimator, shops, "sold", metric=metric)
    expected = by_hand(estimator, shops, shops["sold"], metric)
    assert list(result.batches["score"]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("dtype", [object, "category", "string"])
@pytest.mark.parametrize("source", ["pandas", "polars", "csv", "dataset"])
def test_a_pipeline_gets_text_by_whichever_dtype_it_asks_for(shops, tmp_path, dtype, source):
    frame = shops[["day", "city", "y"]].fillna("none")
    estimator = encoded(make_column_selector(dtype_include=dtype), LogisticRegression())
    frame.to_csv(tmp_path / "t.csv", index=False)
    options = {"target": "y", "time": "day", "batches": 3}
    table = {"pandas": frame, "polars": pl.from_pandas(frame), "csv": tmp_path / "t.csv"}.get(
        source
    )
    if table is None:
        table, options = driftcup.prepare(frame, out=tmp_path, quiet=True, **options), {}
    assert driftcup.evaluate(estimator, table, **options).score > 0.7


class Spy(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.X_, self.y_, self.classes_ = X, y, np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[0])


def test_it_gets_the_owners_rows_and_labels_as_they_arrive(shops):
    frame = shops.assign(y=shops["y"].map({1: "late", 2: "on time"})).set_axis(range(ROWS, 0, -1))
    frame["known"] = frame["day"] + pd.to_timedelta(np.resize([0, 150, 900], ROWS), "D")
    spy = evaluate(Spy(), frame[::-1], label_time="known").model
    due = frame[:400].loc[lambda rows: rows["known"] <= frame["day"].iloc[400]]
    pd.testing.assert_frame_equal(
        spy.X_.sort_index(), due[["x  (m)", "city", "holes"]].sort_index()
    )
    assert list(spy.y_) == list(frame["y"][spy.X_.index])


@pytest.mark.parametrize(
    ("columns", "options", "has_time"),
    [
        (make_column_selector(dtype_exclude=object), {}, False),
        (make_column_selector(dtype_exclude=object), {"time_feature": True}, True),
        (make_column_selector(dtype_include="datetime"), {}, True),
        (["day"], {}, True),
        ([0], {"time_feature": False}, False),
    ],
)
def test_the_time_column_reaches_only_those_who_ask_for_it(shops, columns, options, has_time):
    first = make_column_transformer(("passthrough", columns), verbose_feature_names_out=False)
    pipeline = make_pipeline(first.set_output(transform="pandas"), Spy())
    assert ("day" in evaluate(pipeline, shops, **options).model[-1].X_) == has_time


def test_positions_leave_open_whether_the_time_is_among_the_columns(shops):
    with pytest.raises(driftcup.UsageError, match="time_feature=True or"):
        evaluate(encoded([1], LogisticRegression()), shops)


SMALL = {"n_estimators": 20, "max_depth": 2}
AS_THEY_COME = {
    "lightgbm": (LGBMClassifier(verbose=-1, min_data_per_group=5, **SMALL), "y"),
    "xgboost": (XGBClassifier(n_jobs=1, **SMALL), "y"),
    "xgboost, regression": (XGBRegressor(n_jobs=1, **SMALL), "sold"),
    "xgboost in a search": (GridSearchCV(XGBClassifier(n_jobs=1, **SMALL), {}, cv=2), "y"),
    "catboost": (CatBoostClassifier(thread_count=1, silent=True, **SMALL), "y"),
    "catboost, told": (CatBoostClassifier(thread_count=1, cat_features=["city"], **SMALL), "y"),
    "catboost, regression": (CatBoostRegressor(thread_count=1, silent=True, **SMALL), "sold"),
    "river, linear": (preprocessing.StandardScaler() | linear_model.LogisticRegression(), "y"),
    "river, tree": (tree.HoeffdingTreeClassifier(grace_period=20), "y"),
    "river, regression": (preprocessing.StandardScaler() | linear_model.LinearRegression(), "sold"),
}


@pytest.mark.parametrize("name", AS_THEY_COME)
@pytest.mark.parametrize("prepared", [False, True])
def test_other_libraries_learn_from_text_with_missing_values(
    shops, tmp_path, monkeypatch, name, prepared
):
    estimator, target = AS_THEY_COME[name]
    monkeypatch.chdir(tmp_path)
    table = shops[["city", "holes", target]]
    options = {"target": target, "batches": 3, "metric": "auc" if target == "y" else "r2"}
    if prepared:
        table, options = driftcup.prepare(table, out="data", quiet=True, **options), {}
    assert driftcup.evaluate(estimator, table, **options).score > (0.6 if target == "y" else 0.4)
    assert [path.name for path in tmp_path.iterdir()] == ["data"] * prepared


def test_river_scores_as_in_a_loop_of_learn_one(shops):
    model = tree.HoeffdingTreeClassifier(grace_period=20, nominal_attributes=["city"])
    frame = (
        shops[["x  (m)", "city"]]
        .fillna("none")
        .assign(y=shops["sold"].clip(0, 2).map("n{:g}".format))
    )
    result = driftcup.evaluate(model, frame, "y", batches=3)
    rows, expected = frame.drop(columns="y").to_dict("records"), []
    for end in (SIZE, 2 * SIZE):
        for row, label in zip(rows[end - SIZE : end], frame["y"][end - SIZE : end]):
            model.learn_one(row, label)
        chosen = [model.predict_one(row) for row in rows[end : end + SIZE]]
        expected.append(metrics.accuracy_score(frame["y"][end : end + SIZE], chosen))
    assert list(result.batches["score"]) == expected


def test_a_submission_that_is_an_estimator_makes_its_own_decisions_too(shops):
    estimator = TunedThresholdClassifierCV(LogisticRegression(), cv=2)
    frame = shops[["x  (m)", "y"]]
    options = {"target": "y", "metric": "bac", "batches": 3}
    as_submission = driftcup.evaluate(lambda: clone(estimator), frame, **options).score
    assert (
        as_submission == driftcup.evaluate(estimator, frame, positive=1, refit=0, **options).score
    )
    assert as_submission > driftcup.evaluate(LogisticRegression(), frame, refit=0, **options).score


def test_rmsle_and_wape_at_their_edges():
    class Negative:
        def fit(self, X, y):
            pass

        def predict(self, X):
            return np.full(len(X), -5.0)

    frame = pd.DataFrame({"x": 1, "y": [1, 2, 0, 0, np.e - 1, np.e - 1]})
    rmsle, wape = (
        driftcup.evaluate(Negative, frame, "y", metric=m, batches=3) for m in ("rmsle", "wape")
    )
    assert list(rmsle.batches["score"]) == [0, 1]
    assert wape.score == pytest.approx((np.e + 4) / (np.e - 1))
    assert "all of the batch's labels are 0" in wape.warnings[0]
    with pytest.raises(driftcup.UsageError, match="RMSLE takes no label below 0"):
        driftcup.evaluate(Negative, frame.assign(y=-frame["y"]), "y", metric="rmsle", batches=3)


@pytest.mark.parametrize("first", [compose.Discard("copy"), compose.SelectType(int, float)])
def test_rivers_selectors_keep_a_text_column_from_the_model(shops, first):
    rest = preprocessing.StandardScaler() | linear_model.LogisticRegression()
    frame = shops[["x  (m)", "y"]].assign(copy=shops["y"].map("is {}".format), town="Ely")
    without = evaluate(rest, shops[["x  (m)", "y"]], time=None).score
    assert evaluate(first | rest, frame, time=None).score == pytest.approx(without, abs=0.02)
    assert without < 0.95


def test_catboost_takes_decimals_as_numbers(shops):
    numbers = shops[["y"]].assign(x=(100 * shops["x  (m)"]).fillna(0).round())
    decimals = numbers.assign(x=[Decimal(int(value)) for value in numbers["x"]])
    model = CatBoostClassifier(iterations=10, verbose=False, thread_count=1)
    assert evaluate(model, decimals, time=None).score == evaluate(model, numbers, time=None).score


@pytest.mark.parametrize(
    ("selector", "picked"),
    [({"dtype_include": "category"}, "own"), ({"dtype_exclude": ["category", "number"]}, "text")],
)
def test_a_selector_that_finds_columns_gets_no_others(selector, picked):
    frame = pd.DataFrame({"own": pd.Categorical([*"ab"] * 30), "text": [*"uvw"] * 20})
    encode = make_column_transformer((OneHotEncoder(), make_column_selector(**selector)))
    pipeline = make_pipeline(encode, LogisticRegression())
    result = driftcup.evaluate(pipeline, frame.assign(y=[0, 1] * 30), "y", batches=2)
    assert result.model[0].transformers_[0][2] == [picked]


def test_a_partition_of_numbers_is_a_column_of_numbers(tmp_path):
    frame = pd.DataFrame({"t": range(120), "hour": [1, 2, 3] * 40, "y": [2.0, 4.0, 6.0] * 40})
    frame.to_parquet(tmp_path / "parts", partition_cols=["hour"])
    numbers = make_column_transformer(("passthrough", make_column_selector(dtype_include="number")))
    pipeline = make_pipeline(numbers, Ridge(alpha=1e-6))
    options = {"target": "y", "batches": 2}
    assert driftcup.evaluate(pipeline, tmp_path / "parts", time="t", **options).score > 0.999
    unordered = driftcup.evaluate(pipeline, tmp_path / "parts", **options)
    assert "in the order of 'hour'" in str(unordered.warnings)


def test_lists_and_intervals_in_arrow_tables_are_taken_and_huge_integers_named():
    frame = pd.DataFrame({"x": np.arange(60) % 2, "y": [0, 1] * 30})
    numbers = make_pipeline(make_column_transformer(("passthrough", ["x"])), LogisticRegression())
    lists = pl.from_pandas(frame).with_columns(tags=pl.Series([["a", "b"], ["c"]] * 30))
    bands = pa.table(frame.assign(band=pd.cut(frame["x"], 2)))
    assert [driftcup.evaluate(numbers, t, "y", batches=2).score for t in (lists, bands)] == [1, 1]
    with pytest.raises(driftcup.UsageError, match="128-bit"):
        driftcup.evaluate(numbers, lists.with_columns(pl.col("x").cast(pl.Int128)), "y")


def test_categories_of_several_training_batches_join_those_of_later_ones(tmp_path):
    frame = pd.DataFrame({"c": ["a"] * 100 + ["a", "b"] * 150, "y": [0, 1] * 200})
    data = driftcup.prepare(frame, "y", tmp_path, batches=4, train_batches=2, quiet=True)
    assert driftcup.evaluate(LGBMClassifier(n_estimators=5, verbose=-1), data).score == 1
