import numpy as np
import pytest
from hypothesis import assume, given, settings, strategies as st
from sklearn import metrics as reference

from driftcup_scoring.metrics import (
    METRICS,
    UnscorableError,
    acc_metric,
    ap_metric,
    auc_metric,
    bac_metric,
    f1_metric,
    logloss_metric,
    mae_metric,
    r2_metric,
    rmse_metric,
)

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
score = st.sampled_from([0.0, 0.25, 0.5, 1.0]) | st.floats(0, 1, width=32)  # with many ties
pytestmark = pytest.mark.filterwarnings("ignore:y_pred contains classes")


@quick
@given(st.lists(st.tuples(st.integers(0, 1), score), min_size=2, max_size=40))
def test_binary_metrics_equal_scikit_learns(rows):
    y, p = map(np.array, zip(*rows))
    assume(np.ptp(y))
    scores = np.column_stack([1 - p, p])
    assert auc_metric(y, scores) == pytest.approx(2 * reference.roc_auc_score(y, p) - 1)
    assert acc_metric(y, scores) == pytest.approx(reference.accuracy_score(y, p >= 0.5))
    expected = reference.balanced_accuracy_score(y, p >= 0.5, adjusted=True)
    assert bac_metric(y, scores) == pytest.approx(expected)
    assert ap_metric(y, scores) == pytest.approx(reference.average_precision_score(y, p))
    assert f1_metric(y, scores) == pytest.approx(reference.f1_score(y, p >= 0.5))
    assert logloss_metric(y, scores) == pytest.approx(reference.log_loss(y, p))


@quick
@given(st.lists(st.tuples(st.integers(0, 3), st.tuples(*[score] * 4)), min_size=2, max_size=40))
def test_multiclass_metrics_equal_scikit_learns(rows):
    y, scores = map(np.array, zip(*rows))
    assume(np.ptp(y))
    aucs = [reference.roc_auc_score(y == k, scores[:, k]) for k in set(y)]
    assert auc_metric(y, scores) == pytest.approx(2 * np.mean(aucs) - 1)
    assert acc_metric(y, scores) == pytest.approx(reference.accuracy_score(y, scores.argmax(1)))
    expected = reference.balanced_accuracy_score(y, scores.argmax(1), adjusted=True)
    assert bac_metric(y, scores) == pytest.approx(expected)
    precisions = [reference.average_precision_score(y == k, scores[:, k]) for k in set(y)]
    assert ap_metric(y, scores) == pytest.approx(np.mean(precisions))
    expected = reference.f1_score(y, scores.argmax(1), average="macro")
    assert f1_metric(y, scores) == pytest.approx(expected)
    assume(scores.sum(axis=1).all())
    expected = reference.log_loss(y, scores / scores.sum(axis=1, keepdims=True), labels=range(4))
    assert logloss_metric(y, scores) == pytest.approx(expected)


@quick
@given(st.lists(st.tuples(st.integers(-99, 99), st.floats(-1e6, 1e6)), min_size=2, max_size=40))
def test_regression_metrics_equal_scikit_learns(rows):
    y, p = np.array(rows).T
    assume(np.ptp(y))
    assert r2_metric(y, p) == pytest.approx(reference.r2_score(y, p))
    assert rmse_metric(y, p) == pytest.approx(reference.mean_squared_error(y, p) ** 0.5)
    assert mae_metric(y, p) == pytest.approx(reference.mean_absolute_error(y, p))


@pytest.mark.parametrize("row", [[-1, 2], [0, 0]])
def test_log_loss_refuses_what_is_no_probability(row):
    with pytest.raises(UnscorableError):
        logloss_metric(np.array([1]), np.array([row], float))


@pytest.mark.parametrize("name", METRICS)
def test_a_metrics_direction_leads_from_its_worst_over_chance_to_the_truth(name):
    metric, y = METRICS[name], np.arange(12) % 3
    truth = y.astype(float) if metric.task == "regression" else np.eye(3)[y]
    worst = metric.worst(y) if metric.worst else metric.function(y, y + 1000)
    steps = np.diff([worst, metric.chance(y), metric.function(y, truth)])
    assert (steps > 0).all() if metric.higher_is_better else (steps < 0).all()


@pytest.mark.parametrize("name", ["auc_metric", "acc_metric", "bac_metric"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_worst_and_chance_are_what_wrong_and_constant_predictions_get(name, n_classes):
    metric, y = METRICS[name], np.arange(12) % n_classes
    truth = np.eye(n_classes)[y]
    assert metric.function(y, truth) == pytest.approx(1)
    assert metric.function(y, 1 - truth) == pytest.approx(metric.worst(y))
    assert metric.function(y, np.ones_like(truth)) == pytest.approx(metric.chance(y))
