"""Fixtures that build throwaway submissions and datasets."""

import itertools
from contextlib import closing

import pytest

import driftcup
from codabench_simulator import TOKEN, SimulatedCodabench
from driftcup_ingestion.environments.images import IMAGES
from helpers import call, write_data, write_submission


@pytest.fixture
def data(tmp_path):
    """A small dataset named ``toy``: one training batch and three test batches."""
    return write_data(tmp_path / "data")


@pytest.fixture
def submission(tmp_path):
    """Write a submission from the bodies of its methods."""
    numbers = itertools.count()
    return lambda **parts: write_submission(tmp_path / f"submission{next(numbers)}", **parts)


@pytest.fixture
def play(tmp_path, data, submission):
    """Run a submission, given by the bodies of its methods, on the toy dataset."""

    def run(settings=None, on=data, **parts):
        out = tmp_path / "out"
        return driftcup.run(submission(**parts), on, out, quiet=True, **(settings or {}))

    return run


@pytest.fixture
def site(monkeypatch):
    """A simulated Codabench, with its organiser's token in the environment."""
    monkeypatch.setenv("CODABENCH_TOKEN", TOKEN)
    with closing(SimulatedCodabench()) as server:
        yield server


@pytest.fixture(scope="session")
def images():
    """An interpreter with each stock image's versions, and none of driftcup's other needs."""
    pythons = {name: image.local_python(print) for name, image in IMAGES.items()}
    for python, absent in itertools.product(pythons.values(), ("driftcup", "psutil", "lightgbm")):
        assert call(python, "-I", "-c", f"import {absent}").returncode
    return pythons
