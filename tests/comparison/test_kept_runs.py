"""A comparison reuses a run only while all that the run could read is the same."""

import json
import os
import shutil
import sys

import pytest

import driftcup
from driftcup.comparison import file_hashes, inputs
from driftcup_ingestion.environments.installer import uv
from driftcup_ingestion.settings import Settings
from helpers import write_submission


@pytest.fixture
def compare(data, tmp_path, own_cores, capsys):
    """Compare one entry. Return its score, and whether it had to be run."""

    def run(model, **options):
        (only,) = driftcup.compare([model], data, tmp_path / "out", **options).runs
        return only.result.score, "1 to do" in capsys.readouterr().out

    return run


def rewrite(path, text):
    """Change a file, and neither its size nor its date."""
    facts = path.stat()
    path.write_text(text)
    os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns))


def test_a_changed_file_under_allow_read_runs_it_again(compare, submission, tmp_path):
    (sign := tmp_path / "weights/sign").parent.mkdir()
    sign.write_text("+1")
    model = submission(predict=f"return X[0] * float(open('{sign}').read())")
    assert compare(model, allow_read=[sign.parent]) == (1, True)
    sign.touch()
    assert compare(model, allow_read=[sign.parent]) == (1, False)
    rewrite(sign, "-1")
    assert compare(model, allow_read=[sign.parent]) == (-1, True)


def test_a_changed_package_runs_it_again(compare, submission, tmp_path):
    python = tmp_path / "venv/bin/python"
    uv(["venv", "--no-project", "--python", sys.executable, str(tmp_path / "venv")])
    uv(["pip", "install", "--python", str(python), "numpy", "pandas"])
    module = next(tmp_path.glob("venv/lib/*/site-packages")) / "mylib.py"
    module.write_text("SIGN = +1")
    model = submission(top="import mylib", predict="return X[0] * mylib.SIGN")
    assert [compare(model, python=python) for _ in "ab"] == [(1, True), (1, False)]
    rewrite(module, "SIGN = -1")
    assert compare(model, python=python) == (-1, True)


def test_a_pythons_file_is_read_again_only_once_it_is_touched(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTCUP_CACHE", str(tmp_path / "cache"))
    uv(["venv", "--no-project", "--python", sys.executable, str(tmp_path / "venv")])
    packages = next(tmp_path.glob("venv/lib/*/site-packages"))
    module = packages / "numpy.py"
    for path in (module, packages / "pandas.py"):
        path.write_text("SIGN = +1")
    model = write_submission(tmp_path / "model")
    read, digest_file = [], file_hashes.digest_file
    monkeypatch.setattr(
        file_hashes, "digest_file", lambda path: read.append(path) or digest_file(path)
    )

    def look():
        """Return the digest that a new process finds, and whether it reads the module."""
        file_hashes._hashed.cache_clear()
        read.clear()
        settings = Settings(python=str(tmp_path / "venv/bin/python"))
        return inputs.InputsReader((), print).read(model, settings).digest, module in read

    monkeypatch.setattr(file_hashes, "SETTLED_SECONDS", 3600)
    first, _ = look()
    assert look() == (first, True)  # it is too new for its stamp to be trusted
    monkeypatch.setattr(file_hashes, "SETTLED_SECONDS", 0)
    assert [look(), look()] == [(first, True), (first, False)]
    for note in tmp_path.glob("cache/digests/*"):
        note.write_text("{")
    assert look() == (first, True)
    (packages / "pandas.py").touch()
    assert look() == (first, False)
    module.touch()
    assert look() == (first, True)
    rewrite(module, "SIGN = -1")
    assert look()[0] != first


def test_a_run_that_had_the_network_is_never_reused(compare, submission):
    model = submission()
    assert [compare(model, network=True) for _ in "ab"] == [(1, True)] * 2


def test_a_result_of_the_first_format_holds_if_its_packages_do(compare, submission, tmp_path):
    model = submission()
    compare(model)
    (result,) = tmp_path.glob("out/runs/*/result.json")
    first = {**json.loads(result.read_text()), "format_version": 1}
    del first["inputs"], first["public_cause"]
    result.write_text(json.dumps(first))
    assert compare(model) == (1, False)
    assert json.loads(result.read_text())["inputs"]
    result.write_text(json.dumps({**first, "status": "exception"}))
    assert compare(model) == (1, True)
    result.write_text(json.dumps(first))
    record = result.with_name("predictions") / "run.json"
    record.write_text(record.read_text().replace('"numpy": "', '"numpy": "0.'))
    assert compare(model) == (1, True)


def test_compare_scores_again_and_takes_a_course_sites_zip(submission, tmp_path, own_cores, capsys):
    (metric := tmp_path / "m.py").write_text("WORST = 0\nscore = lambda *_: 1")
    data = driftcup.generate("sea", tmp_path / "data", rows=90, batches=3, metric=metric)
    (write_submission(tmp_path / "class/ann").parent / "bob").mkdir()
    driftcup.pack(submission(), tmp_path / "class/bob/work.zip")
    export = shutil.make_archive(tmp_path / "export", "zip", tmp_path, "class")
    for value in (1, 2):
        (data / "sea_metric.py").write_text(f"WORST = 0\nscore = lambda *_: {value}")
        ranking = driftcup.compare([export], data, tmp_path / "out", workers=1)
        assert {run.entry: run.result.score for run in ranking.runs} == {"ann": value, "bob": value}
    assert "2 runs, 0 to do" in capsys.readouterr().out
