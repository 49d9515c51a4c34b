"""Fixtures that build throwaway submissions and datasets."""

import itertools

import pytest

import driftcup
from helpers import write_data, write_submission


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
