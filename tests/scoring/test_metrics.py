import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from driftcup_scoring.metrics import METRICS, acc_metric, auc_metric, bac_metric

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


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_worst_and_chance_are_what_wrong_and_constant_predictions_get(name, n_classes):
    metric, y = METRICS[name], np.arange(12) % n_classes
    truth = np.eye(n_classes)[y]
    assert metric.function(y, truth) == pytest.approx(1)
    assert metric.function(y, 1 - truth) == pytest.approx(metric.worst(y))
    assert metric.function(y, np.ones_like(truth)) == pytest.approx(metric.chance(y))
