"""The rules of docs/architecture.md, and the public functions as an editor shows them."""

import ast
import doctest
import inspect
import re
import sys

import pytest

import driftcup
from helpers import ROOT, call

PACKAGES = {
    "driftcup": ROOT / "driftcup",
    "driftcup_ingestion": ROOT / "ingestion_program/driftcup_ingestion",
    "driftcup_scoring": ROOT / "scoring_program/driftcup_scoring",
    "driftcup_learner": ROOT / "sample_code_submission/driftcup_learner",
}
FUNCTIONS = [name for name in driftcup.__all__ if name.islower() and name[0] != "_"]


def imports(*paths):
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text()))]
    plain = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    return plain | {
        "." * node.level + (node.module or "") for node in nodes if isinstance(node, ast.ImportFrom)
    }


@pytest.mark.parametrize("package", list(PACKAGES)[1:])
def test_a_program_imports_no_other_part_of_the_kit(package):
    found = {name.partition(".")[0] for name in imports(*PACKAGES[package].parent.rglob("*.py"))}
    assert found & {*PACKAGES, "pydantic", "yaml"} == {package}


def test_the_command_takes_no_plumbing_from_ingestion():
    found = imports(*PACKAGES["driftcup"].rglob("*.py"))
    assert "driftcup_ingestion.protocol" in found
    assert not found & {f"driftcup_ingestion.{name}" for name in ("cache", "cli", "files")}


def test_the_loop_knows_no_process_and_no_file():
    found = imports(PACKAGES["driftcup_ingestion"] / "protocol.py")
    assert ".record" in found
    assert not [
        name for name in found if re.match(r"os$|pathlib|subprocess|\.(isolation|output)", name)
    ]


def test_the_architecture_page_matches_the_tree():
    page = (ROOT / "docs/architecture.md").read_text()
    tree = page.split("```")[1]
    present = {path.name for folder in PACKAGES.values() for path in folder.parent.glob("*.py")}
    for folder in PACKAGES.values():
        present |= {path.name for path in folder.rglob("*.py")}
        for entry in folder.glob("[!_]*"):
            if entry.suffix == ".py" or entry.is_dir():
                assert re.search(rf"\b{entry.name}{'/' * entry.is_dir()}", tree), entry
    assert set(re.findall(r"\w+\.py\b", tree)) <= present


def test_help_imports_nothing_heavy():
    done = call(sys.executable, "-X", "importtime", "-m", "driftcup", "--help")
    assert "driftcup.cli" in done.stderr
    assert not re.findall(r"\| +(numpy|pandas|pyarrow|pydantic|dask|scipy)\n", done.stderr)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_names_its_arguments_and_its_example_holds(
    name, tmp_path, monkeypatch, site
):
    function = getattr(driftcup, name)
    kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
    assert inspect.Parameter.VAR_KEYWORD not in kinds
    monkeypatch.chdir(driftcup.init(tmp_path / "kit"))
    monkeypatch.setenv("DRIFTCUP_CACHE", str(tmp_path / "cache"))
    (example,) = doctest.DocTestFinder().find(
        function, globs={"driftcup": driftcup, "server": site.url}
    )
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


def test_the_readmes_python_example_prints_what_it_shows(monkeypatch, capsys):
    code, shown = re.search(
        r"```python\n(import driftcup.*?)```\n\n```\n(.*?)```",
        (ROOT / "README.md").read_text(),
        re.S,
    ).groups()
    monkeypatch.chdir(ROOT)
    exec(code, {})
    printed = capsys.readouterr().out
    assert re.sub(r"\d\.\d+", "", printed) == re.sub(r"\d\.\d+", "", shown)
    scores = [[float(line.split()[1]) for line in text.splitlines()] for text in (printed, shown)]
    assert scores[0] == pytest.approx(scores[1], abs=0.02)  # LightGBM's versions differ a little


def test_the_python_pages_examples_run(monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    monkeypatch.chdir(ROOT)
    names = {}
    exec("".join(blocks), names)
    assert names["recent"].score > names["static"].score + 0.1
