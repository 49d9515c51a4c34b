"""Bringing wheels to a platform."""

import os
import zipfile

import pytest

import driftcup
from helpers import (
    cli,
    needs_landlock,
    write_data,
    write_library,
    write_submission,
    write_wheel,
)
from workers import CodabenchB, CodaLab

LIGHTGBM = {
    "top": "import lightgbm",
    "fit": "self.trees = lightgbm.LGBMClassifier(min_child_samples=2).fit(X.iloc[:, :1], y)",
    "predict": "return self.trees.predict_proba(X.iloc[:, :1])",
    "files": {"requirements.txt": "\ufeff# trees\r\nlightgbm\r\nscikit-learn\r\n"},
}


def wheels_in(path):
    names = zipfile.ZipFile(path).namelist()
    return {name.split("/")[1].split("-")[0] for name in names if name.endswith(".whl")}


@pytest.mark.parametrize(("kind", "image"), [(CodabenchB, "py312"), (CodaLab, "py39")])
def test_a_worker_and_a_local_run_use_the_wheels(images, submission, data, tmp_path, kind, image):
    model, packed = submission(**LIGHTGBM), tmp_path / "s.zip"
    assert "line 3 imports lightgbm" in cli("pack", model, "--out", packed).stdout
    done = cli("pack", model, "--out", packed, "--with-packages", "--image", image)
    assert "Quick checks: nothing found" in done.stdout
    assert "lightgbm" in wheels_in(packed)
    assert wheels_in(packed).isdisjoint({"numpy", "scipy", "scikit_learn"})
    bundle = driftcup.bundle(data, tmp_path / "b.zip", platform=kind.__name__.rstrip("B").lower())
    offline = {**os.environ, "UV_OFFLINE": "1"}
    options = ["--data", data, "--out", tmp_path / "out", "--require-isolation"]
    local = cli("run", packed, *options, env=offline).stdout
    score = kind(bundle, tmp_path, images[image]).run(packed)["set1_score"]
    assert score > 0.8
    assert f"toy  {score:7.4f}" in local


def test_a_brought_version_comes_first_and_the_wrong_image_is_named(images, tmp_path):
    check = "import sklearn; assert sklearn.__version__ == '1.4.2'"
    model = write_submission(tmp_path / "m", check, {"requirements.txt": "scikit-learn==1.4.2"})
    packed = driftcup.pack(model, tmp_path / "s.zip", with_packages=True)
    bundle = driftcup.bundle(write_data(tmp_path), tmp_path / "b.zip")
    assert CodabenchB(bundle, tmp_path / "a", images["py312"]).run(packed)["set1_score"] == 1
    worker = CodabenchB(bundle, tmp_path / "b", images["py39"])
    assert worker.run(packed) is None
    assert "pack again with --image py39" in worker.errors


@pytest.mark.parametrize(
    ("files", "options", "words"),
    [
        ({}, {}, "needs a requirements.txt"),
        ({"requirements.txt": "six==0.0.1"}, {}, "no wheels were found"),
        ({"requirements.txt": "six"}, {"image": "py37"}, "use one of py39, py312"),
    ],
)
def test_what_cannot_be_brought_is_refused(submission, tmp_path, files, options, words):
    with pytest.raises(driftcup.UsageError, match=words):
        driftcup.pack(submission(files=files), tmp_path / "s.zip", with_packages=True, **options)
    assert not (tmp_path / "s.zip").exists()


@needs_landlock
def test_a_library_without_a_wheel_is_built_in_a_sandbox(submission, data, tmp_path):
    model = submission(top="from mylib import ANSWER", files={"requirements.txt": "mylib @ ./own"})
    attempt = f"try: open('{tmp_path}/marker', 'w')\nexcept OSError: pass\n"
    write_library(model / "own", "ANSWER = 1", before_setup=attempt)
    packed = driftcup.pack(model, tmp_path / "s.zip", with_packages=True)
    assert wheels_in(packed) == {"mylib"}
    assert not (tmp_path / "marker").exists()
    assert not any("egg-info" in name for name in zipfile.ZipFile(packed).namelist())
    assert driftcup.run(packed, data, tmp_path / "out", quiet=True).ok


def test_compiled_code_without_a_wheel_is_refused(submission, tmp_path):
    model = submission(files={"requirements.txt": "./own"})
    compiled = "import setuptools\nsetuptools.Distribution.has_ext_modules = lambda self: True\n"
    write_library(model / "own", "", before_setup=compiled)
    with pytest.raises(driftcup.UsageError, match="mylib has compiled code"):
        driftcup.pack(model, tmp_path / "s.zip", with_packages=True)


def test_a_release_that_excludes_the_first_pythons_of_a_series_is_brought(submission, tmp_path):
    model = submission(files={"requirements.txt": "cryptography>=44"})
    packed = driftcup.pack(model, tmp_path / "s.zip", with_packages=True, image="py39")
    assert "cryptography" in wheels_in(packed)


def test_packages_come_from_the_index_that_pip_is_set_to(submission, tmp_path, monkeypatch):
    write_wheel(tmp_path / "simple/six", "six", {"six.py": "OURS = True"})
    (tmp_path / "simple/six/index.html").write_text('<a href="six-1-py3-none-any.whl">six</a>')
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "simple").as_uri())
    model = submission(files={"requirements.txt": "six"})
    packed = driftcup.pack(model, tmp_path / "s.zip", with_packages=True)
    assert "driftcup_wheels/six-1-py3-none-any.whl" in zipfile.ZipFile(packed).namelist()


def test_an_index_that_is_missing_is_not_replaced_by_the_public_one(
    submission, tmp_path, monkeypatch
):
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "unmounted/simple").as_uri())
    model = submission(files={"requirements.txt": "six"})
    with pytest.raises(driftcup.UsageError):
        driftcup.pack(model, tmp_path / "s.zip", with_packages=True)
    assert not (tmp_path / "s.zip").exists()


def test_a_damaged_wheel_is_the_submissions_failure(submission, data, tmp_path):
    wheels = (model := submission()) / "driftcup_wheels"
    wheels.mkdir()
    (wheels / "wheels.json").write_text('{"format_version": 1, "image": "py312"}')
    (wheels / "x-1-py3-none-any.whl").write_text("not a zip")
    (record,) = driftcup.run(model, data, tmp_path / "out", quiet=True).record.datasets
    assert "driftcup_wheels is damaged" in record.cause
