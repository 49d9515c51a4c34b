"""The tuned numbers, and the ablations that set them."""

import ast
import runpy
import sys
from dataclasses import fields, replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from learner_helpers import SMALL, build

import model as sample
from driftcup_learner.adaptive import tuning
from driftcup_learner.adaptive.tuning import Tuning
from helpers import ROOT, SAMPLE

MODULES = sorted((SAMPLE / "driftcup_learner/adaptive").glob("*.py"))


def test_every_tuned_number_is_used():
    trees = [ast.parse(path.read_text()) for path in MODULES]
    used = {node.attr for tree in trees for node in ast.walk(tree) if type(node) is ast.Attribute}
    assert {field.name for field in fields(Tuning)} <= used


@pytest.fixture(scope="module")
def predict_without():
    """Return a function that gives the ablated model's predictions for one batch."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "sample", sample)
        patch.setattr(tuning, "Tuning", partial(replace, SMALL))
        ablated = runpy.run_path(ROOT / "benchmarks/submissions/ablated.py")["Model"]
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"x": rng.random(200), "shop": pd.Categorical(list("abcdefghijklmnopqrst") * 10)}
    )
    y = (X["x"] + rng.normal(0, 0.2, 200) > 0.5).to_numpy(int)

    def predict(part):
        info = build(["Numerical", "Categorical"], 1)[0].info
        info.params = {"without": part}
        model = ablated(info)
        model.fit(X[:150], y[:150])
        return model.predict(X[150:])

    return predict


def test_an_ablation_changes_its_own_model_and_no_other(predict_without):
    whole = predict_without("search")
    for part in ("half-lives", "weights", "steadiness", "class-shares"):
        assert not np.allclose(predict_without(part), whole), part
    np.testing.assert_array_equal(predict_without("search"), whole)
