"""Weighted ensembles of a search's models."""

import numpy as np
from sklearn.linear_model import LinearRegression

from driftcup_learner.layout import Layout
from driftcup_learner.search.ensemble import Ensemble, Member
from driftcup_learner.search.preprocessing import Encoder


class Counting(Encoder):
    calls = 0

    def transform(self, X):
        self.calls += 1
        return super().transform(X)


def test_members_that_share_an_encoder_encode_a_batch_once():
    X = np.arange(5.0)[:, None]
    encoder = Counting(Layout(["Numerical"]), X)
    members = [
        Member(str(slope), encoder, LinearRegression().fit(X, slope * X), np.array([0]), None)
        for slope in (1, 3)
    ]
    ensemble = Ensemble(members, [0.5, 0.5])
    np.testing.assert_allclose(ensemble.predict(X, 1000), 2 * X, atol=1e-6)
    assert encoder.calls == 1
    X += 1  # nothing is remembered between calls
    np.testing.assert_allclose(ensemble.predict(X, 1000), 2 * X, atol=1e-6)
