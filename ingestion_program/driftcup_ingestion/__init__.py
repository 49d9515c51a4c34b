"""The ingestion program: feeds batches to a submission and holds the clock and the labels.

``__init__.pyi`` lists its public names. Each is imported on first use, since the sandbox's
supervisor starts from this package too, and must not wait for numpy or pandas.
"""

from functools import cache
from importlib import import_module

__version__ = "0.1.0"


@cache
def _homes() -> dict[str, str]:
    """Return the module that defines each public name."""
    import ast

    with open(f"{__path__[0]}/__init__.pyi", "rb") as stub:
        statements = ast.parse(stub.read()).body
    imports = [statement for statement in statements if isinstance(statement, ast.ImportFrom)]
    return {alias.name: f".{one.module}" for one in imports for alias in one.names}


def __getattr__(name: str) -> object:
    if name not in _homes():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_homes()[name], __name__), name)
