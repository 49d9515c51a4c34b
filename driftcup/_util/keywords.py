"""Keywords that several public functions share, written once.

A function takes them as ``**options: Unpack[SomeKeywords]``, which editors and mypy expand. The
decorator here does the same for ``help``, Jupyter and the manual, and refuses any other keyword.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
_PLACEHOLDER = re.compile(r"(?m)^\*\*options\n(    .*\n)+")
_ENTRY = re.compile(r"(?m)^((\w+)(?:, \w+)*\n(?:    .*\n)+)")


def spelt_out(keywords: type, source: type) -> Callable[[Function], Function]:
    """Show a function's ``**options`` as the keys of the TypedDict `keywords`.

    Their defaults are those of the dataclass `source`, and their descriptions its docstring's,
    except where the function describes a keyword itself.
    A warning in the function needs a ``stacklevel`` of 3 to reach its caller.
    """
    defaults = {field.name: field.default for field in dataclasses.fields(source)}
    shared = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None if defaults[name] is dataclasses.MISSING else defaults[name],
            annotation=annotation.__forward_arg__,
        )
        for name, annotation in keywords.__annotations__.items()
    ]
    entries = _ENTRY.findall(f"{inspect.getdoc(source)}\n")

    def decorate(function: Function) -> Function:
        own = inspect.signature(function)
        *named, _ = own.parameters.values()
        signature = own.replace(parameters=[*named, *shared])

        @functools.wraps(function)
        def checked(*arguments: Any, **given: Any) -> Any:
            for name in given.keys() - signature.parameters.keys():
                raise TypeError(
                    f"{function.__name__}() got an unexpected keyword argument {name!r}"
                )
            return function(*arguments, **given)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        checked.__annotations__ = {
            k: v for k, v in function.__annotations__.items() if k != "options"
        }
        doc = inspect.getdoc(function) or ""
        wanted = keywords.__annotations__.keys() - {name for _, name in _ENTRY.findall(doc)}
        described = "".join(text for text, name in entries if name in wanted)
        checked.__doc__ = _PLACEHOLDER.sub(lambda _: described, doc)
        return cast(Function, checked)

    return decorate
