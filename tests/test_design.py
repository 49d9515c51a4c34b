"""The rules of docs/architecture.md, and the public functions as an editor shows them."""

import ast
import doctest
import inspect
import re
import sys
from importlib import import_module
from importlib.util import resolve_name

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
NEED_A_SERVER = ("serve", "submit")  # so their examples are not run here


# Each part of driftcup/ may import only those before it.
LAYERS = [
    *("kit", "_util", "uncertainty", "data", "running", "submissions", "checks", "comparison"),
    *("inspection", "hosting", "lesson", "cli", "__init__", "__main__"),
]


def imports(*paths):
    """Return the full name of all that these files import: modules, and the names in them."""
    found = set()
    for path in paths:
        root = next(f.parent for f in reversed(PACKAGES.values()) if f.parent in path.parents)
        package = ".".join(path.relative_to(root).parts[:-1])
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                found |= {f"{module}.{alias.name}" for alias in node.names}
    return found


def face_of(package):
    if package == "driftcup_ingestion":
        lines = ast.parse((PACKAGES[package] / "__init__.pyi").read_text()).body
        names = {alias.name for line in lines for alias in getattr(line, "names", ())}
        return names | {"__version__"}
    return set(import_module(package).__all__)


@pytest.mark.parametrize("package", list(PACKAGES)[1:])
def test_a_program_imports_no_other_part_of_the_kit(package):
    found = {name.partition(".")[0] for name in imports(*PACKAGES[package].parent.rglob("*.py"))}
    assert found & {*PACKAGES, "pydantic", "yaml"} == {package}


@pytest.mark.parametrize("package", list(PACKAGES)[1:])
def test_the_command_takes_only_a_programs_public_face(package):
    found = imports(*PACKAGES["driftcup"].rglob("*.py"))
    taken = {name.partition(".")[2] for name in found if name.startswith(f"{package}.")}
    assert taken
    assert taken <= face_of(package)
    if package != "driftcup_learner":  # whose face is for users
        assert taken == face_of(package)


def test_the_commands_parts_import_downwards():
    for path in PACKAGES["driftcup"].rglob("*.py"):
        layer = path.relative_to(PACKAGES["driftcup"]).parts[0].removesuffix(".py")
        used = {name.split(".")[1] for name in imports(path) if name.startswith("driftcup.")}
        assert used <= set(LAYERS[: LAYERS.index(layer) + 1]), path


@pytest.mark.parametrize("package", list(PACKAGES)[1:3])
def test_a_program_holds_no_module_that_it_does_not_use(package):
    folder = PACKAGES[package]
    files = [path for path in folder.parent.rglob("*.py") if path.name != "__init__.py"]
    used = {part for name in imports(*files) for part in name.split(".")}
    started = {"__main__", "host", "conda_python", "metric_process", "data_converter"}
    assert {path.stem for path in files if folder in path.parents} - used <= started


def test_the_loop_knows_no_process_and_no_file():
    found = imports(PACKAGES["driftcup_ingestion"] / "protocol.py")
    assert "driftcup_ingestion.recording.record.RunRecord" in found
    assert not [
        name for name in found if re.search(r"^(os|pathlib|subprocess)|isolation|output", name)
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


def test_driftcup_can_be_imported_beside_a_clone_of_that_name(tmp_path):
    (tmp_path / "driftcup").symlink_to(ROOT)
    done = call(sys.executable, "-c", "import driftcup; print(driftcup.evaluate)", cwd=tmp_path)
    assert done.stdout.startswith("<function evaluate"), done.stderr


@pytest.mark.parametrize(
    "name", ["run", "check", "compare", "prepare", "evaluate", "inspect", "retraining"]
)
def test_shared_keywords_are_described_and_no_others_are_taken(name):
    function = getattr(driftcup, name)
    described = re.findall(r"\w+", " ".join(re.findall(r"(?m)^\w[\w, ]*$", function.__doc__)))
    parameters = inspect.signature(function).parameters.values()
    assert {p.name for p in parameters if p.kind == p.KEYWORD_ONLY} <= set(described)
    with pytest.raises(TypeError, match=rf"{name}\(\) got an unexpected keyword argument 'typo'"):
        function(typo=1)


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
    assert (failed, attempted > 0) == (0, name not in NEED_A_SERVER)
