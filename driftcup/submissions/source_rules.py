"""The quick checks on a submission, which read its code and run none of it."""

from __future__ import annotations

import ast
import warnings
from pathlib import Path

from driftcup_ingestion import DEFAULT_IMAGE, IMAGES, UsageError, read_wheels, stock_tag

from .._util.check_report import Report
from .._util.imports import is_standard, needed_imports

PROVIDED = {"data_converter"}  # by ingestion, for submissions of 2018
GONE_IN_3_12 = {"distutils", "imp", "asyncore", "asynchat", "smtpd"}


def known_image(name: str) -> str:
    """Check the name of a stock image, which may be given in full."""
    if (tag := stock_tag(name) or name) not in IMAGES:
        raise UsageError(f"unknown --image {name!r}; use one of {', '.join(IMAGES)}")
    return tag


def check_source(folder: Path, image: str | None, report: Report) -> None:
    """Follow the imports of an unpacked submission from ``model.py``, as a stock image would."""
    wheels = read_wheels(folder)
    name = known_image(image or (wheels.image if wheels else DEFAULT_IMAGE))
    if wheels and wheels.image != name:
        report.warn("image", f"the wheels are for {wheels.image}; pack again with --image {name}")
    present = {*IMAGES[name].modules, *PROVIDED, *(wheels.modules() if wheels else ())}
    gone = GONE_IN_3_12 if name == "py312" else ()
    files = [folder / "model.py"]
    lacking: dict[str, str] = {}
    for path in files:  # it grows
        place = path.relative_to(folder).as_posix()
        tree = _parse(path, place, IMAGES[name].python, report)
        if tree and place == "model.py":
            _check_model(tree, report)
        for line, module in needed_imports(tree) if tree else ():
            top = module.partition(".")[0]
            files += [file for file in _own_files(module, path, folder) if file not in files]
            found = top in present or (folder / top).is_dir() or any(folder.rglob(f"{top}.*"))
            if top and not found and (top in gone or not is_standard(top)):
                lacking.setdefault(top, f"{place}, line {line}")
    if not (wheels or lacking) and (folder / "requirements.txt").exists():
        report.warn(
            "image",
            "a platform does not install requirements.txt, so the model gets the image's versions "
            "there; to bring your own, use `driftcup pack --with-packages`",
        )
    for module, place in lacking.items():
        report.warn(
            "image",
            f"{place} imports {module}, which is neither in the zip nor known to be in the stock "
            f"{name} image; with its package in requirements.txt, use "
            "`driftcup pack --with-packages`, unless the competition's own image has it",
        )


def _own_files(module: str, importer: Path, folder: Path) -> list[Path]:
    """Return the submission's files that importing a module runs."""
    level = len(module) - len(module.lstrip("."))
    if level > len(importer.relative_to(folder).parts):
        return []
    place = importer.parents[level - 1] if level else folder
    files = []
    for part in filter(None, module.split(".")):
        place /= part
        files += [place / "__init__.py", place.with_name(f"{part}.py")]
    return [file for file in files if file.is_file()]


def _parse(path: Path, place: str, python: str, report: Report) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(path.read_bytes(), feature_version=(3, int(python[2:])))
    except (SyntaxError, ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None)
        fault = getattr(error, "msg", error)
        report.warn("syntax", f"{place}{f', line {line}' if line else ''}: {fault}; correct it")
        return None


def _check_model(tree: ast.Module, report: Report) -> None:
    nodes = list(ast.walk(tree))
    names = {getattr(node, key, None) for node in nodes for key in ("name", "asname", "id")}
    if names.isdisjoint({"Model", "*", "__getattr__"}):
        report.warn("model", "model.py defines no Model; add a class or a function of that name")
