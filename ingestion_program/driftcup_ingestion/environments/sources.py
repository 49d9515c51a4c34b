"""Where packages come from: where the user's uv takes them, or if that is not set, their pip."""

from __future__ import annotations

import ast
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .installer import uv

Source = tuple[str, str]  # an option, such as --index-url, and its address
AS_PIP_DOES = {"UV_INDEX_STRATEGY": "unsafe-best-match"}  # the best version in any index
_PUBLIC = "https://pypi.org/simple"
_KINDS = ("index-url", "extra-index-url", "find-links")


def borrowed_from_pip(lines: Iterable[str] = ()) -> dict[str, str]:
    """Return the variables that tell uv what pip is set to.

    There are none if uv has settings of its own, or if these requirements choose an index.
    """
    if names_an_index(lines) or package_sources({}) != [("--index-url", _PUBLIC)]:
        return {}
    settings = _pip_settings()
    main, extras, links = (settings.get(kind, "").split() for kind in _KINDS)
    # A main index that is missing stays, and fails: the public one must not stand in for it.
    extras = list(filter(_is_there, extras))
    links = list(filter(_is_there, links))
    if not (main or extras or links):
        return {}
    # uv takes a version from the first index that lists it, and asks --index-url last.
    *first, last = [*(main or [_PUBLIC]), *extras]
    sources = [("--extra-index-url", address) for address in first]
    sources += [("--index-url", last), *(("--find-links", address) for address in links)]
    return {**AS_PIP_DOES, **as_variables(sources, "UV")}


def names_an_index(lines: Iterable[str]) -> bool:
    """Tell whether requirements replace the main index."""
    return any(re.match("-i|--index-url", line) for line in lines)


def package_sources(variables: Mapping[str, str]) -> list[Source]:
    """Ask uv where it takes packages from, given these further variables."""
    options = ["--offline", "--no-header", "--emit-index-url", "--emit-find-links"]
    printed = uv(["pip", "compile", "-", "--python", sys.executable, *options], variables=variables)
    return re.findall(r"(?m)^(--[\w-]+) (.+)$", printed)


def as_variables(sources: Iterable[Source], tool: str) -> dict[str, str]:
    """Put sources as ``UV`` or ``PIP`` reads them. A command line would show their passwords."""
    grouped: dict[str, list[str]] = {}
    for option, address in sources:
        grouped.setdefault(tool + option[1:].upper().replace("-", "_"), []).append(address)
    return {
        name: ("," if name == "UV_FIND_LINKS" else " ").join(addresses)
        for name, addresses in grouped.items()
    }


def local_folders(address: str) -> list[Path]:
    """Return the folders that a source stands for. A mirror keeps its files beside ``simple``."""
    parts = urlsplit(address)
    if parts.scheme in ("http", "https"):
        return []
    folder = Path(unquote(parts.path) if parts.scheme == "file" else address)
    beside = ("files", "packages") if folder.name == "simple" else ()
    return [folder, *map(folder.with_name, beside)]


def _is_there(address: str) -> bool:
    """pip skips a folder that is missing, where uv would stop."""
    return all(folder.exists() for folder in local_folders(address)[:1])


def _pip_settings() -> dict[str, str]:
    command = [sys.executable, "-I", "-m", "pip", "config", "list"]
    printed = subprocess.run(command, cwd="/", capture_output=True, errors="replace").stdout
    return {
        key: ast.literal_eval(value)
        for section in ("global", "install", ":env:")  # the last one wins
        for key, value in re.findall(rf"(?m)^{section}\.([\w-]+)=(.*)$", printed)
        if key in _KINDS
    }
