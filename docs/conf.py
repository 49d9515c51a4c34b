"""Sphinx's settings for the manual, which `make docs` builds. It needs no network."""

import inspect
import os
import re
import sys
import types
import typing
from pathlib import Path

from sklearn.dummy import DummyClassifier

import driftcup

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent

project = "driftcup"
release = driftcup.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinxarg.ext"]

html_theme = "furo"
html_title = "driftcup"
html_show_copyright = False
html_copy_source = False
smartquotes = False  # it would turn the "--" of an option into a dash
myst_heading_anchors = 3  # so that a link to a heading is the same here as on a forge

default_role = "py:obj"
add_module_names = False
python_use_unqualified_type_names = True
autodoc_member_order = "bysource"
maximum_signature_line_length = 100
# Keep "a, b" as one item, where a docstring describes several names together.
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

# Pages whose text is a file outside docs/. The page's own file is what a forge shows in its place.
INCLUDED = {
    "index": "README.md",
    "changelog": "CHANGELOG.md",
    "contributing": "CONTRIBUTING.md",
    "sample-data": "sample_data/README.md",
}
METHODS_FOR_USERS = ("plot", "batch_scores", "to_frame", "by")  # the others serve to build a result
# The scoring program's own view of a run, which repeats the names of the ingestion program's.
INNER_MODULES = ("driftcup_scoring.provenance", "driftcup_scoring.record")
INNER_CLASSES = ("Origin", "Spans")  # which a result holds for its own methods
RESULTS_PLACEHOLDER = ".. conf.py lists the result classes here."


def include_outside_file(app, page, source):
    """Give a page the text of its file, and point links at the pages of the site."""
    origin = DOCS / f"{page}.md"
    if page in INCLUDED:
        origin = ROOT / INCLUDED[page]
        app.env.note_dependency(origin)
        navigation = re.findall(r"(?s)```\{toctree}.*?```", source[0])
        source[0] = "\n\n".join([origin.read_text(encoding="utf-8"), *navigation])
    pages = {ROOT / file: DOCS / f"{name}.md" for name, file in INCLUDED.items()}

    def relink(link):
        target = (origin.parent / link[0]).resolve()
        return Path(os.path.relpath(pages.get(target, target), DOCS)).as_posix()

    source[0] = re.sub(r"(?<=\]\()[\w./-]+(?=[#)])", relink, source[0])


def classes_in(hint):
    """Yield the classes of driftcup and its programs that a type hint mentions."""
    for argument in typing.get_args(hint):
        yield from classes_in(argument)
    module = hint.__module__ if inspect.isclass(hint) else ""
    is_ours = module.startswith("driftcup") and module not in INNER_MODULES
    if is_ours and hint.__name__ not in INNER_CLASSES:
        yield hint


def result_classes():
    """Return the classes that the public functions return, and those that their fields hold.

    They are found through type hints, so that the manual names no inner module.
    """
    functions = filter(inspect.isfunction, (getattr(driftcup, name) for name in driftcup.__all__))
    hints = [hint_of(function, function.__annotations__["return"]) for function in functions]
    # A leaderboard's standings have no type hint, so take their class from an example.
    example = driftcup.evaluate(DummyClassifier(), ROOT / "sample_data/stagger")
    hints.append(type(driftcup.rank({"example": example}).standings[0]))
    found = []
    while hints:
        for cls in classes_in(hints.pop(0)):
            if cls not in found:
                found.append(cls)
                fields = vars(cls).get("__annotations__", {}).values()
                hints += [hint_of(cls, annotation) for annotation in fields]
    return found


def hint_of(owner, annotation):
    """Evaluate one annotation. One whose names exist only for type checkers gives None."""
    try:
        return eval(annotation, vars(sys.modules[owner.__module__]))
    except (NameError, TypeError):
        return None


def list_result_classes(app, page, source):
    """Fill in the API page's list of results, which autodoc finds in a module made for it."""
    if page != "api":
        return
    module = sys.modules["results"] = types.ModuleType("results")
    directives = []
    for cls in result_classes():
        setattr(module, cls.__name__, cls)
        home = "driftcup" if cls.__name__ in driftcup.__all__ else "results"
        directives.append(f".. autoclass:: {home}.{cls.__name__}()")
        if cls.__base__ is not object:
            directives.append("   :show-inheritance:")
        if members := members_to_list(cls):
            directives += [f"   :members: {', '.join(members)}", "   :undoc-members:"]
        directives.append("")
    source[0] = source[0].replace(RESULTS_PLACEHOLDER, "\n".join(directives))


def members_to_list(cls):
    """Name the fields, properties and methods for users that the class's docstring leaves out."""
    described = re.findall(r"(?m)^\w+(?:, \w+)*$", inspect.getdoc(cls))
    described = ", ".join(described).split(", ")
    properties = [name for name, value in vars(cls).items() if isinstance(value, property)]
    methods = [name for name in METHODS_FOR_USERS if name in vars(cls)]
    names = [*vars(cls).get("__annotations__", ()), *properties, *methods]
    return [name for name in names if name not in described and not name.startswith("_")]


def setup(app):
    app.connect("source-read", include_outside_file)
    app.connect("source-read", list_result_classes)
