"""Fixtures for the learner's tests."""

import pytest
from learner_helpers import SMALL
from threadpoolctl import threadpool_limits

import driftcup
from driftcup_learner.adaptive import strategy


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On tables this small, further threads only wait for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def small_members(monkeypatch):
    """Make `SMALL` the default tuning."""
    monkeypatch.setattr(strategy, "Tuning", lambda: SMALL)


@pytest.fixture(scope="session")
def drifting(tmp_path_factory):
    """STAGGER whose second concept starts early in the first of three test batches."""
    root = tmp_path_factory.mktemp("drifting")
    return driftcup.generate("stagger", root, rows=2400, batches=4, drift_at=[700])
