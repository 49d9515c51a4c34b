"""Fixtures that build throwaway submissions and datasets, and the set-up of a whole test run."""

import compileall
import itertools
import os
from contextlib import closing
from pathlib import Path

import pytest

# Workers share the cores, and a library's threads spin while they wait for one. This comes before
# numpy is imported. A model in the sandbox still gets a thread for each of its cores.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENBLAS_THREAD_TIMEOUT="4")

import driftcup
import driftcup_ingestion
import driftcup_scoring
from codabench_simulator import TOKEN, SimulatedCodabench
from driftcup_ingestion.environments.images import IMAGES
from helpers import call, write_data, write_submission


def pytest_sessionstart():
    """Compile once for the many processes that may not write byte code, such as a model's."""
    for package in (driftcup, driftcup_ingestion, driftcup_scoring):
        compileall.compile_dir(Path(package.__file__).parent, quiet=2)


def pytest_collection_modifyitems(items):
    """Start the long tests first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: not item.get_closest_marker("long"))


@pytest.fixture(scope="session")
def worker_cache(tmp_path_factory):
    """A value for ``DRIFTCUP_CACHE`` that only the tests of this process use, one at a time."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def own_cores(worker_cache, monkeypatch):
    """Keep a comparison from waiting for cores that another worker's test has claimed."""
    monkeypatch.setenv("DRIFTCUP_CACHE", str(worker_cache))


@pytest.fixture
def own_tmpdir(tmp_path_factory, monkeypatch):
    """Give commands their own ``TMPDIR``. One without locks takes others' folders for left over."""
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))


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
