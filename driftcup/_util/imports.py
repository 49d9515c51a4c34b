"""Finding what a Python file imports, without running it."""

from __future__ import annotations

import ast
import re
import sys
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec

_CATCHES = re.compile(r"ImportError|ModuleNotFound|\b(Base)?Exception\b|^$")
_NEVER_TRUE = re.compile(r"^(typing\.)?TYPE_CHECKING$|^__name__ == '__main__'$")


def needed_imports(node: ast.AST) -> Iterator[tuple[int, str]]:
    """Yield the line and name of each import, except those that may fail or never happen."""
    if isinstance(node, ast.Import):
        yield from ((node.lineno, alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = "." * node.level + (node.module or "")
        yield node.lineno, module
        for alias in node.names:  # each may be a module too
            yield node.lineno, f"{module}.{alias.name}" if node.module else module + alias.name
    optional = node.body if isinstance(node, (ast.Try, ast.If, ast.With)) and _guards(node) else ()
    for child in ast.iter_child_nodes(node):
        if child not in optional:
            yield from needed_imports(child)


def _guards(node: ast.Try | ast.If | ast.With) -> bool:
    if isinstance(node, ast.If):
        return bool(_NEVER_TRUE.search(ast.unparse(node.test)))
    if isinstance(node, ast.With):
        return any(re.search(r"suppress\(.*Import", ast.unparse(item)) for item in node.items)
    return any(_CATCHES.search(ast.unparse(h.type) if h.type else "") for h in node.handlers)


def is_standard(module: str) -> bool:
    """Tell whether a top-level name belongs to Python's own library."""
    if sys.version_info >= (3, 10):
        return module in sys.stdlib_module_names
    spec = find_spec(module) if module != "__main__" else None
    origin = (spec and spec.origin) or ""
    inside = origin.startswith(sysconfig.get_path("stdlib")) and "-packages" not in origin
    return inside or origin in ("built-in", "frozen")
