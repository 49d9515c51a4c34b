"""Which of two classes is class 1."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

import driftcup


def classes(tmp_path, y, **options):
    table = pd.DataFrame({"x": range(len(y)), "y": y})
    folder = driftcup.prepare(table, "y", tmp_path, batches=2, force=True, quiet=True, **options)
    names = (folder / "table_label.name").read_text().splitlines()
    labels = np.concatenate([labels for _, labels in driftcup.load(folder)])
    assert (labels == labels[0]).tolist() == [label == y[0] for label in y]
    return names


@pytest.mark.parametrize(
    "pair", [(0, 1), (-1, 1), ("No", "YES"), ("n", "y"), ("false", "true"), ("F", "T")]
)
def test_a_conventional_class_is_class_1_however_common(tmp_path, pair):
    y = pd.Categorical([pair[0]] + [pair[1]] * 9, categories=pair[::-1])
    assert classes(tmp_path, y) == [*map(str, pair)]


@pytest.mark.parametrize("pair", [("ok", "fraud"), ("fraud", "ok"), (2, 1), ("no", "maybe")])
def test_otherwise_it_is_the_rarer_one_unless_positive_says(tmp_path, pair):
    y, names = [pair[0]] * 9 + [pair[1]], [*map(str, pair)]
    assert classes(tmp_path, y) == names
    assert classes(tmp_path, y, positive=pair[0]) == names[::-1]


def test_of_two_that_are_as_common_it_is_the_later(tmp_path):
    assert classes(tmp_path, ["b", "a"] * 5) == ["a", "b"]


def test_average_precision_is_that_of_fraud():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 1))
    y = np.where(x[:, 0] + rng.normal(size=2000) > 2.3, "fraud", "ok")
    table = pd.DataFrame({"x": x[:, 0], "y": y})
    result = driftcup.evaluate(LogisticRegression(), table, "y", metric="ap", batches=2)
    scores = LogisticRegression().fit(x[:1000], y[:1000]).predict_proba(x[1000:])[:, 0]
    assert result.score == pytest.approx(average_precision_score(y[1000:] == "fraud", scores))
