"""driftcup outside the checkout."""

import configparser
import os
import re
import shutil
import sys
import zipfile

import pytest

from driftcup_ingestion.environments.installer import uv
from driftcup_ingestion.environments.pythons import find_python
from helpers import ROOT, call
from served import Served

NEWEST_PYTHON = "3.13"
RANKING = ["--data", "sample_data", "--out", "ranking", "--workers", "1"]
IN_PYTHON = """
import driftcup, lightgbm, sklearn.ensemble, pandas as pd
days = pd.date_range("2024-01-01", periods=360, tz="Europe/Paris")
frame = pd.DataFrame({"day": days, "shop": pd.Categorical([*"ab"] * 180), "y": [0, 1] * 180})
model = lightgbm.LGBMClassifier(n_jobs=1, min_data_per_group=5)
print(driftcup.rank({"m": driftcup.evaluate(model, frame, target="y", time="day", batches=3)}))
assert driftcup.check(driftcup.prepare(frame, "y", "mine", time="day", every="month")).ok
"""
TYPED = """import driftcup
score: float = driftcup.evaluate(object, "data", refit=2).score
driftcup.run(time_budgt=3)
name: int = driftcup.prepare("t.csv", "y", "data")
driftcup.evalute
"""
# Most of mypy's time would go into other packages, on which none of its complaints depend.
MYPY = """
[mypy]
cache_dir = /dev/null
[mypy-{}]
follow_imports = skip
follow_imports_for_stubs = True
"""


def lowest_versions():
    """Pin each requirement to the lowest release that setup.cfg allows."""
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    return setup["options"]["install_requires"].replace(">=", "==").split()


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A git repository of the working tree."""
    folder = tmp_path_factory.mktemp("source") / "driftcup"
    shutil.copytree(
        ROOT,
        folder,
        ignore=shutil.ignore_patterns(
            ".*", "__pycache__", "build", "*.egg-info", "driftcup_output"
        ),
    )
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "test"]):
        call("git", *command, cwd=folder, check=True)
    return folder


@pytest.mark.long
@pytest.mark.parametrize(("version", "source"), [("3.9", "wheel"), (NEWEST_PYTHON, "git")])
def test_an_installed_driftcup_works_on_the_lowest_and_the_newest_versions(
    checkout, tmp_path, version, source
):
    package = f"git+{checkout.as_uri()}"
    if source == "wheel":
        uv(
            [
                "build",
                "--wheel",
                "--python",
                sys.executable,
                "--out-dir",
                str(tmp_path),
                str(checkout),
            ]
        )
        (package,) = tmp_path.glob("*.whl")
    programs = tmp_path / "venv/bin"
    uv(["venv", "--python", str(find_python(version, print)), str(programs.parent)])
    install = ["pip", "install", "--python", str(programs / "python"), str(package)]
    uv([*install, *(lowest_versions() if source == "wheel" else [])])

    variables = {**os.environ, "DRIFTCUP_CACHE": str(tmp_path / "cache")}  # so that uv is used
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would compile pandas again

    def succeeds(program, *arguments, cwd=tmp_path / "kit"):
        done = call(programs / program, *arguments, cwd=cwd, env=variables)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    succeeds("driftcup", "init", "kit", cwd=tmp_path)
    assert re.search(r"stagger +0\.\d+ +accuracy", succeeds("driftcup", "run", "my_submission"))
    assert "stagger" in succeeds("python", "scoring_program/score.py")
    (tmp_path / "t.csv").write_text(
        "when;x;y\n" + "".join(f"{n}.01.2024;{n},5;{n % 2}\n" for n in range(1, 30))
    )
    succeeds(
        "driftcup",
        "prepare",
        "t.csv",
        "--target",
        "y",
        "--time",
        "when",
        "--batches",
        "3",
        "--out",
        "data",
        cwd=tmp_path,
    )
    # This comes first, and leaves byte code that the sandboxed sample could not write.
    assert "1.0000 *" in succeeds("python", "-c", IN_PYTHON)
    portfolio = ["--set", "search=portfolio", "--cores", "1", "--python", programs / "python"]
    succeeds("driftcup", "run", "--data", "data", *portfolio, cwd=tmp_path)
    assert "2 runs" in succeeds("driftcup", "compare", "baselines/prior", *RANKING)
    (tmp_path / "u.csv").write_text(
        "when;x;y\n" + "".join(f"{n}.02.2024;{n},5;{n % 2}\n" for n in range(1, 11))
    )
    assert "as test batch 3" in succeeds("driftcup", "extend", "data", "u.csv", cwd=tmp_path)
    (tmp_path / "served").mkdir()
    with Served(tmp_path / "served").running(command=[programs / "driftcup"]) as cup:
        ada = cup.visitor("ada")
        assert ada.result(ada.enter())["score"] == 1
        assert all(ada.get(path).ok for path in ("/", "/static/style.css", "/starting_kit.zip"))
    (tmp_path / "typed.py").write_text(TYPED)
    packages = (path.name for path in tmp_path.glob("venv/lib/*/site-packages/*"))
    others = [f"{name}.*" for name in packages if name.isidentifier() and "driftcup" not in name]
    (tmp_path / "mypy.ini").write_text(MYPY.format(",".join(others)))
    mypy = ["-m", "mypy", "--python-executable", programs / "python", "typed.py"]
    complaints = call(sys.executable, *mypy, cwd=tmp_path).stdout
    assert re.findall(r"typed.py:(\d+): error", complaints) == ["3", "4", "5"], complaints
    succeeds("driftcup", "bundle", "--data", "data", "--out", "cup.zip", cwd=tmp_path)
    with zipfile.ZipFile(tmp_path / "cup.zip") as bundle:
        zipfile.ZipFile(bundle.open("starting_kit.zip")).extractall(tmp_path / "download")
    # A participant installs the command from the competition's own kit.
    reinstall = ["--no-deps", "--reinstall", str(tmp_path / "download")]
    uv(["pip", "install", "--python", str(programs / "python"), *reinstall])
    succeeds("driftcup", "pack", "my_submission", cwd=tmp_path / "download")
